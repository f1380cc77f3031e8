import json
import stat

import psutil

from schemas.conversation import History, TurnRecorded
from schemas.hearing import UserTyped
from schemas.replies import ReplyOpened
from schemas.system import Notice, StateRequested
from schemas.tool_calls import CallsRequested
from schemas.triggers import TriggersChanged
from services.broker.service import Broker
from services.tools.registry import to_call
from services.tools.timers.setting import SetTimer
from tests.harness import alone


async def set_a_timer(probe, turn_id="t"):
    probe.send(UserTyped(turn_id=turn_id, text="Time an hour."))
    opened = await probe.expect(ReplyOpened, lambda event: event.turn_id == turn_id)
    probe.send(CallsRequested(reply_id=opened.reply_id, calls=(to_call(SetTimer(when="1 hour")),)))
    await probe.expect(TurnRecorded, lambda event: event.turn.role == "assistant")


async def test_the_conversation_and_the_triggers_survive_a_restart(settings):
    async with alone(Broker, settings) as probe:
        await set_a_timer(probe)
    async with alone(Broker, settings) as probe:
        probe.send(StateRequested())
        history = await probe.expect(History)
        table = await probe.expect(TriggersChanged)
    assert [turn.role for turn in history.turns] == ["user", "assistant"]
    assert [row.description for row in table.triggers] == ["tell you in 1 hour"]

    (file,) = settings.paths.conversations.iterdir()
    assert json.loads(file.read_text().splitlines()[0])["version"] == 2
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_an_unreadable_table_is_set_aside_not_overwritten(settings, start):
    (settings.paths.state / "broker.json").write_text('{"version": 2, "triggers": "precious"}')
    probe = await start(Broker, settings)
    probe.beat("foreground")
    notice = await probe.expect(Notice)
    (aside,) = settings.paths.state.glob("*.unread")
    assert "precious" in aside.read_text()
    assert str(aside) in notice.text


async def test_turns_that_could_not_be_saved_are_saved_later(settings, start):
    probe = await start(Broker, settings)
    folder = settings.paths.conversations
    folder.rmdir()
    await set_a_timer(probe)
    assert "can't save" in probe.all(Notice)[0].text
    folder.mkdir()
    await set_a_timer(probe, "later")
    (file,) = folder.iterdir()
    assert json.loads(file.read_text().splitlines()[1])["id"] == "t"


async def test_a_restart_after_the_clock_was_set_goes_on_with_the_conversation(
    settings, monkeypatch
):
    async with alone(Broker, settings) as probe:
        await set_a_timer(probe)
    began = psutil.Process.create_time  # Linux reckons it from the clock as it now stands
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: began(process) - 3600)
    async with alone(Broker, settings) as probe:
        probe.send(StateRequested())
        assert len((await probe.expect(History)).turns) == 2


async def test_the_state_file_keeps_its_keys(settings):
    async with alone(Broker, settings) as probe:
        await set_a_timer(probe)
    stored = json.loads((settings.paths.state / "broker.json").read_text())
    assert list(stored) == ["version", "triggers", "alerts", "talk"]
    assert list(stored["talk"]) == ["id", "began", "jobs", "drawings", "untold", "mode", "usage"]
