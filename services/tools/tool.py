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
from services.runtime.hosts import Route
from services.text.patterns import trim
from services.tools.state import Row, State

Effect = Literal["reads", "changes", "deletes", "sends"]


class Arguments(Value):
    """A subclass's docstring and field descriptions are what the chat model reads of the tool."""


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Value)


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """What the broker is to do, and then say. The broker works out how to undo it."""

    said: str
    result: R
    doing: str = ""  # names a change; completes "Should I ...?", as in "cancel the pasta timer"
    save: Sequence[Row] = ()  # each is added, or replaces the row with its id
    delete: Sequence[Row] = ()
    events: Sequence[Event] = ()
    inverse: Sequence[Event] = ()  # the events that undo `events`
    about: Sequence[Row] = ()  # rows that `said` mentions but that do not change
    is_undo: bool = False
    offer: Question | None = None  # a follow-up step, offered at the end of `said`


class Refused(Exception):
    """Raised by a handler that cannot do what was asked. The message is spoken to the user."""


class Ask(Exception):
    """Raised by a handler that needs a `field` of its arguments, or a choice among `options`.

    Each option pairs its name with the call that it leads to. If there is only one option, a yes
    selects it.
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
    """A reader's input: one clause of a turn, or several in a row."""

    text: str  # without hesitations or an opening such as "okay, so"
    verbatim: str
    state: State
    classify: Callable[[str], Mapping[str, float]]
    similar: Callable[[str, Sequence[str]], list[float]]  # cosines of the embeddings
    previous: Arguments | None = None  # what the clause before it asked for
    earlier: str = ""  # the turn's words before this clause, which "it" may point to
    later: str = ""  # the turn's words after this clause

    def probability(self, intent: str) -> float:
        """The classifier's probability of an intent. "watch" includes "watch.slouch"."""
        scores = self.classify(self.text).items()
        return sum(score for label, score in scores if f"{label}.".startswith(f"{intent}."))

    def likeliest(self, intent: str) -> str:
        """The detail of the likeliest label under an intent: "slouch" for "watch"."""
        scores = self.classify(self.text)
        labels = (label for label in scores if label.startswith(f"{intent}."))
        return max(labels, key=scores.__getitem__).partition(".")[2]


@dataclass(frozen=True)
class Reading:
    """A reader's output. Unless it is `sure`, the user must confirm any change or sending."""

    calls: Sequence[Arguments]
    sure: bool = True
    explained: str = ""  # words that the reader understood but did not copy into the arguments


def fill_in(arguments: A, field: str, answer: Request) -> A | None:
    """Uses the whole answer as the value of the field, unless the answer is itself a question."""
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
    # Keywords, one of which is in any request for this tool. Without one, the reader is not tried,
    # and a model's call that deletes or sends needs the user's yes.
    cue: re.Pattern[str]
    # Returns None unless the words ask for this tool. It is sure only if it understood every word.
    read: Callable[[Request], Reading | None]
    run: Callable[[A, State], Outcome[R]]
    # Reads the answer to `Ask(field=...)`. None if it is no answer.
    # It returns a `Reading` to say whether it is sure, so that a doubtful answer needs a yes.
    answer: Callable[[A, str, Request], A | Reading | None] = fill_in
    ability: str = ""  # completes "I can ...", in the spoken help
    routes: tuple[Route, ...] = ()  # what it sends off the machine
    # The `Worker` that does its jobs, as "module:class", so that only `background` imports it.
    worker: str | None = None

    @property
    def description(self) -> str:
        return " ".join((self.arguments.__doc__ or "").split())
