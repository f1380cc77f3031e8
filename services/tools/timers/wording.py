"""The spoken descriptions and announcements of timers, alarms and reminders."""

from datetime import datetime

from schemas.triggers import Timer, Trigger
from services.text.patterns import pattern
from services.text.phrasing import sentence
from services.text.pronouns import to_user
from services.text.times import (
    say_clock,
    say_duration,
    say_interval,
    say_moment,
    say_roughly,
    say_schedule,
)

LATE_S = 60.0  # an announcement that is later than this says how late it is
COUNTED_DOWN_S = 3 * 3600  # a longer wait is reported as a time of day

_LINKED = pattern(r"(?P<link>not to|to|about|that) (?P<rest>.+)")
_HAS_A_REMARK = pattern(r", (?:which|starting|until) ")
_DETERMINER = pattern(r"^(?:the|your|an?) ")


def describe(rule: Timer, now: datetime | None = None) -> str:
    """Words that complete "I'll ...". Without `now`, they stay true on any day."""
    if rule.say:
        what = f'say "{rule.say.rstrip(".")}"'
    elif rule.type == "reminder":
        what = f"remind you {_task(rule)}".strip()
    elif rule.type == "alarm" or rule.about:
        what = f"ring {_title(rule)}"
    else:
        what = "tell you"
    if rule.about and _LINKED.fullmatch(rule.about) and rule.type == "reminder":
        # In "remind you to go at 5", the time would seem to be part of the task.
        time = when(rule, now)
        return f"remind you {time}{',' if _HAS_A_REMARK.search(time) else ''} {_task(rule)}"
    return f"{what} {when(rule, now)}"


def name(rule: Timer) -> str:
    """A spoken name, such as "your pasta timer" or "your reminder to call Ana"."""
    if rule.about:
        return f"your reminder {_task(rule)}" if rule.type == "reminder" else _title(rule)
    if rule.say:
        return f'your {rule.type} that says "{rule.say.rstrip(".")}"'
    if rule.schedule:
        return f"your {say_clock(rule.schedule.start.time())} {rule.type}"
    return f"your {rule.type} for {say_duration(rule.seconds or 0)}"


def status(row: Trigger, rule: Timer, now: datetime) -> str:
    """Words that follow the timer's name, such as "has 5 minutes to go"."""
    if row.due is None:
        return f"is paused, with {say_roughly(row.left_s)} to go" if row.left_s else "is paused"
    if rule.repeating:
        return f"goes off {when(rule, now)}"
    left_s = row.due.timestamp() - now.timestamp()
    if rule.seconds and left_s < COUNTED_DOWN_S:
        return f"has {say_roughly(max(left_s, 1))} to go"
    return f"is due {say_moment(row.due, now)}"


def announcement(rule: Timer, due: datetime, now: datetime) -> str:
    """What is said when the timer goes off, with a note if the announcement is late."""
    late_s = now.timestamp() - due.timestamp()
    if late_s <= LATE_S:
        return message(rule)
    is_blank = rule.schedule and not (rule.say or rule.about)
    what = f"You had {name(rule)}" if is_blank else message(rule)
    return f"{sentence(what)} That was due {say_duration(60 * (late_s // 60))} ago."


def message(rule: Timer) -> str:
    """What is said when the timer goes off on time."""
    if rule.say:
        return rule.say
    if rule.type == "reminder" and rule.about:
        link, _, rest = _task(rule).partition(" ")
        frames = {"to": "Time to {}", "not": "Remember not {}", "about": "A reminder about {}"}
        return sentence(frames.get(link, "Reminder: {}").format(rest))
    if rule.type == "timer" and not rule.schedule:
        return sentence(f"{name(rule)} is up")
    return f"This is {name(rule)}."


def when(rule: Timer, now: datetime | None) -> str:
    if rule.schedule:
        return say_schedule(rule.schedule, now)
    seconds = rule.seconds or 0
    return say_interval(seconds) if rule.repeating else f"in {say_duration(seconds)}"


def _task(rule: Timer) -> str:
    """Completes "remind you ..."."""
    if not rule.about:
        return ""
    if linked := _LINKED.fullmatch(rule.about):
        return f"{linked['link'].lower()} {to_user(linked['rest'])}"
    return f"about {to_user(rule.about)}"


def _title(rule: Timer) -> str:
    if not rule.about:
        return f"your {rule.type}"
    if _LINKED.fullmatch(rule.about):
        return f"your {rule.type} {_task(rule)}"
    return f"your {_DETERMINER.sub('', to_user(rule.about))} {rule.type}"
