"""Sets a timer, an alarm or a reminder."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from schemas.base import LONGEST_TEXT, Text, Value
from schemas.triggers import Timer, TimerType, Trigger
from services.text.patterns import pattern, trim
from services.text.times import (
    Hint,
    Mention,
    Unclear,
    Wait,
    amended,
    find_mentions,
    later,
    next_due,
    read_when,
)
from services.text.words import vocabulary
from services.tools.limits import ensure_room
from services.tools.state import State
from services.tools.targets import Targeted
from services.tools.timers import frames
from services.tools.timers.frames import Frame
from services.tools.timers.wording import describe
from services.tools.tool import Arguments, Ask, Outcome, Reading, Request

# By the classifier.
POSSIBLE = 0.1  # enough for a frame that names a timer, and of which every word is known
LIKELY = 0.6
CERTAIN = 0.95

CUE = pattern(rf"{frames.HEAD.pattern}|\b(?:another|one|sec|min|hour|noon)|\d")

_QUESTION = pattern(
    r"(?:is|are|was|do I|did|does|have I|has|what|which|why|how(?! about)|when (?:is|does|will))\b"
)
_SOMETHING_ELSE = vocabulary(
    """cancel delete remove clear pause resume snooze change move extend increase reduce restart
    reset rename if unless whenever never no left list read show what which how's"""
)
_NEGATED = pattern(r"\b(?:don't|dont|do not)(?! (?:let me )?forget)|^(?:stop|turn off)")
_ANOTHER = pattern(r"\b(?:another(?: one)?|(?:a second )?one)\b(?= (?:for|at|to|in|set|an?)\b)")
_TWO_REQUESTS = pattern(rf"{frames.NOUN.pattern}.* and .*{frames.NOUN.pattern}")
_JOINT = pattern(r"\band\b|,")
_RELATIVE = pattern(r"(?P<length>.+) (?P<side>later|after|earlier|before)$")
_COUNTS = {"two": 2, "three": 3}
_LINK_WORDS = {"to": "to ", "not": "not to ", "that": "that ", "about": "about "}
_COMMON_VERBS = vocabulary("buy call check do feed get go leave meet pay pick send take water")
_SUBJECTS = vocabulary("there there's it it's i i'm i've we")
_HALVES = {"am": "in the morning", "pm": "in the afternoon"}
_WAKING = pattern(r"\b(?:wake|waking|woken|wakeup|get (?:me )?up|breakfast)\b")
_EVENING = pattern(r"\b(?:dinner|supper|bed|bedtime)\b")
_FIRST_QUESTIONS = {
    "timer": "For how long?",
    "alarm": "For what time?",
    "reminder": "When should I remind you?",
}


class SetTimer(Arguments):
    """Set a timer, an alarm or a reminder."""

    type: TimerType = "timer"
    when: str = Field(
        default="",
        max_length=LONGEST_TEXT,
        description='Copied from the user: "10 minutes", "on Friday at 3", "every weekday at 8".',
    )
    about: Text | None = Field(default=None, description='"pasta", or "to call my bank".')
    say: Text | None = Field(default=None, description="Exact words to say, if the user gave any.")
    waking: bool = Field(default=False, description="It is to wake the user.")


class TimerSet(Value):
    id: str
    description: str
    due: datetime | None
    seconds: float | None
    repeating: bool


