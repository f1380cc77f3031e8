"""What the user can ask to have done. Each action is declared once, here."""

from datetime import time
from typing import Annotated, Literal

from pydantic import Field

from schemas.base import Value

Condition = Literal[
    "person_enters", "person_leaves", "slouch", "hand_raised", "repetition", "phrase"
]


class Watch(Value):
    """Speak up when something is seen or heard."""

    kind: Literal["watch"] = "watch"
    when: Condition
    phrase: str | None = None
    say: str | None = None
    respond: str | None = None
    once: bool = False


class Timer(Value):
    """Speak up after a while, at a time of day, or at an interval."""

    kind: Literal["timer"] = "timer"
    seconds: float | None = None
    at: time | None = None
    repeating: bool = False
    say: str | None = None


class Cancel(Value):
    """Stop watching for something, or cancel timers."""

    kind: Literal["cancel"] = "cancel"
    target: Condition | Literal["timer", "watches", "everything", "latest"]
    seconds: float | None = None
    about: str | None = None


class ListTriggers(Value):
    """Tell what is being watched for and which timers run."""

    kind: Literal["list"] = "list"


class ResetPosture(Value):
    """Take the way the user sits now as upright."""

    kind: Literal["reset_posture"] = "reset_posture"


class Report(Value):
    """Tell the time, the date, how long the talk has lasted, or how many people are in view."""

    kind: Literal["report"] = "report"
    about: Literal["time", "date", "elapsed", "people"]


class Translate(Value):
    """Interpret what the user says into English, live."""

    kind: Literal["translate"] = "translate"
    language: str | None = None


class Search(Value):
    """Search the web."""

    kind: Literal["search"] = "search"
    query: str


class Chart(Value):
    """Draw a chart, or change the last one."""

    kind: Literal["chart"] = "chart"
    request: str


Action = Annotated[
    Watch | Timer | Cancel | ListTriggers | ResetPosture | Report | Translate | Search | Chart,
    Field(discriminator="kind"),
]
