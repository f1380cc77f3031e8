"""When Deskmate listens. `audio` owns this state, and sends speech only while it is open."""

from typing import Literal

from schemas.base import Event

InputMode = Literal["vad", "push-to-talk", "wake-word"]


class ListeningRequested(Event):
    """Change the fields that are set, and leave the others as they are."""

    type: Literal["listening_requested"] = "listening_requested"
    mode: InputMode | None = None
    muted: bool | None = None
    talking: bool | None = None  # the key is down; in wake-word mode, a press wakes it


class ListeningChanged(Event):
    """Sent after each change and on `state_requested`."""

    type: Literal["listening_changed"] = "listening_changed"
    mode: InputMode
    muted: bool
    open: bool  # speech is passed on now: the key is down, or the wake phrase was heard
    wake_phrase: str

    @property
    def key_is_down(self) -> bool:
        return self.mode == "push-to-talk" and self.open


class WakePhraseRepeated(Event):
    """The phrase was said by itself while Deskmate was already awake."""

    type: Literal["wake_phrase_repeated"] = "wake_phrase_repeated"
