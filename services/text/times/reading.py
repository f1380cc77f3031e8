"""Reads the words for when something is to happen. What they leave open is asked, not guessed."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from schemas.schedule import Schedule
from services.text.times.clocks import DAY_MINUTES, MORNING, NIGHT
from services.text.times.dates import Unclear, dates, names_one_day, recurrence
from services.text.times.days import WEEKDAYS, WEEKEND, Days
from services.text.times.durations import WEEK_S, YEAR_S, Length
from services.text.times.parts import NOT_UNDERSTOOD, Bare, Parts, parts_of, sort_mentions
from services.text.times.saying import say_clock
from services.text.times.schedules import next_due

Hint = Literal["alarm", "waking", "evening"]  # what it is for, which tells AM from PM

SHORTEST_S = 1  # saying anything takes about this long
LONGEST_S = 50 * YEAR_S
LONGEST_WAIT_S = WEEK_S  # a longer one becomes a date
LONGEST_NAP = timedelta(hours=3)
NIGHT_ENDS = time(4)  # until then, "tonight" began yesterday and "tomorrow" may mean today

_TODAY, _TOMORROW = Days(ahead=(0, "days")), Days(ahead=(1, "days"))


@dataclass(frozen=True)
class Wait:
    seconds: float
    repeating: bool = False


def read_when(
    text: str, now: datetime, *, bare: Bare = "minutes", hint: Hint | None = None
) -> Wait | Schedule:
    """`now` is in the user's zone. A day with no time is at 9 AM, except for an alarm."""
    parts = parts_of(text, bare)
    for length in filter(None, (parts.wait, parts.every, parts.shift, parts.lasting)):
        if not SHORTEST_S <= abs(length.seconds) <= LONGEST_S:
            raise Unclear("I can time anything from a second to 50 years. When should it be?")
    if parts.zone and parts.zone.key is None:
        raise Unclear(f"I don't know {parts.zone.said} time. What time is that here?")
    zone = (parts.zone and parts.zone.key) or None
    now = now.astimezone(ZoneInfo(zone)) if zone else now
    is_placed = parts.clock or parts.daypart or parts.has_days or parts.starting or parts.shift
    beat = parts.every if parts.every and not parts.every.is_in_days else None
    if not (is_placed or parts.until or parts.lasting):
        if parts.wait and not parts.repeats and parts.wait.seconds <= LONGEST_WAIT_S:
            return Wait(parts.wait.seconds)
        if beat and not parts.wait:
            return Wait(beat.seconds, repeating=True)
    if beat:
        start, rule = _beat(parts, beat, now, hint)
    elif parts.repeats:
        start, rule = _repeating(parts, now, hint)
    else:
        start, rule = _once(parts, now, hint), None
    if rule and (until := _until(parts, start, now, is_beat=beat is not None)):
        rule += f";UNTIL={until:%Y%m%dT%H%M%S}"
    schedule = Schedule(start=start, zone=zone, recurrence=rule)
    if next_due(schedule, now) is None:
        raise Unclear("That time has already passed. When should it be?")
    return schedule


def read_duration(text: str) -> float:
    """In seconds. A bare number is minutes."""
    parts = parts_of(text)
    length = parts.wait or parts.shift
    if not length or replace(parts, wait=None, shift=None) != Parts():
        raise Unclear("By how long?")
    if not SHORTEST_S <= abs(length.seconds) <= LONGEST_S:
        raise Unclear("I can time anything from a second to 50 years. By how long?")
    return abs(length.seconds)


def _once(parts: Parts, now: datetime, hint: Hint | None) -> datetime:
    shown = now.replace(tzinfo=None, microsecond=0)
    if wait := parts.wait:
        if (
            parts.has_days
            or parts.shift
            or (not wait.is_in_days and (parts.clock or parts.daypart))
        ):
            raise Unclear("I heard more than one time. Which should it be?")
        then = shown + _delta(wait)
        if not (parts.clock or parts.daypart):
            return then.replace(second=0)
        return _at(then.date(), _time_on_a_day(parts, hint))
    shift = _delta(parts.shift) if parts.shift else relativedelta()
    if not parts.has_days:
        return _next_time(parts, shown, hint) + shift
    if parts.shift and not parts.shift.is_in_days and not parts.clock:
        raise Unclear("At what time is that?")
    moments = (_at(day, at) + shift for day, at in _choices(parts, shown, hint))
    if start := next((moment for moment in moments if moment > shown), None):
        return start
    is_today = parts.days == _TODAY and not parts.clock
    raise Unclear(
        "At what time?" if is_today else "That time has already passed. When should it be?"
    )


def _choices(parts: Parts, shown: datetime, hint: Hint | None) -> list[tuple[date, int]]:
    """The dates and minutes that a day and a time may stand for, the likeliest first."""
    days, today = parts.days, shown.date()
    if days.weekdays == WEEKEND:
        days = replace(days, weekdays=(today.weekday() if today.weekday() in WEEKEND else 5,))
    found = _named_dates(days, today)
    if not names_one_day(days):
        raise Unclear("On which day?")
    if shown.time() < NIGHT_ENDS and days == _TOMORROW:
        names = (WEEKDAYS[(today.weekday() + ahead) % 7] for ahead in (0, 1))
        raise Unclear("It's past midnight. Do you mean today, {}, or {}?".format(*names))
    if days == _TODAY:
        if shown.time() < NIGHT_ENDS and parts.daypart == NIGHT:
            found.insert(0, today - timedelta(1))
        if parts.clock and not parts.daypart:
            return [(today, at) for at in parts.clock.readings]
        if not parts.daypart:
            return []
    return [(day, _time_on_a_day(parts, hint)) for day in found]


