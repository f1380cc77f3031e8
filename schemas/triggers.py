"""Triggers, which make Deskmate speak when something happens, and the alerts of due timers."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from schemas.base import Event, Text, Value
from schemas.schedule import Schedule

Condition = Literal[
    "person_enters", "person_leaves", "slouch", "hand_raised", "repetition", "phrase"
]
TimerType = Literal["timer", "alarm", "reminder"]


class Watch(Value):
    kind: Literal["watch"] = "watch"
    when: Condition
    phrase: Text | None = None  # the words to listen for
    say: Text | None = None  # exact words to speak
    respond: Text | None = None  # in place of `say`: an instruction for the model
    once: bool = False

    @model_validator(mode="after")
    def _has_words_to_listen_for(self) -> Self:
        if self.when == "phrase" and self.phrase is None:
            raise ValueError("listening for a phrase needs `phrase`")
        return self


class Timer(Value):
    kind: Literal["timer"] = "timer"
    type: TimerType = "timer"
    seconds: float | None = Field(default=None, gt=0)  # a wait, or an interval
    schedule: Schedule | None = None
    repeating: bool = False
    about: Text | None = None  # a name, or what to be reminded of: "pasta", "to call my bank"
    say: Text | None = None  # exact words to speak

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if (self.seconds is None) == (self.schedule is None):
            raise ValueError("a timer needs either `seconds` or `schedule`")
        return self


class Trigger(Value):
    id: str
    rule: Watch | Timer
    description: str  # completes "I'll ..."
    cooldown_s: float = 0
    due: AwareDatetime | None = None  # when a timer fires; None while it is paused
    left_s: float | None = None  # the time left on a paused countdown
    fired: int = 0


class Alert(Value):
    """A timer that has fallen due. It rings until the user answers or it is given up as missed."""

    id: str
    rule: Timer
    due: AwareDatetime
    state: Literal["ringing", "missed", "answered"] = "ringing"
    times_told: int = 0
    next_at: AwareDatetime | None = None  # when it is next announced, missed or deleted
    answered_by: str | None = None  # a turn's id


class TriggersChanged(Event):
    """The whole table. Sent after each change and on `state_requested`."""

    type: Literal["triggers_changed"] = "triggers_changed"
    triggers: tuple[Trigger, ...]


class AlertsChanged(Event):
    """Every alert, oldest first. Sent after each change and on `state_requested`."""

    type: Literal["alerts_changed"] = "alerts_changed"
    alerts: tuple[Alert, ...]
