"""How a tool is declared.

A tool has two halves, both free of I/O. Its reader runs in `foreground`, and turns the user's
words into arguments. Its handler runs in the broker, and turns arguments into an `Outcome`.
A chat model may stand in for the reader, but never for the handler.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from schemas.base import Event, Value
from schemas.tool_calls import Question
from services.runtime.privacy import Route
from services.text.patterns import trim
from services.tools.state import Row, State

Effect = Literal["reads", "changes", "deletes", "sends"]


class Arguments(Value):
    """A subclass's docstring and field descriptions are what the chat model reads of the tool."""


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Value)


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """What is to be done, and said once it has been. The broker works out how to undo it."""

    said: str
    result: R
    doing: str = ""  # of a change; completes "Should I ...?", as in "cancel the pasta timer"
    save: Sequence[Row] = ()  # each is added, or replaces the row with its id
    delete: Sequence[Row] = ()
    events: Sequence[Event] = ()
    inverse: Sequence[Event] = ()  # what takes back `events`
    about: Sequence[Row] = ()  # rows that it only tells of
    is_undo: bool = False
    offer: Question | None = None  # a further step, which `said` ends by asking about


class Refused(Exception):
    """Raised by a handler: why it cannot be done, in words to be spoken."""


class Ask(Exception):
    """Raised by a handler that needs a `field` of its arguments, or a choice among `options`.

    Each option is the words for it and the call that it leads to. A single one is taken by a yes.
    """

    def __init__(
        self,
        question: str,
        *,
        field: str | None = None,
        options: Sequence[tuple[str, Arguments]] = (),
    ) -> None:
        super().__init__(question)
        self.field, self.options = field, options


@dataclass(frozen=True)
class Request:
    """One clause of a turn, or several in a row."""

    text: str  # without hesitations or an opening such as "okay, so"
    verbatim: str
    state: State
    classify: Callable[[str], Mapping[str, float]]
    similar: Callable[[str, Sequence[str]], list[float]]  # in meaning, as cosines
    previous: Arguments | None = None  # what the clause before it asked for
    earlier: str = ""  # the turn's words before it, which "it" may point to
    later: str = ""  # and those after it

    def probability(self, intent: str) -> float:
        """By the classifier. "watch" includes "watch.slouch"."""
        scores = self.classify(self.text).items()
        return sum(score for label, score in scores if f"{label}.".startswith(f"{intent}."))

    def likeliest(self, intent: str) -> str:
        """The detail of the likeliest label under an intent: "slouch" for "watch"."""
        scores = self.classify(self.text)
        labels = (label for label in scores if label.startswith(f"{intent}."))
        return max(labels, key=scores.__getitem__).partition(".")[2]


@dataclass(frozen=True)
class Reading:
    """Unless it is `sure`, the user is asked before anything is changed or sent."""

    calls: Sequence[Arguments]
    sure: bool = True
    explained: str = ""  # words that it accounts for, which the arguments may not repeat


def fill_in(arguments: A, field: str, answer: Request) -> A | None:
    """Takes the whole answer for the field, unless it is a question itself."""
    if answer.text.endswith("?") or not (value := trim(answer.text)):
        return None
    return arguments.model_copy(update={field: value})


@dataclass(frozen=True)
class Tool(Generic[A, R]):
    name: str
    arguments: type[A]
    result: type[R]
    effect: Effect
    examples: tuple[str, ...]
    # Broad words, of which any request for it has one. Without one, the reader is not tried,
    # and a model's call that deletes or sends needs the user's yes.
    cue: re.Pattern[str]
    # Gives None unless the words ask for this tool, and is not sure unless it explains them all.
    read: Callable[[Request], Reading | None]
    run: Callable[[A, State], Outcome[R]]
    # Reads the answer to `Ask(field=...)`. None if it is no answer.
    answer: Callable[[A, str, Request], A | None] = fill_in
    ability: str = ""  # completes "I can ...", in the spoken help
    routes: tuple[Route, ...] = ()  # what it sends off the machine
    # The `Worker` that does its jobs, as "module:class", so that only `background` imports it.
    worker: str | None = None

    @property
    def description(self) -> str:
        return " ".join((self.arguments.__doc__ or "").split())
