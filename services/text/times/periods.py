"""The stretch of time that "tomorrow morning" or "this week" covers."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import takewhile

from services.text.times.clocks import Daypart
from services.text.times.dates import Unclear, dates
from services.text.times.days import Days
from services.text.times.parts import parts_of

_ALL_DAY = Daypart(0, 9, 24)


@dataclass(frozen=True)
class Period:
    """A span of time that excludes `end`, in the zone of the `now` that it was read with."""

    start: datetime
    end: datetime


def read_period(text: str, now: datetime) -> Period:
    """The first matching period that is not over. Raises `Unclear` if the words name none."""
    parts = parts_of(text, "clock")
    if parts.wait and not parts.has_days:  # "in the next two hours"
        return Period(now, now + timedelta(seconds=parts.wait.seconds))
    if parts.clock or parts.wait or parts.every or parts.shift or parts.until or parts.zone:
        raise Unclear("For which day?")
    days, hours = parts.days & (parts.starting or Days()), parts.daypart or _ALL_DAY
    midnights = (datetime.combine(day, time(), now.tzinfo) for day in dates(days, now.date()))
    first = next((it for it in midnights if it + timedelta(hours=hours.last) > now), None)
    if first is None:
        raise Unclear("That's in the past. Which day do you mean?")
    last = first
    if days != Days():
        in_a_row = takewhile(lambda it: (it[1] - first).days == it[0], enumerate(midnights, 1))
        last = max((midnight for _, midnight in in_a_row), default=first)
    return Period(first + timedelta(hours=hours.first), last + timedelta(hours=hours.last))
