"""Formats times and schedules in the words that a person would use."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from schemas.schedule import Schedule
from services.text.phrasing import counted, listed
from services.text.times.days import LAST, MONTHS, WEEKDAYS, WEEKEND, WORKING_WEEK
from services.text.times.durations import DAY_S, HOUR_S, MINUTE_S
from services.text.times.schedules import next_due, rule_parts
from services.text.times.zones import say_zone

DAY_CODES = [name[:2].upper() for name in WEEKDAYS]

_UNITS = {"day": DAY_S, "hour": HOUR_S, "minute": MINUTE_S, "second": 1}
_FREQUENCIES = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_DAYS_APART = {"DAILY": 1, "WEEKLY": 7, "MONTHLY": 35, "YEARLY": 366}
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", LAST: "last"}


def say_duration(seconds: float) -> str:
    if seconds < MINUTE_S:
        return counted(round(seconds, 1), "second")
    parts, left = [], round(seconds)
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count:
            parts.append(counted(count, unit))
    return listed(parts)


def say_roughly(seconds: float) -> str:
    """Like `say_duration`, but rounded to whole minutes from five minutes up."""
    return say_duration(round(seconds) if seconds < 300 else MINUTE_S * round(seconds / MINUTE_S))


def say_interval(seconds: float) -> str:
    said = say_duration(seconds)
    return f"every {said.removeprefix('1 ') if seconds in _UNITS.values() else said}"


def say_clock(at: time) -> str:
    return f"{(at.hour - 1) % 12 + 1}:{at.minute:02} {'AM' if at.hour < 12 else 'PM'}"


def say_day(day: date, today: date | None) -> str:
    """Names a day relative to `today`. Without `today`, gives the full date."""
    ahead = (day - today).days if today else None
    if ahead in (-1, 0, 1):
        return ("today", "tomorrow", "yesterday")[ahead or 0]
    if ahead and 0 < ahead < 7:
        return f"on {WEEKDAYS[day.weekday()]}"
    year = "" if today and day.year == today.year else f", {day.year}"
    return f"on {WEEKDAYS[day.weekday()]}, {MONTHS[day.month - 1]} {_nth(day.day)}{year}"


def say_moment(moment: datetime, now: datetime) -> str:
    local = moment.astimezone(now.tzinfo)
    return _say_day_and_time(local, now.date())


def say_schedule(schedule: Schedule, now: datetime | None) -> str:
    zone = f" {say_zone(schedule.zone)}" if schedule.zone else ""
    due = now and next_due(schedule, now)
    # The time that the clocks will show, which differs from `start` if they skip it.
    wall_time = due.replace(tzinfo=None) if due else schedule.start
    today = now and now.astimezone(ZoneInfo(schedule.zone) if schedule.zone else now.tzinfo).date()
    if schedule.recurrence:
        return _say_repeats(schedule, zone, wall_time, today)
    said = _say_day_and_time(wall_time, today) + zone
    if now and due and due.utcoffset() != due.astimezone(now.tzinfo).utcoffset():
        return f"{said}, which is {say_moment(due, now)} here"
    return said


def _say_day_and_time(wall_time: datetime, today: date | None) -> str:
    if wall_time.time() != time():
        return f"{say_day(wall_time.date(), today)} at {say_clock(wall_time.time())}"
    eve = say_day(
        wall_time.date() - timedelta(1), today
    )  # people count midnight to the day it ends
    return f"{'tonight' if eve == 'today' else eve} at midnight"


def _say_repeats(schedule: Schedule, zone: str, first: datetime, today: date | None) -> str:
    parts, start = rule_parts(schedule), schedule.start
    interval = int(parts.get("INTERVAL", 1))
    until = datetime.fromisoformat(parts["UNTIL"]) if "UNTIL" in parts else None
    if parts["FREQ"] == "SECONDLY":
        said = f"{say_interval(interval)} from {say_clock(first.time())}{zone}"
        said += "" if first.date() == today else f" {say_day(first.date(), today)}"
        if until and until.date() == first.date():
            return f"{said} until {say_clock(until.time())}"
    else:
        said = f"{_say_days(parts, interval, start)} at {say_clock(start.time())}{zone}"
        # The start is mentioned only if the rule does not imply it.
        if today and (interval > 1 or (start.date() - today).days > _DAYS_APART[parts["FREQ"]]):
            said += f", starting {say_day(first.date(), today)}"
    return f"{said}, until {say_day(until.date(), today).removeprefix('on ')}" if until else said


def _say_days(parts: dict[str, str], interval: int, start: datetime) -> str:
    unit = _FREQUENCIES[parts["FREQ"]]
    every = {1: f"every {unit}", 2: f"every other {unit}"}.get(
        interval, f"every {interval} {unit}s"
    )
    codes = parts["BYDAY"].split(",") if "BYDAY" in parts else []
    weekdays = tuple(DAY_CODES.index(code[-2:]) for code in codes)
    names = listed([WEEKDAYS[day] for day in weekdays])
    if unit == "year" and not codes:
        return f"{every} on {MONTHS[start.month - 1]} {_nth(start.day)}"
    if codes and unit != "week":
        of = f"every {MONTHS[start.month - 1]}" if unit == "year" else every
        return f"on the {_ORDINALS[int(codes[0][:-2])]} {names} of {of}"
    if unit == "month":
        days = [int(day) for day in parts["BYMONTHDAY"].split(",")]
        named = map(_nth, days[-1:] if "BYSETPOS" in parts else days)
        return f"on the {listed(list(named))} of {every}"
    if not codes:
        return every
    names = {WORKING_WEEK: "weekday", WEEKEND: "Saturday and Sunday"}.get(weekdays, names)
    return f"every {names}" if interval == 1 else f"{every} on {names}"


def _nth(day: int) -> str:
    if day == LAST:
        return "last day"
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