def read(request: Request) -> Reading | None:
    text, previous = trim(request.text), _previous(request)
    is_elliptical = previous and _ANOTHER.search(text) and not frames.NOUN.search(text)
    if previous and is_elliptical:
        text = _ANOTHER.sub(previous.type, text, count=1)
    frame = frames.split(text)
    if not _may_be_a_request(frame):
        return None
    whens = _whens(frame)
    if previous and is_elliptical and (shift := _RELATIVE.match(whens[0])):
        side = "after" if shift["side"] in ("later", "after") else "before"
        whens = [f"{shift['length']} {side} {previous.when}"]
    calls = [_arguments(frame, when) for when in whens]
    likelihood = request.probability("timer")
    is_counted_right = all(_COUNTS.get(word, len(calls)) == len(calls) for word in frame.words)
    is_whole = frame.has_head and is_counted_right and not frame.unknown
    is_timed = any(map(_is_anchor, frame.times)) or any(it.repeats for it in frame.times)
    if not (frame.type or is_timed or (frame.times and frame.task)):
        return None
    if _is_a_fragment(frame, request):
        return None
    if is_whole and (is_elliptical or (frame.link == "to" and _is_an_order(frame))):
        return Reading(calls)
    if likelihood < (POSSIBLE if is_whole and frame.type and frame.link != "bare" else LIKELY):
        return None
    # Around one plain wait, other words are only colour: "time a 45 second plank".
    is_one_wait = [it.kind for it in find_mentions(text)] == ["duration"] and frame.times
    return Reading(calls, sure=is_whole or bool(is_one_wait and likelihood >= CERTAIN))


def answer(asked: SetTimer, field: str, reply: Request) -> SetTimer | None:
    """The answer is read as the rest of the request, so it may bring a task too."""
    said = trim(reply.text)
    said = _HALVES.get(said.lower().replace(".", ""), said)
    readings = (frames.split(f"{asked.type} {lead}{said}") for lead in ("", "for "))
    frame = next((it for it in readings if it.times), None)
    if not frame or frame.unknown or frame.link == "bare":
        return None
    own = frames.split(said)
    if own.type not in (None, asked.type) or (frame.task and (asked.about or asked.say)):
        return None  # a new request
    given = _arguments(frame, amended(asked.when, _said(frame.text, frame.times)))
    return asked.model_copy(update=given.model_dump(exclude_defaults=True, exclude={"type"}))


def run(timer: SetTimer, state: State) -> Outcome[TimerSet]:
    ensure_room(state)
    if not timer.when.strip():
        raise Ask(_FIRST_QUESTIONS[timer.type], field="when")
    blank = Timer(type=timer.type, seconds=1, about=timer.about, say=timer.say)
    rule = with_time(blank, timer.when, state.now, _hint(timer))
    return saved(row_for(rule, state.new_id, state.now), state.now)


def with_time(rule: Timer, when: str, now: datetime, hint: Hint | None = None) -> Timer:
    try:
        time = read_when(when, now, bare="minutes" if rule.type == "timer" else "clock", hint=hint)
    except Unclear as unclear:
        raise Ask(str(unclear), field="when") from None
    if isinstance(time, Wait):
        parts = {"seconds": time.seconds, "schedule": None, "repeating": time.repeating}
        return rule.model_copy(update=parts)
    return rule.model_copy(
        update={"seconds": None, "schedule": time, "repeating": bool(time.recurrence)}
    )


def row_for(rule: Timer, row_id: str, now: datetime) -> Trigger:
    due = next_due(rule.schedule, now) if rule.schedule else later(now, rule.seconds or 0)
    return Trigger(id=row_id, rule=rule, description=describe(rule), due=due)


def saved(row: Trigger, now: datetime) -> Outcome[TimerSet]:
    assert isinstance(row.rule, Timer)
    doing = describe(row.rule, now)
    return Outcome(f"Okay, I'll {doing}.", result_of(row), doing=doing, save=[row])


def result_of(row: Trigger) -> TimerSet:
    rule = row.rule
    assert isinstance(rule, Timer)
    return TimerSet(
        id=row.id,
        description=row.description,
        due=row.due,
        seconds=rule.seconds,
        repeating=rule.repeating,
    )


def _previous(request: Request) -> SetTimer | None:
    """What "another one" would be another of."""
    if isinstance(request.previous, SetTimer):
        return request.previous
    if isinstance(request.previous, Targeted):  # "cancel the rice timer and set one for..."
        named = frames.split(request.previous.which)
        return SetTimer(type=named.type) if named.type else None
    earlier = [it for it in request.state.last_results if it.call.tool == "timer" and it.changed]
    return SetTimer.model_validate(earlier[-1].call.arguments) if earlier else None


