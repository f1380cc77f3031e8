"""Calls of tools, and what came of them. The tools are declared in `services/tools/`."""

from typing import Literal

from pydantic import Field, JsonValue

from schemas.base import Event, Value

# A doubtful call changes and sends nothing until the user says yes, which makes it confirmed.
Consent = Literal["requested", "doubtful", "confirmed"]


class Call(Value):
    tool: str
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    consent: Consent = "requested"  # set by code, never by a model


class Option(Value):
    """One answer to a question, and what it leads to."""

    words: str
    calls: tuple[Call, ...]


class Question(Value):
    """What a call needs to know. It has a `field` to fill, or else `options`."""

    field: str | None = None
    options: tuple[Option, ...] = ()  # a single one is taken by a yes
    then: tuple[Call, ...] = ()  # other calls of the turn, whose own questions come next


class CallResult(Value):
    """It has a `result`, or else a `question`, or else it was refused."""

    call: Call
    said: str  # the words for the user, made by the tool
    result: dict[str, JsonValue] | None = None
    question: Question | None = None
    changed: bool = False
    ids: tuple[str, ...] = ()  # of what it was about, which "it" may name next

    def summary(self) -> dict[str, JsonValue]:
        """As a program or a model is told of it."""
        return {"error": self.said} if self.result is None else {"result": self.result}


class CallsRequested(Event):
    """The broker runs these once the turn stands, and says what came of them."""

    type: Literal["calls_requested"] = "calls_requested"
    reply_id: str
    calls: tuple[Call, ...]
    final: bool = True  # else the writer goes on after `calls_finished`, unless one asks a question


class CallsFinished(Event):
    """One result for each call, in order."""

    type: Literal["calls_finished"] = "calls_finished"
    reply_id: str
    results: tuple[CallResult, ...]
