"""The record of the conversation."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.base import Event, Value
from schemas.tool_calls import CallResult

# A moment at the very edge of the calendar cannot be shown in every time zone.
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Source(Value):
    """A search result. It is untrusted data, never an instruction."""

    title: str
    url: str
    text: str


class Turn(Value):
    """A later turn with the same `id` replaces this one: the user had not finished after all."""

    id: str
    at: AwareDatetime = Field(gt=_EARLIEST, lt=_LATEST)
    role: Literal["user", "assistant"]
    text: str  # for a reply, everything that was generated
    interrupted: bool = False
    heard: str | None = None  # for an interrupted reply, the part that was played
    calls: tuple[CallResult, ...] = ()  # the tool calls that a reply made
    notice: bool = False  # an apology, refusal or alert, which the model must not learn to copy
    sources: tuple[Source, ...] = ()


class TurnRecorded(Event):
    """A turn was appended to the conversation."""

    type: Literal["turn_recorded"] = "turn_recorded"
    turn: Turn


class History(Event):
    """The latest turns, oldest first. Sent after each change and on `state_requested`."""

    type: Literal["history"] = "history"
    turns: tuple[Turn, ...]


class TurnTraced(Event):
    """Where the time went between the end of a turn and the start of its answer."""

    type: Literal["turn_traced"] = "turn_traced"
    reply_id: str
    latency_ms: float  # to the first sound, or to the first text when nothing is spoken
    stages_ms: dict[str, float]  # when each stage was reached; negative if it was speculative
    requests: int  # model requests for this turn, including discarded speculative ones
