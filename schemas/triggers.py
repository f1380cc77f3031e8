"""The table of things to speak up about."""

from typing import Literal

from schemas.actions import Timer, Watch
from schemas.base import Event, Value


class Trigger(Value):
    id: str
    rule: Watch | Timer
    description: str


class TriggersChanged(Event):
    """The whole table. Sent after each change and on `state_requested`."""

    type: Literal["triggers_changed"] = "triggers_changed"
    triggers: tuple[Trigger, ...]
