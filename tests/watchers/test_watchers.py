from pathlib import Path

import pytest

from schemas.hearing import UserTyped
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from schemas.vision import HandRaised, PersonCountChanged
from services.watchers.loader import WatcherError, WatcherFile
from services.watchers.service import Watchers
from services.watchers.watcher import BACKLOG

QUORUM = (Path(__file__).parents[2] / "examples/quorum.py").read_text()
ECHO = "def on_user_typed(event):\n    return event.text\n"
HAND = HandRaised(at_s=0)


@pytest.fixture
def save(settings):
    def write(name, source, **how):
        settings.paths.watchers.mkdir(parents=True, exist_ok=True)
        draft = settings.paths.watchers / "draft"
        draft.write_text(source, **how)
        return draft.replace(settings.paths.watchers / name)

    return write


async def echoed(probe, text):
    probe.send(UserTyped(turn_id="t", text=text))
    return await probe.expect(AnnouncementRequested, lambda said: said.text == text)


@pytest.mark.parametrize("how", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
async def test_the_quorum_example_speaks_only_at_a_change(start, settings, save, how):
    save("quorum.py", QUORUM, **how)
    probe = await start(Watchers, settings)
    probe.send(*(PersonCountChanged(at_s=0, count=n) for n in (1, 2, 3, 4, 3, 2, 1, 5)))
    assert [(await probe.expect(AnnouncementRequested)).text for _ in range(3)] == [
        "3 people are here. We have a quorum.",
        "Quorum lost.",
        "5 people are here. We have a quorum.",
    ]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("\ndef on_hand_raised(event)\n", "line 2: SyntaxError"),
        ("\n\nimport no_such_thing\n", "line 3: ModuleNotFoundError"),
        ("import sys\nsys.exit(1)\n", "line 2: SystemExit"),
        ("\ndef on_hand_risen(event): ...\n", "line 2: .* nearest is on_hand_raised"),
        ("x = 1\n", "watches nothing"),
        ("\ndef on_hand_raised(): ...\n", "line 2: TypeError"),
        ("import json\ndef on_hand_raised(e):\n    json.loads('')\n", "line 3: JSONDecodeError"),
        ("def on_hand_raised(event):\n    return 3\n", "line 1: return text or None, not int"),
        ("def on_hand_raised(event):\n    return 'a' * 2000\n", "at most 1000"),
    ],
)
def test_a_fault_names_its_file_and_line(save, source, problem):
    with pytest.raises(WatcherError, match=rf"mine\.py.*{problem}"):
        WatcherFile(save("mine.py", source)).answer(HAND)


async def test_broken_watchers_are_reported_once_and_the_rest_run_on(start, settings, save):
    save("unloadable.py", "def (")
    save("raises.py", ECHO + "def on_hand_raised(event):\n    return 1 / 0\n")
    save("._raises.py", "\0")
    probe = await start(Watchers, settings)
    await probe.expect(Notice)
    probe.send(HAND, HAND)
    await echoed(probe, "still here")
    first, second = (notice.text for notice in probe.all(Notice))
    assert "unloadable.py, line 1" in first
    assert "raises.py, line 4: ZeroDivisionError" in second


async def test_a_stuck_watcher_holds_up_no_other(start, settings, save):
    save("stuck.py", "import time\ndef on_hand_raised(event):\n    time.sleep(600)\n")
    save("echo.py", ECHO)
    probe = await start(Watchers, settings)
    await echoed(probe, "loaded")
    probe.send(*[HAND] * (BACKLOG + 2))
    assert "stuck.py is missing events" in (await probe.expect(Notice)).text
    await echoed(probe, "unharmed")


async def test_a_saved_file_replaces_its_watcher(start, settings, save):
    save("mine.py", ECHO)
    probe = await start(Watchers, settings)
    await echoed(probe, "first")
    save("mine.py", ECHO.replace("text", "turn_id"))
    save("witness.py", "def (")
    await probe.expect(Notice, lambda notice: "witness" in notice.text)
    probe.send(UserTyped(turn_id="new", text="old"))
    assert (await probe.expect(AnnouncementRequested)).text == "new"


def test_a_watcher_may_return_a_whole_announcement(save):
    source = (
        "from schemas.replies import AnnouncementRequested\n"
        "def on_hand_raised(event):\n"
        "    return AnnouncementRequested(text='Greet them.', is_prompt=True)\n"
    )
    assert WatcherFile(save("mine.py", source)).answer(HAND).is_prompt
