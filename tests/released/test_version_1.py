"""`version-1/` is a home and a recording as commit 667ac5f wrote them, in Berlin. Never edit it."""

import gzip
import json
import shutil
from datetime import datetime, time
from pathlib import Path

import pytest

from schemas.conversation import History
from schemas.facts import FactsChanged
from schemas.jobs import JobsChanged
from schemas.replies import AnnouncementRequested
from schemas.system import StateRequested
from schemas.tool_calls import CallsRequested
from schemas.triggers import Timer
from services.broker.saved_state import SavedState
from services.broker.service import Broker
from services.cli.harness import recording
from services.cli.harness.replay import replay
from services.cli.output import Failure
from services.runtime.service import Unavailable
from services.runtime.settings_loader import load_settings
from services.storage.conversations import append_turn, read_turns
from services.tools.registry import arguments_of
from tests.broker.timeline import Timeline

SAMPLE = Path(__file__).parent / "version-1"
TALKS = sorted(file.name for file in SAMPLE.glob("home/conversations/*"))


@pytest.fixture
def paths(settings):
    shutil.copytree(SAMPLE / "home", settings.home, dirs_exist_ok=True)
    return settings.paths


@pytest.fixture
def recorded(tmp_path):
    (file := tmp_path / "talk.rec").write_bytes(
        gzip.decompress((SAMPLE / "talk.rec.gz").read_bytes())
    )
    return file


def stored_turns(name):
    lines = (SAMPLE / "home/conversations" / name).read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


@pytest.mark.parametrize("name", TALKS)
def test_every_turn_opens_and_outlives_an_upgrade_of_its_file(paths, name):
    turns = list(read_turns(file := paths.conversations / name))
    for turn, stored in zip(turns, stored_turns(name), strict=True):
        action = stored.pop("action", None)
        assert turn.model_dump(mode="json", include=set(stored)) == stored
        assert [it.result for it in turn.calls] == ([action] if action else [])
    append_turn(file, turns[0])
    assert list(read_turns(file)) == [*turns, turns[0]]


def test_each_action_becomes_a_call_that_its_tool_would_take(paths):
    turns = [turn for name in TALKS for turn in read_turns(paths.conversations / name)]
    results = [result for turn in turns for result in turn.calls]
    assert all(arguments_of(it.call) for it in results)
    assert {it.call.tool for it in results if not it.changed} == {"report", "list"}
    assert [turn.text for turn in turns if turn.notice] == [
        "Sorry, I can't get an answer from the language model."
    ]


def test_every_trigger_keeps_its_due_time_and_its_words(paths):
    stored = json.loads(SavedState.file(paths).read_text())["triggers"]
    memory, complaint = SavedState.load(paths)
    assert complaint is None
    for row, old in zip(memory.triggers, stored, strict=True):
        due = old["due"] and datetime.fromisoformat(old["due"])
        assert (row.id, row.description, row.due) == (old["id"], old["description"], due)
        assert row.rule.say == old["rule"]["say"]
    memory.save(paths)
    assert SavedState.load(paths) == (memory, None)


def test_timers_that_fell_due_meanwhile_are_told_and_those_that_repeat_go_on(paths):
    talk = Timeline(SavedState.load(paths)[0], services=())
    talk.wait(5)
    told = " ".join(it.text for it in talk.all(AnnouncementRequested))
    for words in ("40 minutes", "Time to drink water.", "12:30 AM", "Time to feed the fish."):
        assert words in told
    water, fish = (row for row in talk.session.saved_state.triggers if isinstance(row.rule, Timer))
    assert 0 < (water.due - talk.date).total_seconds() <= 2 * 3600
    assert fish.due.astimezone().time() == time(7, 15) and fish.due > talk.date


async def test_the_broker_resumes_with_the_settings_turns_facts_and_chart(paths, start):
    settings = load_settings().model_copy(update={"resume": Path(TALKS[-1]).stem})
    assert (settings.persona, settings.voice_speed) == ("You are terse.", 0.9)
    probe = await start(Broker, settings)
    state = {}
    for kind in (History, FactsChanged, JobsChanged):
        probe.send(StateRequested())
        state[kind] = await probe.expect(kind)
    said = [turn["text"] for turn in stored_turns(TALKS[-1])]
    assert [turn.text for turn in state[History].turns][: len(said)] == said
    assert [fact.text for fact in state[FactsChanged].facts] == ["my bike is green"]
    (chart,) = state[JobsChanged].drawings
    assert (chart.kind, chart.series[0].values) == ("pie", (4, 9, 2))


def test_state_of_a_newer_version_is_refused_and_left_alone(paths):
    SavedState.file(paths).write_text(newer := '{"version": 3}')
    with pytest.raises(Unavailable, match=r"version 3.*Upgrade"):
        SavedState.load(paths)
    assert SavedState.file(paths).read_text() == newer


def test_every_event_of_the_recording_is_read(recorded):
    with recording.read(recorded) as found:
        requests = [it.event for it in found if isinstance(it.event, CallsRequested)]
    assert found.unreadable == 0
    assert len([arguments_of(call) for it in requests for call in it.calls]) == 11


def test_the_recording_replays_into_the_broker(recorded, settings, capsys):
    replay(settings, recorded, "broker", paced=False)
    assert "It said the same." in capsys.readouterr().out


def test_a_replay_still_notices_a_timer_that_comes_out_otherwise(recorded, settings):
    asked = b"\xa9repeating\xc3\xa3say\xb4Time to drink water."  # as msgpack
    recorded.write_bytes(recorded.read_bytes().replace(asked, asked.replace(b"drink", b"waste"), 1))
    with pytest.raises(Failure, match="did not say the same"):
        replay(settings, recorded, "broker", paced=False)