def _may_be_a_request(frame: Frame) -> bool:
    said = " ".join(frame.words)
    if _QUESTION.match(frame.text) or _NEGATED.search(said) or _TWO_REQUESTS.search(said):
        return False
    if frame.link == "name" and not _SOMETHING_ELSE.isdisjoint(frame.task.lower().split()[:1]):
        return False
    if frame.link == "bare" and frame.task.lower().startswith(("wh", "how")):
        return False  # "remind me what it was"
    return _SOMETHING_ELSE.isdisjoint(frame.words)


def _is_a_fragment(frame: Frame, request: Request) -> bool:
    """A clause that only seems to be a request alone, as in "remind me, who painted it?"."""
    if not frame.has_head:
        return bool(request.earlier or request.later)
    is_bare = not (frame.times or frame.task)
    return is_bare and bool(request.later or (request.earlier and len(frame.words) == 1))


def _is_an_order(frame: Frame) -> bool:
    """ "Remind me to..." needs no classifier, which the topic of a task can mislead."""
    return frame.type is not None or not {"tell", "remember"}.isdisjoint(frame.words)


def _whens(frame: Frame) -> list[str]:
    """Several, for "at 6 and 6:15 tomorrow". Each takes the day from another if it has none."""
    groups: list[list[Mention]] = [[]]
    for before, mention in zip([None, *frame.times], frame.times, strict=False):
        is_apart = before and _JOINT.search(frame.text, before.end, mention.start)
        if is_apart and any(map(_is_anchor, groups[-1])):
            groups.append([])
        groups[-1].append(mention)
    anchors = {it.kind for it in frame.times if _is_anchor(it)} - {"number"}
    if len(anchors) > 1 or not all(any(map(_is_anchor, group)) for group in groups):
        groups = [list(frame.times)]
    repeating = (
        " repeating" if {"repeating", "recurring", "repeat", "repeats"} & {*frame.words} else ""
    )
    whens = []
    for group in groups:
        kinds = {it.kind for it in group}
        shared = [it for it in frame.times if not (_is_anchor(it) or it.kind in kinds)]
        whens.append(_said(frame.text, [*group, *shared]) + repeating * bool(group))
    return whens


def _is_anchor(mention: Mention) -> bool:
    is_length = mention.kind == "duration" and not (mention.repeats or mention.shift)
    return is_length or mention.kind in ("clock", "number")


def _said(text: str, mentions: Sequence[Mention]) -> str:
    return " ".join(dict.fromkeys(text[it.start : it.end] for it in mentions))


def _arguments(frame: Frame, when: str) -> SetTimer:
    is_a_task = frame.link in (*_LINK_WORDS, "bare")
    has_clock = any(it.kind in ("clock", "day") for it in frame.times) and frame.link != "say"
    task = f"{_link_word(frame)}{frame.task}"[:LONGEST_TEXT] or None
    return SetTimer(
        type=frame.type or ("reminder" if is_a_task or has_clock else "timer"),
        when=when,
        about=None if frame.link == "say" else task,
        say=task if frame.link == "say" else None,
        waking=bool(_WAKING.search(" ".join(frame.words))),
    )


def _link_word(frame: Frame) -> str:
    """A task that came with none gets the one that makes it read well."""
    if frame.link == "bare" or (frame.link == "name" and frame.type == "reminder"):
        first = frame.task.lower().split()[0]
        return "to " if first in _COMMON_VERBS else "that " if first in _SUBJECTS else "about "
    return _LINK_WORDS.get(frame.link, "")


def _hint(timer: SetTimer) -> Hint | None:
    if timer.waking or _WAKING.search(timer.about or ""):
        return "waking"
    if _EVENING.search(timer.about or ""):
        return "evening"
    return "alarm" if timer.type == "alarm" else None
