"""When a schedule next falls due."""

from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from dateutil import tz
from dateutil.rrule import rrulestr

from schemas.schedule import Schedule


def next_due(schedule: Schedule, after: datetime) -> datetime | None:
    """In the schedule's zone, or else in that of `after`.

    A time that the clocks skip comes as much later, and one that they show twice comes once.
    """
    zone = ZoneInfo(schedule.zone) if schedule.zone else after.tzinfo
    # What the clocks skipped lately may still be to come, so it goes by the smaller offset.
    earliest = min(
        later(after.astimezone(zone), -ago.total_seconds()).replace(tzinfo=None) + ago
        for ago in (timedelta(), timedelta(days=1))
    )
    start, parts = schedule.start, rule_parts(schedule)
    if parts.get("FREQ") == "SECONDLY" and start < earliest:  # rrule would count every beat since
        beat = timedelta(seconds=int(parts["INTERVAL"]))
        start += beat * ((earliest - start) // beat)
    shown = rrulestr(schedule.recurrence or "FREQ=DAILY;COUNT=1", dtstart=start).xafter(earliest)
    moments = (tz.resolve_imaginary(moment.replace(tzinfo=zone)) for moment in shown)
    return next((later(it, 0) for it in moments if it.timestamp() > after.timestamp()), None)


def later(moment: datetime, seconds: float) -> datetime:
    """By real time, with a fixed offset. Python adds and compares by the wall clock in one zone."""
    moved = (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)
    return moved.astimezone(timezone(moved.utcoffset() or timedelta()))


def rule_parts(schedule: Schedule) -> dict[str, str]:
    parts = (part.partition("=") for part in (schedule.recurrence or "").split(";") if part)
    return {name: value for name, _, value in parts}
