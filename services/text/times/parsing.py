"""Parses the words for when something is to happen.

An ambiguous time raises `Unclear` with a question for the user. It is never guessed.
"""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from schemas.schedule import Schedule
from services.text.times.clocks import DAY_MINUTES, NIGHT
from services.text.times.dates import CANNOT_REPEAT, Unclear, dates, names_one_day, recurrence
from services.text.times.days import WEEKDAYS, WEEKEND, Days
from services.text.times.durations import DAY_S, WEEK_S, YEAR_S, Length
from services.text.times.parts import SEVERAL_TIMES, Bare, Parts, parts_of, sort_mentions
from services.text.times.schedules import next_due
from services.text.times.time_of_day import NIGHT_ENDS, Hint, at, next_time, time_on_a_day

MIN_DURATION_S = 1  # saying anything takes about this long
MAX_DURATION_S = 50 * YEAR_S
MAX_WAIT_S = WEEK_S  # a longer one becomes a date

_PASSED = "That time has already passed. When should it be?"
_TODAY, _TOMORROW = Days(ahead=(0, "days")), Days(ahead=(1, "days"))


@dataclass(frozen=True)
class Wait:
    seconds: float
    repeating: bool = False


def read_when(
    text: str, now: datetime, *, bare: Bare = "minutes", hint: Hint | None = None
) -> Wait | Schedule:
    """Parses a delay or a schedule. `now` is in the user's zone.

    A day with no time means 9 AM, except for an alarm.
    """
    parts = parts_of(text, bare)
    for length in filter(None, (parts.wait, parts.every, parts.shift, parts.lasting)):
        _check_range(length, "When should it be?")
    if parts.zone and parts.zone.key is None:
        raise Unclear(f"I don't know {parts.zone.said} time. What time is that here?")
    return _wait(parts) or _schedule(parts, now, hint)


def read_duration(text: str) -> float:
    """Parses a duration into seconds. A bare number means minutes."""
    parts = parts_of(text)
    length = parts.wait or parts.shift
    if not length or replace(parts, wait=None, shift=None) != Parts():
        raise Unclear("By how long?")
    _check_range(length, "By how long?")
    return abs(length.seconds)


def _check_range(length: Length, question: str) -> None:
    if not MIN_DURATION_S <= abs(length.seconds) <= MAX_DURATION_S:
        raise Unclear(f"I can time anything from a second to 50 years. {question}")


def _wait(parts: Parts) -> Wait | None:
    """The time as a plain delay, or None if anything ties it to the clock or the calendar."""
    is_placed = parts.clock or parts.daypart or parts.has_days or parts.starting or parts.shift
    if is_placed or parts.until or parts.lasting:
        return None
    if parts.wait and not parts.repeats and parts.wait.seconds <= MAX_WAIT_S:
        return Wait(parts.wait.seconds)
    return (
        Wait(parts.interval.seconds, repeating=True) if parts.interval and not parts.wait else None
    )


def _schedule(parts: Parts, now: datetime, hint: Hint | None) -> Schedule:
    zone = (parts.zone and parts.zone.key) or None
    now = now.astimezone(ZoneInfo(zone)) if zone else now
    wall_now = now.replace(tzinfo=None, microsecond=0)
    if parts.interval:
        start, rule = _at_intervals(parts, parts.interval, wall_now, hint)
    elif parts.repeats:
        start, rule = _repeating(parts, wall_now, hint)
    else:
        start, rule = _once(parts, wall_now, hint), None
    if rule and (until := _until(parts, start, wall_now)):
        rule += f";UNTIL={until:%Y%m%dT%H%M%S}"
    schedule = Schedule(start=start, zone=zone, recurrence=rule)
    if next_due(schedule, now) is None:
        raise Unclear(_PASSED)
    return schedule


def _once(parts: Parts, wall_now: datetime, hint: Hint | None) -> datetime:
    """The wall-clock time of an event that does not repeat."""
    if parts.wait:
        return _after_waiting(parts, parts.wait, wall_now, hint)
    shift = _delta(parts.shift) if parts.shift else relativedelta()
    if not parts.has_days:
        return next_time(parts, wall_now, hint) + shift
    if parts.shift and not parts.shift.is_in_days and not parts.clock:
        raise Unclear("At what time is that?")
    moments = (at(day, minutes) + shift for day, minutes in _choices(parts, wall_now, hint))
    if start := next((moment for moment in moments if moment > wall_now), None):
        return start
    raise Unclear("At what time?" if parts.days == _TODAY and not parts.clock else _PASSED)


def _after_waiting(parts: Parts, wait: Length, wall_now: datetime, hint: Hint | None) -> datetime:
    """The wall-clock time for a long or combined delay, such as "in three days at 5"."""
    has_a_time = parts.clock or parts.daypart
    if wait.unit_s == WEEK_S and wait.seconds % WEEK_S == 0 and parts.days.is_one_weekday:
        week = Days(ahead=(round(wait.seconds / WEEK_S), "weeks"))  # "on Monday in two weeks"
        return _once(replace(parts, wait=None, days=parts.days & week), wall_now, hint)
    if parts.has_days or parts.shift or (has_a_time and not wait.is_in_days):
        raise Unclear(SEVERAL_TIMES)
    then = wall_now + _delta(wait)
    if wait.unit_s >= WEEK_S:  # half a week does not end in the middle of the night
        then = datetime.combine(then.date(), wall_now.time())
    return at(then.date(), time_on_a_day(parts, hint)) if has_a_time else then.replace(second=0)