def _named_dates(days: Days, today: date) -> list[date]:
    """On a Monday, people call today "today". So "Monday" is the next one."""
    is_todays_name = days == Days(weekdays=(today.weekday(),))
    return list(islice(dates(days, today), int(is_todays_name), 2))


def _next_time(parts: Parts, shown: datetime, hint: Hint | None) -> datetime:
    if not (parts.clock or parts.daypart):
        raise Unclear(NOT_UNDERSTOOD)
    readings = parts.clock.readings if parts.clock and not parts.daypart else ()
    today = [
        _at(shown.date(), at % DAY_MINUTES) for at in readings or [_time_on_a_day(parts, hint)]
    ]
    coming = sorted(moment if moment > shown else moment + timedelta(1) for moment in today)
    if hint == "evening" or (hint == "waking" and coming[0] - shown > LONGEST_NAP):
        return (max if hint == "evening" else min)(coming, key=datetime.time)
    return coming[0]


def _time_on_a_day(parts: Parts, hint: Hint | None) -> int:
    """In minutes, which run past the day's end for "Friday night at 2"."""
    if not parts.clock:
        if hint in ("alarm", "waking"):
            raise Unclear("At what time?")
        return 60 * (parts.daypart or MORNING).usual
    if parts.daypart:
        placed = (parts.daypart.place(at) for at in parts.clock.readings)
        if (minutes := next((at for at in placed if at is not None), None)) is None:
            raise Unclear("Is that AM or PM?")
        return minutes
    early, late = parts.clock.readings[0], parts.clock.readings[-1]
    hour, for_waking = early // 60, hint in ("alarm", "waking")
    if early == late or hint == "evening" or hour < (4 if for_waking else 6):
        return late
    if hour == 6 and not for_waking:
        raise Unclear(f"Is that {say_clock(time(*divmod(early, 60)))} or PM?")
    return early


def _repeating(parts: Parts, now: datetime, hint: Hint | None) -> tuple[datetime, str]:
    if parts.wait or parts.shift:
        raise Unclear("I can't repeat it like that. How often should it be?")
    shown = now.replace(tzinfo=None)
    past_midnight, minutes = divmod(_time_on_a_day(parts, hint), DAY_MINUTES)
    days = parts.days
    if past_midnight:  # "every Friday at midnight" is on Saturdays
        if days.monthdays or days.nth:
            raise Unclear("I can't repeat it past midnight. At what time?")
        days = replace(days, weekdays=tuple(sorted((day + 1) % 7 for day in days.weekdays)))
    begins = next(iter(_named_dates(parts.starting or _TODAY, shown.date())), shown.date())
    first = next((day for day in dates(days, begins) if _at(day, minutes) > shown), None)
    if first is None:
        raise Unclear("That time has already passed. When should it be?")
    if parts.every and parts.every.seconds >= WEEK_S and not (parts.has_days or parts.starting):
        raise Unclear("On which day?")
    return _at(first, minutes), recurrence(days, parts.every, parts.alternate, first)


def _beat(parts: Parts, beat: Length, now: datetime, hint: Hint | None) -> tuple[datetime, str]:
    """An interval of less than a day, with a start or an end."""
    if parts.has_days or (parts.daypart and not parts.clock) or beat.seconds % 1:
        raise Unclear("I can't repeat it like that. How often should it be?")
    first = replace(parts, days=parts.starting or Days())
    if first.days == _TODAY and not parts.clock:
        raise Unclear("Until what time?")
    if not (first.has_days or first.clock or first.wait):
        first.wait = beat
    shown = now.replace(tzinfo=None, microsecond=0)
    start = (
        shown + _delta(first.wait) if first.wait and not first.clock else _once(first, now, hint)
    )
    return start, f"FREQ=SECONDLY;INTERVAL={beat.seconds:.0f}"


def _until(parts: Parts, start: datetime, now: datetime, is_beat: bool) -> datetime | None:
    if parts.lasting:
        if is_beat and not parts.clock:
            return now.replace(tzinfo=None) + _delta(parts.lasting)
        return start + _delta(parts.lasting) - timedelta(seconds=1)
    if not parts.until:
        return None
    end = sort_mentions(tuple(parts.until), "clock")
    if end.clock:
        return _once(end, now if end.has_days else start, None)
    if not names_one_day(end.days) or not (last := next(dates(end.days, now.date()), None)):
        raise Unclear("Until which day?")
    return datetime.combine(last, time(23, 59, 59))


def _at(day: date, minutes: int) -> datetime:
    return datetime.combine(day, time()) + timedelta(minutes=minutes)


def _delta(length: Length) -> relativedelta:
    if length.months:
        return relativedelta(months=length.months)
    return relativedelta(seconds=round(length.seconds))
