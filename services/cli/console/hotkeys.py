"""The keys that mute, switch the input mode and push to talk, and the line that shows the state."""

import asyncio
from typing import get_args

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings

from schemas.base import Event
from schemas.listening import InputMode, ListeningChanged, ListeningRequested
from schemas.system import Heartbeat
from services.cli.output import one_line
from services.runtime.service import Publish

# A terminal reports no key-up, but repeats a key that is held: on macOS every 90 ms. Releasing
# this long after the last repeat makes Space work both as a toggle and when it is held.
REPEAT_S = 0.12
OPEN = "The microphone is open."
_MODES: tuple[InputMode, ...] = get_args(InputMode)
_NAMES = {"vad": "open microphone", "push-to-talk": "push-to-talk", "wake-word": "wake phrase"}


def hint_without_terminal(state: ListeningChanged) -> str:
    """What to tell a user who has no terminal to press keys in."""
    if state.muted:
        return "The microphone is muted. Unmute it on the page."
    if state.mode == "push-to-talk":
        return "Push-to-talk has no terminal to take a key from. Use the button on the page."
    if state.mode == "wake-word":
        return f'Say "{state.wake_phrase}" to talk.'
    return OPEN


class Hotkeys:
    """Shows only what `audio` has confirmed, so "muted" means that the microphone is muted."""

    def __init__(self, publish: Publish) -> None:
        self._publish = publish
        self._state: ListeningChanged | None = None
        self._audio_is_ready = False
        self._release_timer: asyncio.TimerHandle | None = None
        self.bindings = KeyBindings()
        self.bindings.add("f2")(lambda _: self._toggle_mute())
        self.bindings.add("f3")(lambda _: self._switch_mode())
        self.bindings.add(" ", filter=Condition(self._space_is_talk_key))(
            lambda _: self._handle_talk_key()
        )

    def handle(self, event: Event) -> None:
        match event:
            case ListeningChanged():
                self._state = event
            case Heartbeat(service="audio"):
                self._audio_is_ready = event.state == "ready"

    @property
    def status(self) -> StyleAndTextTuples:
        if not (state := self._state) or not (self._audio_is_ready or state.muted):
            return []
        if state.muted:
            style, words = "ansired bold", "✕ muted"
        elif state.open:
            style, words = "ansigreen", "● listening" + ", Space to send" * state.key_is_down
        elif state.mode == "push-to-talk":
            style, words = "", "○ Space to talk"
        else:
            style, words = "", one_line(f'○ say "{state.wake_phrase}"')
        keys = f"F2 {'unmute' if state.muted else 'mute'}   F3 mode: {_NAMES[state.mode]}"
        return [(style, words), ("ansibrightblack", f"   {keys}\n")]

    def _toggle_mute(self) -> None:
        self._publish(ListeningRequested(muted=not (self._state and self._state.muted)))

    def _switch_mode(self) -> None:
        if self._state:
            mode = _MODES[(_MODES.index(self._state.mode) + 1) % len(_MODES)]
            self._publish(ListeningRequested(mode=mode))

    def _space_is_talk_key(self) -> bool:
        """Space is the push-to-talk key only on an empty line, where it is not needed as text."""
        has_key = self._state is not None and self._state.mode != "vad"
        return has_key and not get_app().current_buffer.text

    def _handle_talk_key(self) -> None:
        if self._release_timer:
            self._release_timer.cancel()
        if self._state and self._state.key_is_down:
            self._release_timer = asyncio.get_running_loop().call_later(
                REPEAT_S, self._publish, ListeningRequested(talking=False)
            )
        else:
            self._publish(ListeningRequested(talking=True))
