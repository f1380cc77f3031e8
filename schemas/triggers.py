"""The table of things to speak up about."""

from typing import Literal

from pydantic import AwareDatetime

from schemas.actions import Timer, Watch
from schemas.base import Event, Value


class Trigger(Value):
    id: str
    rule: Watch | Timer
    description: str
    cooldown_s: float = 0
    due: AwareDatetime | None = None  # of a timer
    fired: int = 0


class TriggersChanged(Event):
    """The whole table. Sent after each change and on `state_requested`."""

    type: Literal["triggers_changed"] = "triggers_changed"
    triggers: tuple[Trigger, ...]
