import json
import stat

import pytest

from schemas.conversation import TurnRecorded
from schemas.facts import FactsChanged, ForgetRequested
from schemas.hearing import UserTyped
from schemas.replies import ReplyOpened
from schemas.system import Notice, StateRequested
from schemas.tool_calls import CallsRequested
from services.broker.file_erasure import STEP_BYTES
from services.broker.service import Broker
from services.storage.conversations import read_turns
from services.tools.facts.arguments import Forget, Remember
from services.tools.registry import to_call
from tests.harness import alone

SISTER, DOOR = "my sister is Ana", "the door code is QX4417"
VERSION_1 = '{"version":1,"facts":[{"id":"f","at":"2027-01-01T00:00:00Z","text":"I like tea"}]}'
OLD_TALK = [
    {"role": "user", "text": f"Remember that {DOOR}."},
    {"role": "assistant", "text": "Okay, I will.", "action": {"kind": "remember", "fact": DOOR}},
    {"role": "user", "text": "How do I get in?"},
    {"role": "assistant", "text": "That's easy. Type qx4417."},
]


async def do(probe, turn_id, text, arguments):
    probe.send(UserTyped(turn_id=turn_id, text=text))
    opened = await probe.expect(ReplyOpened, lambda event: event.turn_id == turn_id)
    probe.send(CallsRequested(reply_id=opened.reply_id, calls=(to_call(arguments),)))
    await probe.expect(TurnRecorded, lambda event: event.turn.id == opened.reply_id)


def write_talk(file, version, turns):
    header = {"format": "deskmate-conversation", "version": version}
    lines = [{"id": f"{n}", "at": "2027-01-01T00:00:00Z"} | it for n, it in enumerate(turns)]
    file.write_text("".join(f"{json.dumps(line)}\n" for line in (header, *lines)))


def holding(home, text):
    files = (file for file in home.rglob("*") if file.is_file())
    return {file.name for file in files if text in file.read_bytes().lower()}


@pytest.mark.parametrize("on_the_page", [False, True])
async def test_a_forgotten_fact_is_in_no_file_of_the_home(settings, start, on_the_page):
    paths = settings.paths
    write_talk(old := paths.conversations / "old.jsonl", 1, OLD_TALK)
    (paths.logs / "llm.log.1").write_text(f'ready\nbody: "Hi\\n{DOOR}"\ntoken: Q\ntoken: X\n')
    (paths.logs / "tts.log").write_text("ready, with the door code unknown\n")
    probe = await start(Broker, settings)
    await do(probe, "1", f"Remember that {SISTER}.", Remember(fact=SISTER))
    await do(probe, "2", f"Remember that {DOOR}.", Remember(fact=DOOR))
    assert len(holding(settings.home, b"qx4417")) == 4

    if on_the_page:
        probe.send(ForgetRequested(id=probe.all(FactsChanged)[-1].facts[-1].id))
        await probe.expect(FactsChanged, lambda event: len(event.facts) == 1)
    else:
        await do(probe, "3", f"Forget that {DOOR}.", Forget(about=DOOR))
    assert holding(settings.home, b"qx4417") == set()
    assert len(holding(settings.home, b"sister is ana")) == 2
    assert [turn.text for turn in read_turns(old)][2:] == [
        "How do I get in?",
        "That's easy. [forgotten]",
    ]
    assert (paths.logs / "llm.log.1").read_text() == "ready\n"
    assert (paths.logs / "tts.log").read_text()


async def test_a_long_record_is_erased_in_steps_and_whole_by_the_stop(settings):
    padding = {"role": "user", "text": "a" * STEP_BYTES}
    for name in "abcd":
        write_talk(settings.paths.conversations / f"{name}.jsonl", 1, [*OLD_TALK, padding])
    async with alone(Broker, settings) as probe:
        await do(probe, "1", f"Remember that {DOOR}.", Remember(fact=DOOR))
        await do(probe, "2", "Forget the door code.", Forget(about="the door code"))
    assert holding(settings.home, b"qx4417") == set()


async def test_a_file_that_cannot_be_erased_is_named_and_left_whole(settings, start):
    probe = await start(Broker, settings)
    write_talk(newer := settings.paths.conversations / "newer.jsonl", 99, OLD_TALK)
    await do(probe, "1", f"Remember that {DOOR}.", Remember(fact=DOOR))
    await do(probe, "2", "Forget the door code.", Forget(about="the door code"))
    assert [str(newer) in notice.text for notice in probe.all(Notice)] == [True]
    assert holding(settings.home, b"qx4417") == {newer.name}


async def test_facts_outlive_the_broker_in_a_private_file_until_deleted(settings):
    file = settings.paths.state / "facts.json"
    file.write_text(f"\ufeff{VERSION_1}\r\n", encoding="utf-8")
    async with alone(Broker, settings) as probe:
        await do(probe, "t", f"Remember that {SISTER}.", Remember(fact=SISTER))
    async with alone(Broker, settings) as probe:
        probe.send(StateRequested())
        assert [it.text for it in (await probe.expect(FactsChanged)).facts] == [
            "I like tea",
            SISTER,
        ]
        probe.send(ForgetRequested(id="f"))
        await probe.expect(FactsChanged, lambda event: len(event.facts) == 1)
    assert [fact["text"] for fact in json.loads(file.read_text())["facts"]] == [SISTER]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_unreadable_facts_are_set_aside_not_overwritten(settings, start):
    (settings.paths.state / "facts.json").write_text(VERSION_1[:-9])
    probe = await start(Broker, settings)
    probe.beat("foreground")
    notice = await probe.expect(Notice)
    (aside,) = settings.paths.state.glob("*.unread")
    assert aside.read_text() == VERSION_1[:-9]
    assert str(aside) in notice.text