def _choices(parts: Parts, wall_now: datetime, hint: Hint | None) -> list[tuple[date, int]]:
    """The dates and minutes that a day and a time may stand for, the likeliest first."""
    days, today = parts.days, wall_now.date()
    if days.weekdays == WEEKEND:
        days = replace(days, weekdays=(today.weekday() if today.weekday() in WEEKEND else 5,))
    found = _named_dates(days, today)
    if not names_one_day(days) or (days.ahead and not found):
        raise Unclear("On which day?")
    is_still_night = wall_now.time() < NIGHT_ENDS
    if is_still_night and days == _TOMORROW:
        names = (WEEKDAYS[(today.weekday() + ahead) % 7] for ahead in (0, 1))
        raise Unclear("It's past midnight. Do you mean today, {}, or {}?".format(*names))
    if days == _TODAY and not (parts.daypart or (parts.shift and parts.shift.is_in_days)):
        return [(today, minutes) for minutes in parts.clock.readings] if parts.clock else []
    if days == _TODAY and is_still_night and parts.daypart == NIGHT:
        found.insert(0, today - timedelta(1))
    return [(day, time_on_a_day(parts, hint)) for day in found]


def _named_dates(days: Days, today: date) -> list[date]:
    """Up to two matching dates. On a Monday, "Monday" means next week, not today."""
    is_todays_name = days == Days(weekdays=(today.weekday(),))
    return list(islice(dates(days, today), int(is_todays_name), 2))


def _repeating(parts: Parts, wall_now: datetime, hint: Hint | None) -> tuple[datetime, str]:
    """The start and recurrence rule of a time that repeats daily or less often."""
    if parts.wait or parts.shift:
        raise Unclear(CANNOT_REPEAT)
    days, every_s = parts.days, parts.every.seconds if parts.every else 0
    if parts.count > 1 and every_s == DAY_S:
        raise Unclear("At what times?")
    if parts.count > 1 and len(days.monthdays or days.weekdays) != parts.count:
        raise Unclear("On which days?")
    if every_s >= WEEK_S and not (parts.has_days or parts.starting):
        raise Unclear("On which day?")
    past_midnight, minutes = divmod(time_on_a_day(parts, hint), DAY_MINUTES)
    if past_midnight:  # "every Friday at midnight" is on Saturdays
        if days.monthdays or days.nth:
            raise Unclear("I can't repeat it past midnight. At what time?")
        days = replace(days, weekdays=tuple(sorted((day + 1) % 7 for day in days.weekdays)))
    begins = next(iter(_named_dates(parts.starting or _TODAY, wall_now.date())), wall_now.date())
    first = next((day for day in dates(days, begins) if at(day, minutes) > wall_now), None)
    if first is None:
        raise Unclear(_PASSED)
    return at(first, minutes), recurrence(days, parts.every, parts.alternate, first)


def _at_intervals(
    parts: Parts, interval: Length, wall_now: datetime, hint: Hint | None
) -> tuple[datetime, str]:
    """The start and recurrence rule of an interval that is not in whole days."""
    if parts.has_days or (parts.daypart and not parts.clock) or interval.seconds % 1:
        raise Unclear(CANNOT_REPEAT)
    first = replace(parts, days=parts.starting or Days())
    if first.days == _TODAY and not (parts.clock or parts.until):
        raise Unclear("Until what time?")
    if parts.clock and parts.until and first.days in (Days(), _TODAY):
        start = at(wall_now.date(), time_on_a_day(parts, hint))  # "from 9 to 5" may have begun
        start += timedelta(days=(_until(parts, start, wall_now) or start) <= wall_now)
    elif parts.clock or (first.has_days and first.days != _TODAY):
        start = _once(first, wall_now, hint)
    else:
        start = wall_now + _delta(parts.wait or interval)
    return start, f"FREQ=SECONDLY;INTERVAL={interval.seconds:.0f}"


def _until(parts: Parts, start: datetime, wall_now: datetime) -> datetime | None:
    """When a repeating time ends, or None if it does not."""
    if parts.lasting:
        if parts.interval and not (parts.clock or parts.starting):
            return wall_now + _delta(parts.lasting)
        return start + _delta(parts.lasting) - timedelta(seconds=1)
    if not parts.until:
        return None
    end = sort_mentions(tuple(parts.until), "clock")
    if end.clock and not (end.has_days or parts.interval):  # "every day between 5 and 6"
        raise Unclear("At what time?")
    if end.clock:
        return _once(end, wall_now if end.has_days else start, None)
    if not names_one_day(end.days) or not (last := next(dates(end.days, wall_now.date()), None)):
        raise Unclear("Until which day?")
    return datetime.combine(last, time(23, 59, 59))


def _delta(length: Length) -> relativedelta:
    if length.months:
        return relativedelta(months=length.months)
    return relativedelta(seconds=round(length.seconds))
