"""Tool calls and their results. The tools are declared in `services/tools/`."""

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
    options: tuple[Option, ...] = ()  # a yes chooses the option if there is only one
    then: tuple[Call, ...] = ()  # other calls of the turn, whose own questions come next


class CallResult(Value):
    """A call has a `result` or a `question`. With neither, it was refused."""

    call: Call
    said: str  # the words for the user, made by the tool
    result: dict[str, JsonValue] | None = None
    question: Question | None = None
    changed: bool = False
    ids: tuple[str, ...] = ()  # the rows that the call concerned, which "it" may refer to next

    def summary(self) -> dict[str, JsonValue]:
        """The result in the form that a program or a model receives."""
        return {"error": self.said} if self.result is None else {"result": self.result}


class CallsRequested(Event):
    """The broker runs these calls once the turn is committed, and speaks their results."""

    type: Literal["calls_requested"] = "calls_requested"
    reply_id: str
    calls: tuple[Call, ...]
    # If False, the writer continues after `calls_finished`, unless a call asks a question.
    final: bool = True


class CallsFinished(Event):
    """One result for each call, in order."""

    type: Literal["calls_finished"] = "calls_finished"
    reply_id: str
    results: tuple[CallResult, ...]
