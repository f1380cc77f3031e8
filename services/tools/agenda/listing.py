"""Reports what is set: everything, one day's items, or how long one timer has left."""

from datetime import datetime

from pydantic import Field

from schemas.base import Value
from schemas.triggers import Timer, Trigger
from services.text.patterns import pattern, trim
from services.text.phrasing import listed, sentence
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.limits import MAX_READ_OUT
from services.tools.scope import asks_for_more
from services.tools.state import State
from services.tools.targets import Target
from services.tools.tool import Arguments, Outcome, Reading, Request

LIKELY = 0.5  # the classifier's probability

CUE = pattern(
    r"timer|alarm|remind|trigger|alert|notif|watch|monitor|count ?down|look(?:ing)? ?out|an eye|"
    r"track|listening|running|going|active|left|remaining|how (?:long|much)|what|anything|"
    r"when|done|ready|\b(?:\w+day|tomorrow|tonight)\b"
)
_TIME_LEFT = pattern(
    r"\b(?:how (?:long|much (?:longer|time))|time (?:is )?(?:left|remaining))\b|"
    r"^when (?:will|does|is) .+ (?:go(?:ing)? off|ring|be done)|^(?:is|are) .+ (?:done|ready) yet"
)
_ASKED_FOR = pattern(r"\b(?:was it )?(?:(?:did|have) )?I (?:asked|ask|told|tell) you to\b")
_LOST_TRACK = pattern(r"\blost track of\b")
_WHEN = pattern(r"when(?:'s| is| am I| do I)\b")
_MY_DAY = pattern(r"what(?: do I have| have I got|'s next$)")
_WHAT_ABOUT = pattern(r"(?:(?:what|how) about |and )")
_QUERY = pattern(
    r"^(?:\w+ you )?(?:please )?(?:what|which|when|is|are|do I|did I|have I|how many|any|list|show|"
    r"read|check|tell me (?:my|what|which|about|all|every))\b"
)
_QUESTION_WORDS = (
    COURTESY_WORDS - {"am", "it", "that", "a", "an", "to", "for", "the", "my"}
) | vocabulary(
    """what what's whats what've which when when's how long long's much many longer time times left
    remaining remains there still did does got list lists read back show tell give check see look
    confirm run go through walk rundown state describe repeat enumerate provide know coming planned
    due outstanding items item include included i've they was with whether happening until till done
    ready finished goes moment switched doing yet ring status over
    them at on in of off you're"""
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
    text = trim(request.text)
    if request.previous and not (_QUERY.match(text) or _TIME_LEFT.search(text)):
        return None  # "my watches and timers" is one request
    if _LOST_TRACK.search(text) and _QUERY.match(request.later.lstrip(". ")):
        return None  # it only leads up to the request
    which = _without_question_words(_LOST_TRACK.sub("", text))
    if _is_a_list_request(text, Target.of(which), request) and not asks_for_more(request, "list"):
        return Reading([List(which=which)])
    return None


def _is_a_list_request(text: str, target: Target, request: Request) -> bool:
    """Whether the text is a question about what is set."""
    is_set = targets.match(target, request.state.triggers, request.state).is_certain
    is_likely = request.probability("list") >= LIKELY
    if _TIME_LEFT.search(text):
        return is_set or (not target.times and is_likely)
    if target.condition and is_likely:  # "is the slouch thing still on?"
        return True
    if target.kinds and not target.kinds & {"search", "chart"}:
        is_a_query = _QUERY.match(text) and not target.terms and _is_own(text)
        return is_likely or bool(is_a_query)
    if target.terms:
        return is_set and (is_likely or bool(_WHEN.match(text)))
    if target.times and _WHAT_ABOUT.match(request.verbatim):
        return any(it.call.tool == "list" for it in request.state.last_results)
    if is_set and (target.times or target.place) and _MY_DAY.match(text):
        return True
    return is_likely and "list" not in words(text)  # "what's on tomorrow?"


def _rows_meant(target: Target, state: State) -> tuple[list[Trigger], bool]:
    """Returns the rows to report, and whether they match the question exactly."""
    rows = list(state.triggers)
    if target.is_pronoun:
        is_pointing = not {"it", "that"}.isdisjoint(words(target.text))
        return [row for row in rows if is_pointing and row in state.focus] or rows, True
    found = targets.match(target, rows, state)
    if fitting := [row for row in rows if row in found.items]:
        return fitting, found.is_exact
    return [
        row for row in rows if row.rule.kind == "timer" and target.terms and target.kinds
    ], False


def run(query: List, state: State) -> Outcome[Listed]:
    target = Target.of(query.which)
    rows, is_exact = _rows_meant(target, state)
    rows.sort(key=targets.due_order)
    preface = "" if is_exact else _no_match_message(target)
    said = [preface, *(_read_out(row, state.now) for row in rows[:MAX_READ_OUT])]
    if len(rows) > MAX_READ_OUT:
        said.append(f"The page has the other {len(rows) - MAX_READ_OUT}.")
    entries = tuple(Entry(id=row.id, description=row.description, due=row.due) for row in rows)
    return Outcome(
        " ".join(filter(None, said)) or "You have no timers, reminders or watches.",
        Listed(entries=entries),
        about=rows,
    )


def _is_own(text: str) -> bool:
    """Whether the question is about the user's own items, unlike "what is a timer?"."""
    return not {"my", "i", "you", "any", "there", "the"}.isdisjoint(words(text))


def _without_question_words(text: str) -> str:
    """Removes the question words, leaving the words that name the items."""
    which = " ".join(
        word
        for word in _ASKED_FOR.sub("", text).split()
        if not _QUESTION_WORDS.issuperset(words(word))
    )
    return trim(which).removesuffix(" for").removesuffix(" to")


def _no_match_message(target: Target) -> str:
    """What to say when nothing matches the target exactly."""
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
