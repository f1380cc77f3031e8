"""Finds where a forgotten fact appears in a conversation, and erases it there. Free of I/O.

Erasing cannot be undone, so it works sentence by sentence, and a shared word is not enough.
Forgetting "I live in Leeds" leaves "Leeds is in England" in place.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from pydantic import JsonValue

from schemas.conversation import Turn
from schemas.facts import FactsForgotten
from schemas.tool_calls import Call, CallResult
from services.text.exchanges import exchanges
from services.text.patterns import pattern
from services.text.sentences import SENTENCE_END
from services.text.words import stems
from services.tools.facts.statement import core_terms, parse
from services.tools.facts.terms import FIRST_PERSON, SECOND_PERSON, SECRETS, Terms, terms

ERASED = "[forgotten]"
MIN_SHARE = 0.6  # the share of a fact's terms that is enough to reveal it

_SENTENCES = pattern(rf"({SENTENCE_END.pattern}|(?<=\[forgotten\]) |\n+)")
_PASSWORDS = terms("password passphrase")
_PIECE = pattern(r"\d{3,}|\D{3,}")
_A_CODE = pattern(r"(?!(?:19|20)\d\d$|\d+(?:st|nd|rd|th|[ap]m|00)$)(?=.*\d)\w{4,}")

_LIKE_TO = pattern(r"\b(?:like|love) to\b.*")  # "I like to know about tea" is no liking for tea
_ABOUT_THE_USER = pattern(r"(?:I|we)\b")
# A subject and the next few words, which hold its verb. "I would like" states no liking.
_PREDICATE = r"\b{}\b(?!'d| would)(?=((?:\W+\w+){{1,5}}))"
_USER_AS_SUBJECT = {
    "user": pattern(_PREDICATE.format("(?:I|we)")),
    "assistant": pattern(_PREDICATE.format("(?<!do )(?<!are )(?<!would )you")),
}


@dataclass(frozen=True)
class Trace:
    """A forgotten fact to search for. With `since`, earlier turns are left alone."""

    text: str
    id: str | None = None
    since: datetime | None = None

    @cached_property
    def _value(self) -> Terms:
        return terms(parse(self.text).value) or terms(self.text)

    @cached_property
    def _codes(self) -> Terms:
        """Values such as a PIN, which reveal the fact even without any word of its topic."""
        topic = parse(self.text).topic
        is_secret = topic & _PASSWORDS or (topic & SECRETS and "".join(self._value).isdigit())
        if is_secret and len(self._value) == 1:
            return frozenset(term for term in self._value if len(term) > 2)
        return frozenset(filter(_A_CODE.fullmatch, self._value))

    @cached_property
    def _pieces(self) -> Terms:
        """The parts of a code such as "bluefish42", which may be heard or quoted separately."""
        return terms(", ".join(piece for code in self._codes for piece in _PIECE.findall(code)))

    @cached_property
    def _clues(self) -> tuple[set[str], set[str], set[str]]:
        """Substrings for `may_be_in`: those that suffice alone, the topic's, and the value's."""
        statement = parse(self.text)
        enough = {joint.join(code) for code in self._codes for joint in ("", "-", " ")}
        value = {*self._value, *self._pieces, *stems(statement.value)}
        topic = {*statement.topic, *stems(self.text)} - value if statement.topic else set()
        return (
            enough | ({self.id.lower()} if self.id else set()),
            set(map(_stem_prefix, topic)),
            set(map(_stem_prefix, value)),
        )

    def may_be_in(self, lower_case: str) -> bool:
        """A quick substring test that rules out most of a long record before the slower `is_in`."""
        enough, topic, value = self._clues
        if any(clue in lower_case for clue in enough):
            return True
        if topic and not any(clue in lower_case for clue in topic):
            return False
        found = sum(clue in lower_case for clue in value)
        may_be_spelt = bool(topic) and any(map(str.isdigit, self._value))
        return may_be_spelt or found >= MIN_SHARE * len(self._value)

    def is_in(self, sentence: str, context: str = "", is_about_it: bool = False) -> bool:
        """Whether the sentence reveals the fact. `context` is the other half of its exchange."""
        own, statement = _terms(sentence), parse(self.text)
        if own.isdisjoint(self._value | self._pieces):
            return False
        if is_about_it or own & self._codes:
            return True
        both, text = own | _terms(context), f"{sentence} {context}"
        needs_person = statement.is_personal and not statement.owner and statement.kinds != {"name"}
        if needs_person and not (FIRST_PERSON.search(text) or SECOND_PERSON.search(text)):
            return False
        has_value = bool(own & self._pieces) or _has_most(both, self._value)
        return has_value and _has_most(both, statement.topic)

    def is_said_of_user(self, sentence: str, role: str, question: str) -> bool:
        """Whether the user is the subject, which a fact such as "I like tea" requires.

        The user is "I" in their own turn and "you" in a reply. A reply may also leave the subject
        to the question that it answers. Any other kind of fact, or a code, passes this test.
        """
        statement = parse(self.text)
        is_exempt = self._codes or statement.kinds == {"name"} or not statement.has_shape
        if is_exempt or not _ABOUT_THE_USER.match(self.text):
            return True
        predicates = _USER_AS_SUBJECT["user" if role == "user" else "assistant"].findall(sentence)
        if role != "user":
            predicates += _USER_AS_SUBJECT["user"].findall(question)
        if not _LIKE_TO.search(self.text):
            predicates = [_LIKE_TO.sub("", it) for it in predicates]
        return any(_has_most(_terms(it), statement.topic or self._value) for it in predicates)

    def is_in_log(self, lower_case: str) -> bool:
        """Whether a log line reveals the fact.

        Logs need their own test, because short numbers are everywhere and escapes run into words.
        """
        if any(code in lower_case for code in self._codes if len(code) > 3):
            return True
        share = sum(word in lower_case for word in self._as_written) / len(self._as_written)
        return share == 1 or (share >= MIN_SHARE and self.is_in(lower_case.replace("\\n", " ")))

    @cached_property
    def _as_written(self) -> list[str]:
        return [_stem_prefix(it) for it in stems(self.text)] or [self.text.lower()]


def traces_of(forgotten: FactsForgotten) -> list[Trace]:
    return [
        Trace(fact.text, fact.id, None if forgotten.everywhere else fact.at)
        for fact in forgotten.facts
    ]


def erased(turns: Sequence[Turn], traces: Sequence[Trace]) -> list[Turn]:
    """Return the same turns, with each sentence that reveals a fact replaced by `ERASED`."""
    if not traces:
        return list(turns)
    traces = [*traces, *_earlier_values(turns, traces)]
    return [turn for exchange in exchanges(turns) for turn in _erased(exchange, traces)]


def is_covered_by(text: str, facts: Iterable[str]) -> bool:
    """Whether one of the facts already says everything that the text says."""
    said = terms(text)
    return any(said <= parse(fact).names for fact in facts)


def once_stored(turns: Iterable[Turn]) -> set[str]:
    """Return the facts that these turns stored, replaced or deleted, unless erased since."""
    return _facts_in(result for turn in turns for result in turn.calls)


def may_reveal_any(exchange: Sequence[Turn], traces: Iterable[Trace]) -> bool:
    """Whether the exchange may reveal a fact, and so should be left out of a model's prompt.

    This test is looser than the one for erasing, because a false match loses no data.
    """
    text = " ".join(turn.text for turn in exchange)
    lower_case = text.lower()
    return any(trace.may_be_in(lower_case) and trace.is_in(text) for trace in traces)


def is_erased(exchange: Iterable[Turn]) -> bool:
    return any(ERASED in turn.text for turn in exchange)


def _earlier_values(turns: Sequence[Turn], traces: Sequence[Trace]) -> set[Trace]:
    """Return traces for the values that the forgotten facts had before they were corrected."""
    ids = {trace.id for trace in traces if trace.since is None}
    results = (it for turn in turns for it in turn.calls if not ids.isdisjoint(it.ids))
    return set(map(Trace, _facts_in(results)))


def _facts_in(results: Iterable[CallResult]) -> set[str]:
    changes = (it.result or {} for it in results if it.call.tool in ("remember", "forget"))
    fields = (change.get(name) for change in changes for name in ("fact", "facts", "replaced"))
    return {text for field in fields for text in _strings(field)}


def _erased(exchange: Sequence[Turn], traces: Sequence[Trace]) -> Sequence[Turn]:
    whole = " ".join(turn.model_dump_json(include={"text", "calls"}) for turn in exchange).lower()
    at = exchange[-1].at
    traces = [it for it in traces if (it.since or at) <= at and it.may_be_in(whole)]
    if not traces:
        return exchange
    ids = {row_id for turn in exchange for result in turn.calls for row_id in result.ids}
    question, *replies = exchange
    answer = _SENTENCES.split(replies[0].text)[0] if replies else ""
    return [
        _erased_turn(turn, traces, f"{question.text} {answer if turn is question else ''}", ids)
        for turn in exchange
    ]


def _erased_turn(turn: Turn, traces: Sequence[Trace], context: str, ids: set[str]) -> Turn:
    def reveals(text: str) -> bool:
        return any(
            trace.is_in(text, context, trace.id in ids)
            and (trace.id in ids or trace.is_said_of_user(text, turn.role, context))
            for trace in traces
        )

    def without(result: CallResult) -> CallResult:
        """Erase a result's words, but keep the ids and flags that undo and "it" rely on."""
        is_about_it = any(trace.id in result.ids for trace in traces)
        if not (is_about_it or any(map(reveals, _strings(result.model_dump(exclude={"ids"}))))):
            return result
        question = result.question
        if question and any(map(reveals, _strings(question.model_dump()))):
            question = None
        bare = {"call": Call(tool=result.call.tool), "said": ERASED, "question": question}
        return result.model_copy(update=bare | {"result": result.result and {}})

    text = "".join(ERASED if reveals(part) else part for part in _SENTENCES.split(turn.text))
    heard = turn.heard and text.partition(ERASED)[0][: len(turn.heard)]
    changes = {"text": text, "calls": tuple(map(without, turn.calls))}
    return turn.model_copy(update=changes if text == turn.text else changes | {"heard": heard})


def _strings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (text for key in value.keys() - {"tool"} for text in _strings(value[key]))
    elif isinstance(value, list | tuple):
        yield from (text for item in value for text in _strings(item))


@lru_cache(maxsize=64)
def _terms(text: str) -> Terms:
    """Return the terms with digits both joined and apart, as a code may adjoin another number."""
    return terms(text) | core_terms(text) | set(stems(text))


def _has_most(said: Terms, wanted: Terms) -> bool:
    return len(said & wanted) >= MIN_SHARE * len(wanted)


def _stem_prefix(stem: str) -> str:
    """Make a stem a prefix of its word. The stem of "allergy" is "allergi", so the "i" goes."""
    return stem.removesuffix("i") or stem
