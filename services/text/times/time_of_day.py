"""Chooses between AM and PM where the words do not say, by the day, purpose and hour."""

from datetime import date, datetime, time, timedelta
from typing import Literal

from services.text.times.clocks import DAY_MINUTES, MORNING
from services.text.times.dates import Unclear
from services.text.times.formatting import say_clock
from services.text.times.parts import NOT_UNDERSTOOD, Parts

# What the time is for. "blank" means that the user gave no purpose.
Hint = Literal["alarm", "waking", "evening", "blank"]

USUAL_NAP = timedelta(hours=2)
MAX_NAP = timedelta(hours=3)
LATE_EVENING = timedelta(hours=8)  # from which the small hours are near enough to be meant
NIGHT_ENDS = time(4)  # until then, "tonight" began yesterday and "tomorrow" may mean today


def at(day: date, minutes: int) -> datetime:
    return datetime.combine(day, time()) + timedelta(minutes=minutes)


def next_time(parts: Parts, wall_now: datetime, hint: Hint | None) -> datetime:
    """The next occurrence of a time with no day, so "at five" is the next five o'clock."""
    if not (parts.clock or parts.daypart):
        raise Unclear(NOT_UNDERSTOOD)
    readings = parts.clock.readings if parts.clock and not parts.daypart else ()
    today = [
        at(wall_now.date(), it % DAY_MINUTES) for it in readings or [time_on_a_day(parts, hint)]
    ]
    coming = sorted(moment if moment > wall_now else moment + timedelta(1) for moment in today)
    soonest, morning = coming[0], min(coming, key=datetime.time)
    if len(coming) == 1:
        return soonest
    if hint == "evening":
        return max(coming, key=datetime.time)
    if hint == "waking" and soonest != morning and soonest - wall_now > USUAL_NAP:
        if soonest - wall_now <= MAX_NAP:
            raise _ask_am_or_pm(morning.time())
        return morning
    if hint != "waking" and soonest.time() < NIGHT_ENDS and soonest - wall_now > LATE_EVENING:
        raise _ask_am_or_pm(morning.time())
    return soonest


def time_on_a_day(parts: Parts, hint: Hint | None) -> int:
    """The time in minutes from midnight, which exceeds 24 hours for "Friday night at 2"."""
    for_waking = hint in ("alarm", "waking")
    if not parts.clock:
        if for_waking or hint == "blank":
            raise Unclear("At what time?")
        return 60 * (parts.daypart or MORNING).usual
    if parts.daypart:
        placed = (parts.daypart.place(it) for it in parts.clock.readings)
        if (minutes := next((it for it in placed if it is not None), None)) is None:
            raise Unclear("Is that AM or PM?")
        return minutes
    early, late = parts.clock.readings[0], parts.clock.readings[-1]
    hour = early // 60
    if early == late or hint == "evening" or hour < (4 if for_waking else 6):
        return late
    if hour == 6 and not for_waking:
        raise _ask_am_or_pm(time(*divmod(early, 60)))
    return early


def _ask_am_or_pm(morning: time) -> Unclear:
    return Unclear(f"Is that {say_clock(morning)} or PM?")
