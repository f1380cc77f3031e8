"""What the user can ask to have done. Each action is declared once, here.

Docstrings and field descriptions are read by the chat model: they become its tool definitions.
"""

from datetime import time
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator
from pydantic.json_schema import SkipJsonSchema

from schemas.base import Value
from schemas.facts import LONGEST_FACT

LONGEST_TIMER_S = 7 * 24 * 3600
LONGEST_TEXT = 500  # characters: about half a minute of speech

Condition = Literal[
    "person_enters", "person_leaves", "slouch", "hand_raised", "repetition", "phrase"
]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)
]
Seconds = Annotated[float, Field(gt=0, le=LONGEST_TIMER_S)]


class Watch(Value):
    """Speak up when something is seen or heard. Nothing but these conditions can be noticed."""

    kind: Literal["watch"] = "watch"
    when: Condition = Field(
        description="person_enters and person_leaves are about people other than the user. "
        "repetition counts an exercise aloud. phrase listens for words."
    )
    phrase: Text | None = Field(default=None, description="The words to listen for.")
    say: Text | None = Field(default=None, description="Exact words to speak when it happens.")
    respond: Text | None = Field(
        default=None, description="In place of `say`: an instruction to follow when it happens."
    )
    once: bool = Field(default=False, description="Only the next time, not every time.")

    @model_validator(mode="after")
    def _has_words_to_listen_for(self) -> Self:
        if self.when == "phrase" and self.phrase is None:
            raise ValueError("listening for a phrase needs `phrase`")
        return self


class Timer(Value):
    """Speak up after a while, at a time of day, or at an interval. Give `seconds` or `at`."""

    kind: Literal["timer"] = "timer"
    seconds: Seconds | None = Field(default=None, description="The wait: five minutes is 300.")
    at: time | None = Field(default=None, description="Local time of day, as 24-hour HH:MM.")
    repeating: bool = Field(default=False, description="Again and again, until cancelled.")
    say: Text | None = Field(default=None, description="Exact words to speak when it is due.")
    # "Make it ten minutes": the timer set last gives way to this one. Not offered to tools.
    replaces_last: SkipJsonSchema[bool] = False

    @model_validator(mode="after")
    def _has_one_local_time(self) -> Self:
        if (self.seconds is None) == (self.at is None):
            raise ValueError("a timer needs either `seconds` or `at`")
        if self.at is not None and self.at.tzinfo is not None:
            raise ValueError("`at` is local time, without a zone")
        return self


class Cancel(Value):
    """Stop watching for something, or cancel timers."""

    kind: Literal["cancel"] = "cancel"
    target: Condition | Literal["timer", "watches", "everything", "latest"] = Field(
        description="One condition, timers, all watches, everything, or what was set last."
    )
    seconds: Seconds | None = Field(default=None, description="Only the timer of this length.")
    at: time | None = Field(default=None, description="Only the timer due at this HH:MM.")
    about: Text | None = Field(default=None, description="Only what mentions these words.")


class ListTriggers(Value):
    """Tell what is being watched for and which timers run."""

    kind: Literal["list"] = "list"


class ResetPosture(Value):
    """Take the way the user sits now as upright."""

    kind: Literal["reset_posture"] = "reset_posture"


class Report(Value):
    """Tell the local time or date, how long the talk has lasted, or how many people are in view."""

    kind: Literal["report"] = "report"
    about: Literal["time", "date", "elapsed", "people"]


class Translate(Value):
    """Interpret what the user says into English, live."""

    kind: Literal["translate"] = "translate"
    language: Annotated[str, StringConstraints(pattern="^[a-z]{2,3}$")] | None = Field(
        default=None, description="ISO 639-1 code of the language the user will speak, if named."
    )


class Search(Value):
    """Search the web, when the user asks for that."""

    kind: Literal["search"] = "search"
    query: str = Field(
        max_length=LONGEST_TEXT, description="What to look up. Empty means the previous question."
    )


class Chart(Value):
    """Draw a chart, or change the last one."""

    kind: Literal["chart"] = "chart"
    request: Text = Field(description="What to draw or change, in the user's words.")


class Remember(Value):
    """Keep a fact for later conversations, when the user asks for that."""

    kind: Literal["remember"] = "remember"
    fact: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_FACT)
    ] = Field(description="One sentence as the user would say it: my sister is called Ana.")


class Forget(Value):
    """Delete a remembered fact."""

    kind: Literal["forget"] = "forget"
    about: Text | None = Field(default=None, description="Its words. Leave out to mean all facts.")
    # What is deleted, word for word. Worked out from `about` by code, and never by a model.
    facts: SkipJsonSchema[tuple[str, ...]] = ()


class Recall(Value):
    """Read out the facts that are remembered."""

    kind: Literal["recall"] = "recall"


Action = Annotated[
    Watch
    | Timer
    | Cancel
    | ListTriggers
    | ResetPosture
    | Report
    | Translate
    | Search
    | Chart
    | Remember
    | Forget
    | Recall,
    Field(discriminator="kind"),
]
