"""Tells what is set: all of it, one day's, or how long one timer has to go."""

from datetime import datetime

from pydantic import Field

from schemas.base import Value
from schemas.triggers import Timer, Trigger
from services.text.patterns import pattern, trim
from services.text.phrasing import listed, sentence
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.limits import MOST_READ_OUT
from services.tools.scope import asks_for_more
from services.tools.state import State
from services.tools.targets import Target
from services.tools.tool import Arguments, Outcome, Reading, Request

LIKELY = 0.5  # by the classifier

CUE = pattern(
    r"timer|alarm|remind|trigger|alert|notif|watch|monitor|count ?down|look(?:ing)? ?out|an eye|"
    r"track|listening|running|going|active|left|remaining|how (?:long|much)|what|anything"
)
_TIME_LEFT = pattern(r"\b(?:how (?:long|much (?:longer|time))|time (?:is )?(?:left|remaining))\b")
_QUERY = pattern(
    r"^(?:\w+ you )?(?:please )?(?:what|which|when|is|are|do I|did I|have I|how many|any|list|show|"
    r"read|check|tell me (?:my|what|which|about|all|every))\b"
)
_ASKING = (COURTESY_WORDS - {"am", "it", "that", "a", "an", "to", "for", "the", "my"}) | vocabulary(
    """what what's whats what've which when when's how long long's much many longer time times left
    remaining remains there still did does got list lists read back show tell give check see look
    confirm run go through walk rundown state describe repeat enumerate provide know coming planned
    due outstanding items item include included i've they was with whether happening until till done
    ready finished goes moment switched doing at on in of off you're"""
)


class List(Arguments):
    """Tell which timers, alarms, reminders and watches are set, or how long one has to go."""

    which: str = Field(default="", description='Such as "alarms", "tomorrow" or "the pasta".')


class Entry(Value):
    id: str
    description: str
    due: datetime | None


class Listed(Value):
    entries: tuple[Entry, ...]


def read(request: Request) -> Reading | None:
    text, state = trim(request.text), request.state
    if isinstance(request.previous, List) and not (_QUERY.match(text) or _TIME_LEFT.search(text)):
        return None  # "my watches and timers" is one request
    which = _without_asking(text)
    target = Target.of(which)
    found = targets.match(target, state.triggers, state)
    is_set = bool(found.items) and found.is_exact
    is_likely = request.probability("list") >= LIKELY
    is_our_kind = bool(target.kinds) and not target.kinds & {"search", "chart"}
    if _TIME_LEFT.search(text):
        fits = is_set or (not target.times and is_likely)
    elif is_our_kind:
        fits = is_likely or (bool(_QUERY.match(text)) and not target.terms and _is_own(text))
    elif target.terms:
        fits = is_set and is_likely
    else:  # "what's on tomorrow?"
        fits = is_likely and "list" not in words(text)
    if not fits or asks_for_more(request, "list"):
        return None
    return Reading([List(which=which)])


def run(query: List, state: State) -> Outcome[Listed]:
    target = Target.of(query.which)
    rows, preface = list(state.triggers), ""
    if not target.is_pronoun or (query.which and set(state.focus) & set(rows)):
        found = targets.match(target, rows, state)
        fitting = [row for row in rows if row in found.items]
        if not (fitting and found.is_exact):
            preface = _nothing(target)
        if target.terms and not fitting:
            fitting = [row for row in rows if row.rule.kind == "timer" and target.kinds]
        rows = fitting
    rows.sort(key=lambda row: row.due.timestamp() if row.due else float("inf"))
    said = [preface, *(_read_out(row, state.now) for row in rows[:MOST_READ_OUT])]
    if len(rows) > MOST_READ_OUT:
        said.append(f"The page has the other {len(rows) - MOST_READ_OUT}.")
    entries = tuple(Entry(id=row.id, description=row.description, due=row.due) for row in rows)
    return Outcome(
        " ".join(filter(None, said)) or "You have no timers, reminders or watches.",
        Listed(entries=entries),
        about=rows,
    )


def _is_own(text: str) -> bool:
    """Unlike "what is a timer?"."""
    return not {"my", "i", "you", "any", "there", "the"}.isdisjoint(words(text))


def _without_asking(text: str) -> str:
    which = " ".join(word for word in text.split() if not _ASKING.issuperset(words(word)))
    return trim(which).removesuffix(" for").removesuffix(" to")


def _nothing(target: Target) -> str:
    kinds = sorted(target.kinds) or ["reminder", "alarm"]
    things = listed([f"{kind}es" if kind == "watch" else f"{kind}s" for kind in kinds], "or")
    if target.terms:
        return "I found nothing like that."
    times = " ".join(dict.fromkeys(target.text[it.body : it.end] for it in target.times))
    return f"You have no {things} for {times}." if times else f"You have no {things}."


def _read_out(row: Trigger, now: datetime) -> str:
    if isinstance(row.rule, Timer):
        return sentence(f"{targets.name(row)} {targets.status(row, now)}")
    return f"I'll {row.description}."
