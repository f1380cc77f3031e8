"""Turns the days that were named into dates, or into a recurrence rule."""

from collections.abc import Iterator
from datetime import date, timedelta

from dateutil import rrule

from services.text.times.days import MONTHS, WEEKDAYS, Days
from services.text.times.durations import DAY_S, MONTH_S, WEEK_S, YEAR_S, Length
from services.text.times.formatting import DAY_CODES

SHORTEST_MONTH = 28
LEAP_YEARS_APART = 8  # at most, as around 2100

CANNOT_REPEAT = "I can't repeat it like that. How often should it be?"

_FREQUENCIES = {YEAR_S: "YEARLY", MONTH_S: "MONTHLY", WEEK_S: "WEEKLY", DAY_S: "DAILY"}
_MONTH_LENGTHS = dict(enumerate((31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), start=1))


class Unclear(ValueError):
    """The words do not name exactly one time. The message is a question for the user."""


def dates(days: Days, today: date) -> Iterator[date]:
    """Yields the dates that match `days`, from today on."""
    if days.error:
        raise Unclear(days.error)
    if not _is_possible(days):
        raise Unclear("There's no such date. Which day do you mean?")
    first, last = days.window(today)
    first = max(first, today)
    last = min(last, first + timedelta(days=366 * LEAP_YEARS_APART))
    # "Friday, March 3rd" must not be put off to a year in which it is a Friday.
    checked = days.weekdays if days.monthdays else ()
    weekdays = [rrule.weekday(day, days.nth) for day in days.weekdays if not checked]
    for moment in rrule.rrule(
        rrule.MONTHLY,
        dtstart=first,
        until=last,
        byweekday=weekdays or (None if days.monthdays else range(7)),
        bymonthday=days.monthdays or None,
        bymonth=days.month,
    ):
        if checked and moment.weekday() not in checked:
            named = f"{MONTHS[moment.month - 1]} {moment.day} is a {WEEKDAYS[moment.weekday()]}"
            raise Unclear(f"{named}. Which day do you mean?")
        yield moment.date()
        if checked:
            return


def _is_possible(days: Days) -> bool:
    """Whether the date exists. rrule would look for February 30th until the year 9999."""
    longest = _MONTH_LENGTHS.get(1 if days.month is None else days.month, 0)
    return bool(longest) and all(0 < abs(day) <= longest for day in days.monthdays)


def names_one_day(days: Days) -> bool:
    """Whether a single day is named, unlike "next week" or "Monday and Friday"."""
    is_relative = days.ahead is not None and days.ahead[1] == "days"
    return is_relative or len(days.monthdays or days.weekdays) == 1


def recurrence(days: Days, every: Length | None, alternate: bool, first: date) -> str:
    """Builds an iCalendar recurrence rule.

    `every` is the duration in "every two weeks". Without one, the days set the frequency.
    """
    unit_s, interval = _frequency(days, every, alternate)
    is_unfit = {
        DAY_S: days.weekdays or days.monthdays or days.month,
        WEEK_S: days.monthdays or days.nth or days.month,
        MONTH_S: days.month or (days.weekdays and not days.nth),
        YEAR_S: days.weekdays and not days.nth,
    }[unit_s]
    if is_unfit or days.year or (days.month and not names_one_day(days)):
        raise Unclear(CANNOT_REPEAT)
    parts = {"FREQ": _FREQUENCIES[unit_s], "INTERVAL": str(interval) if interval > 1 else ""}
    if days.weekdays or unit_s == WEEK_S:
        named = days.weekdays or (first.weekday(),)
        parts["BYDAY"] = ",".join(f"{days.nth or ''}{DAY_CODES[day]}" for day in named)
        parts["BYMONTH"] = str(first.month) if unit_s == YEAR_S else ""
    elif unit_s == MONTH_S:
        parts |= _days_of_the_month(days.monthdays or (first.day,))
    return ";".join(f"{name}={value}" for name, value in parts.items() if value)


def _frequency(days: Days, every: Length | None, alternate: bool) -> tuple[int, int]:
    """The unit of repetition in seconds, and the number of units between two occurrences."""
    interval = 2 if alternate else 1
    if every and not (every.seconds == DAY_S and days.weekdays):  # "daily, Monday to Friday"
        unit_s = next(size for size in _FREQUENCIES if _counts_in(every, size))
        return unit_s, round(every.seconds / unit_s)
    if days.month:
        return YEAR_S, interval
    if days.monthdays or days.nth:
        return MONTH_S, interval
    return WEEK_S if days.weekdays else DAY_S, interval


def _counts_in(length: Length, unit_s: int) -> bool:
    """Whether the duration can be expressed as a whole number of this unit."""
    return length.seconds % unit_s == 0 and (unit_s <= length.unit_s or unit_s == DAY_S)


def _days_of_the_month(days: tuple[int, ...]) -> dict[str, str]:
    """The rule parts for days of the month. The 31st falls on a shorter month's last day."""
    if len(days) == 1 and days[0] > SHORTEST_MONTH:
        return {
            "BYMONTHDAY": ",".join(map(str, range(SHORTEST_MONTH, days[0] + 1))),
            "BYSETPOS": "-1",
        }
    return {"BYMONTHDAY": ",".join(map(str, days))}
