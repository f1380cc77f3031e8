"""Sets a timer, an alarm or a reminder."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from schemas.base import MAX_TEXT_LENGTH, Text, Value
from schemas.triggers import Timer, TimerType, Trigger
from services.text.patterns import pattern
from services.text.phrasing import listed
from services.text.times import (
    Hint,
    Unclear,
    Wait,
    blanked,
    each_time,
    find_mentions,
    later,
    next_due,
    read_when,
)
from services.text.words import words
from services.tools.limits import ensure_room
from services.tools.state import State
from services.tools.timers.wording import describe
from services.tools.tool import Arguments, Ask, Outcome

WAKING = pattern(r"\b(?:wake|waking|woken|wakeup|(?:get (?:me )?|be )up|breakfast)\b")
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
        max_length=MAX_TEXT_LENGTH,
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


def run(timer: SetTimer, state: State) -> Outcome[TimerSet]:
    if not timer.when.strip():
        ensure_room(state)
        raise Ask(_FIRST_QUESTIONS[timer.type], field="when")
    blank = Timer(type=timer.type, seconds=1, about=timer.about, say=timer.say)
    rules = [with_time(blank, when, state.now, _hint(timer)) for when in _whens(timer.when)]
    return added(rules, state)


def added(rules: Sequence[Timer], state: State) -> Outcome[TimerSet]:
    """The outcome of adding these timers. Its result describes the first of them."""
    ensure_room(state, len(rules))
    ids = [state.new_id, *(f"{state.new_id}-{count}" for count in range(1, len(rules)))]
    rows = [row_for(rule, row_id, state.now) for rule, row_id in zip(rules, ids, strict=True)]
    doing = listed([describe(rule, state.now) for rule in rules])
    return Outcome(f"Okay, I'll {doing}.", result_of(rows[0]), doing=doing, save=rows)


def with_time(rule: Timer, when: str, now: datetime, hint: Hint | None = None) -> Timer:
    """The timer with its time set from words. Raises `Ask` if the words are unclear."""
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


def _whens(when: str) -> list[str]:
    """Splits a list such as "at 8 and at 6". Other text is left whole for `read_when` to check."""
    is_a_list = set(words(blanked(when))) <= {"and"}
    return each_time(when, find_mentions(when)) if is_a_list else [when]


def _hint(timer: SetTimer) -> Hint | None:
    """What the timer is for, which helps to choose between AM and PM."""
    if timer.waking or WAKING.search(timer.about or ""):
        return "waking"
    if _EVENING.search(timer.about or ""):
        return "evening"
    if timer.type == "alarm":
        return "alarm"
    return None if timer.about or timer.say else "blank"
