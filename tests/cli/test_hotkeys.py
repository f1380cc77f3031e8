"""Real key codes into the real prompt, with the real gate answering."""

import asyncio

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.formatted_text import to_plain_text
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from schemas.listening import ListeningChanged
from schemas.system import Heartbeat, StateRequested
from services.cli.console.hotkeys import Hotkeys, hint_without_terminal
from services.cli.console.terminal import InputPrompt
from tests.audio.room import listening
from tests.audio.test_gate import Bench
from tests.harness import PATIENCE_S

F2, F3 = "\x1bOQ", "\x1bOR"


class Keyboard:
    def __init__(self, pipe):
        self._pipe, self.bench = pipe, Bench("vad")
        self.hotkeys = Hotkeys(self._ask)
        self.hotkeys.handle(Heartbeat(service="audio", pid=1, state="ready"))
        self._ask(StateRequested())
        self.lines = InputPrompt(list, self.hotkeys).lines()

    def _ask(self, event):
        self.bench.gate.handle(event)
        self.bench.run(1)
        self.hotkeys.handle(self.bench.events[-1])

    async def enter(self, keys):
        self._pipe.send_text(keys + "\r")
        return await asyncio.wait_for(anext(self.lines), PATIENCE_S)

    @property
    def status(self):
        return to_plain_text(self.hotkeys.status)


@pytest.fixture
def pipe():
    with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
        yield pipe


@pytest.fixture
async def keyboard(pipe):
    keyboard = Keyboard(pipe)
    yield keyboard
    await keyboard.lines.aclose()


async def test_the_keys_work_in_the_middle_of_a_line_and_leave_it_whole(keyboard):
    assert "listening" in keyboard.status
    assert await keyboard.enter(f" one{F3} two{F2} three") == " one two three"
    assert "muted" in keyboard.status and "push-to-talk" in keyboard.status
    await keyboard.enter(F3 + F2)
    assert 'say "Hey Deskmate"' in keyboard.status


@pytest.mark.parametrize("presses", [2, 20])
async def test_space_on_an_empty_line_is_one_turn_whether_tapped_twice_or_held(keyboard, presses):
    assert await keyboard.enter(F3 + " " * presses) == ""
    async with asyncio.timeout(PATIENCE_S):
        while "Space to talk" not in keyboard.status:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    assert [it.key_is_down for it in keyboard.bench.all(ListeningChanged)[1:]] == [0, 1, 0]


async def test_it_does_not_claim_to_listen_without_a_device(keyboard):
    keyboard.hotkeys.handle(Heartbeat(service="audio", pid=1, state="unavailable"))
    assert keyboard.status == ""


def test_with_no_terminal_push_to_talk_points_to_the_page():
    assert "page" in hint_without_terminal(listening("push-to-talk"))
