"""When a schedule next falls due."""

from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from dateutil import tz
from dateutil.rrule import rrulestr

from schemas.schedule import Schedule


def next_due(schedule: Schedule, after: datetime) -> datetime | None:
    """The next occurrence after `after`, in the schedule's zone or else in that of `after`.

    A time that a daylight saving change skips is delayed by the length of the gap. A time that the
    clocks show twice occurs once.
    """
    zone = ZoneInfo(schedule.zone) if schedule.zone else after.tzinfo
    # A time that the clocks have just skipped may still be due, so use the smaller UTC offset.
    earliest = min(
        later(after.astimezone(zone), -ago.total_seconds()).replace(tzinfo=None) + ago
        for ago in (timedelta(), timedelta(days=1))
    )
    start, parts = schedule.start, rule_parts(schedule)
    if (
        parts.get("FREQ") == "SECONDLY" and start < earliest
    ):  # rrule would step through every repeat
        interval = timedelta(seconds=int(parts["INTERVAL"]))
        start += interval * ((earliest - start) // interval)
    wall_times = rrulestr(schedule.recurrence or "FREQ=DAILY;COUNT=1", dtstart=start).xafter(
        earliest
    )
    moments = (tz.resolve_imaginary(moment.replace(tzinfo=zone)) for moment in wall_times)
    return next((later(it, 0) for it in moments if it.timestamp() > after.timestamp()), None)


def later(moment: datetime, seconds: float) -> datetime:
    """Adds elapsed seconds, and returns a time with a fixed UTC offset.

    Within one zone, Python adds and compares by the wall clock, which is wrong across a daylight
    saving change.
    """
    moved = (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)
    return moved.astimezone(timezone(moved.utcoffset() or timedelta()))


def rule_parts(schedule: Schedule) -> dict[str, str]:
    """The recurrence rule as a dictionary, such as {"FREQ": "DAILY"}."""
    parts = (part.partition("=") for part in (schedule.recurrence or "").split(";") if part)
    return {name: value for name, _, value in parts}
