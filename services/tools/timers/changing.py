"""Changes a timer that is set: pause, resume, restart, skip, shift, move or rename it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from schemas.base import MAX_TEXT_LENGTH
from schemas.schedule import Schedule
from schemas.triggers import Alert, Timer, Trigger
from services.text.phrasing import sentence
from services.text.times import (
    Unclear,
    amended,
    later,
    next_due,
    read_duration,
    say_clock,
    say_moment,
)
from services.text.times.schedules import rule_parts
from services.tools import targets
from services.tools.state import State
from services.tools.targets import Target, Targeted
from services.tools.timers import wording
from services.tools.timers.alerts import ring_again
from services.tools.timers.setting import TimerSet, result_of, row_for, with_time
from services.tools.tool import Ask, Outcome, Refused

Action = Literal["pause", "resume", "restart", "skip", "add", "subtract", "move", "rename"]


class ChangeTimer(Targeted):
    """Change a timer, alarm or reminder that is already set."""

    action: Action
    when: str = Field(
        default="",
        max_length=MAX_TEXT_LENGTH,
        description="Copied from the user: the time to add or subtract, or to move it to.",
    )
    name: str = Field(default="", max_length=MAX_TEXT_LENGTH, description="To rename it to.")


def run(change: ChangeTimer, state: State) -> Outcome[TimerSet]:
    item = _single_target(change, state)
    if change.action in ("add", "subtract", "move") and not change.when:
        raise Ask("To when?" if change.action == "move" else "By how long?", field="when")
    if isinstance(item, Alert):
        return ring_again(item, change.when or wording.when(item.rule, None), state)
    assert isinstance(item, Trigger) and isinstance(item.rule, Timer)
    row = _CHANGES[change.action](item, item.rule, change, state.now)
    rule, name = row.rule, wording.name(item.rule)
    assert isinstance(rule, Timer)
    when = wording.when(rule, state.now)
    if item.rule.repeating and not state.confirmed and _may_mean_one_day(change, rule):
        every_time = "from now on" if rule.repeating else "and never again"
        question = sentence(f"{name} repeats. Should it ring {when} {every_time}?")
        raise Ask(question, options=[("", targets.only(change, [item]))])
    row = row.model_copy(update={"description": wording.describe(rule)})
    doing = _DESCRIPTIONS[change.action].format(name=name, by=change.when, when=when)
    return Outcome(_confirmation(change.action, row, rule, state.now), result_of(row), doing, [row])


def _single_target(change: ChangeTimer, state: State) -> targets.Item:
    """The single timer to change. Asks the user if the match is ambiguous or inexact."""
    found = candidates(change, state)
    if not found.items:
        raise Refused("I found nothing like that to change.")
    if len(found.items) > 1:
        raise targets.ask_which(change, found.items, state)
    (item,) = found.items
    if not (found.is_exact or state.confirmed):
        question = f"I found nothing quite like that. Do you mean {targets.name(item)}?"
        raise Ask(question, options=[("", targets.only(change, [item]))])
    return item


def _may_mean_one_day(change: ChangeTimer, changed: Timer) -> bool:
    """Whether a change to a repeating timer may be meant for one occurrence only.

    Examples are "move it to Saturday" and "move tomorrow's alarm to 8".
    """
    is_moved = change.action in ("add", "subtract", "move")
    return is_moved and (not changed.repeating or Target.of(change.which).names_a_day)


def _confirmation(action: Action, row: Trigger, rule: Timer, now: datetime) -> str:
    if action in ("move", "restart"):
        return f"Okay, I'll {wording.describe(rule, now)}{' instead' * (action == 'move')}."
    if action == "skip" and row.due:
        return f"Okay, {wording.name(rule)} will next go off {say_moment(row.due, now)}."
    # A timer with no name is normally called by its time, which has just changed.
    is_nameless = action in ("add", "subtract") and not rule.about
    subject = f"your {rule.type}" if is_nameless else wording.name(rule)
    return f"Okay, {subject} {wording.status(row, rule, now)}."


def candidates(change: ChangeTimer, state: State) -> targets.TargetMatch:
    """The timers or alerts that the change could apply to."""
    rows = [row for row in state.triggers if isinstance(row.rule, Timer)]
    fitting = {
        "pause": [row for row in rows if row.due],
        "resume": [row for row in rows if not row.due],
    }.get(change.action) or rows
    if change.action in ("add", "move", "restart"):
        alerts = [alert for alert in state.alerts if alert in state.focus or alert.id in change.ids]
        if (rung := targets.chosen(change, alerts, state)).is_certain:
            return rung
    found = targets.chosen(change, fitting, state)
    if not found.items and not change.ids and Target.of(change.which).is_pronoun:
        return targets.match(Target.of("the timer"), fitting, state)
    return found


def _pause(row: Trigger, rule: Timer, _: ChangeTimer, now: datetime) -> Trigger:
    if not row.due:
        raise Refused(sentence(f"{wording.name(rule)} is already paused"))
    return row.model_copy(update={"due": None, "left_s": rule.seconds and _left_s(row, now)})


def _resume(row: Trigger, rule: Timer, _: ChangeTimer, now: datetime) -> Trigger:
    if row.due:
        raise Refused(sentence(f"{wording.name(rule)} is already running"))
    if not (due := later(now, row.left_s) if row.left_s else row_for(rule, row.id, now).due):
        raise Refused(f"I can't resume {wording.name(rule)}, as its time has passed.")
    return row.model_copy(update={"due": due, "left_s": None})


def _restart(row: Trigger, rule: Timer, _: ChangeTimer, now: datetime) -> Trigger:
    if rule.schedule:
        raise Refused(f"I can't restart {wording.name(rule)}, as it goes by the clock.")
    return row_for(rule, row.id, now)


def _skip(row: Trigger, rule: Timer, change: ChangeTimer, now: datetime) -> Trigger:
    """Skips the next occurrence. No later one can be skipped, as a schedule has no gaps."""
    name = wording.name(rule)
    if not (
        rule.schedule
        and row.due
        and (due := next_due(rule.schedule, row.due.astimezone(now.tzinfo)))
    ):
        raise Refused(f"I can't skip {name}, as it has no time after that. You can cancel it.")
    as_one_off = row.model_copy(update={"rule": rule.model_copy(update={"repeating": False})})
    if not targets.is_timely(as_one_off, Target.of(change.which), now):
        raise Refused(f"I can't skip any but the next time, which is {say_moment(row.due, now)}.")
    start = datetime.combine(due.date(), rule.schedule.start.time())
    if rule_parts(rule.schedule)["FREQ"] == "SECONDLY":
        start = due.replace(tzinfo=None)
    return _with_start(row, rule, rule.schedule, start, now)


def _with_start(
    row: Trigger, rule: Timer, schedule: Schedule, start: datetime, now: datetime
) -> Trigger:
    """The trigger with its schedule moved to a new start."""
    moved = schedule.model_copy(update={"start": start})
    return row_for(rule.model_copy(update={"schedule": moved}), row.id, now)


def _shift(row: Trigger, rule: Timer, change: ChangeTimer, now: datetime) -> Trigger:
    try:
        by_s = read_duration(change.when) * (1 if change.action == "add" else -1)
    except Unclear as unclear:
        raise Ask(str(unclear), field="when") from None
    too_much = f"I can't take that much off: {wording.name(rule)} {wording.status(row, rule, now)}."
    if schedule := rule.schedule:
        start = schedule.start + timedelta(seconds=by_s)
        if rule.repeating and start.date() != schedule.start.date():
            raise Refused(
                "I can't shift what repeats to another day. Tell me the new time instead."
            )
        shifted = _with_start(row, rule, schedule, start, now)
        if not shifted.due:
            raise Refused(too_much)
        return shifted
    if (left_s := _left_s(row, now) + by_s) <= 0:
        raise Refused(too_much)
    longer = rule.model_copy(update={"seconds": max((rule.seconds or 0) + by_s, left_s)})
    timing = {"due": later(now, left_s)} if row.due else {"left_s": left_s}
    return row.model_copy(update={"rule": longer, **timing})


def _move(row: Trigger, rule: Timer, change: ChangeTimer, now: datetime) -> Trigger:
    try:
        moved = with_time(rule, amended(wording.when(rule, None), change.when), now)
    except Ask:
        # At 2 PM, "make it 9 AM" of today's reminder can only mean tomorrow.
        if rule.repeating or not rule.schedule:
            raise
        moved = with_time(rule, amended(say_clock(rule.schedule.start.time()), change.when), now)
    return row_for(moved, row.id, now)


def _rename(row: Trigger, rule: Timer, change: ChangeTimer, _: datetime) -> Trigger:
    if not change.name.strip():
        raise Refused("I can't rename it without a name.")
    return row.model_copy(update={"rule": rule.model_copy(update={"about": change.name.strip()})})


def _left_s(row: Trigger, now: datetime) -> float:
    return max(row.due.timestamp() - now.timestamp(), 0.001) if row.due else row.left_s or 0


_CHANGES: dict[Action, Callable[[Trigger, Timer, ChangeTimer, datetime], Trigger]] = {
    "pause": _pause,
    "resume": _resume,
    "restart": _restart,
    "skip": _skip,
    "add": _shift,
    "subtract": _shift,
    "move": _move,
    "rename": _rename,
}
_DESCRIPTIONS: dict[Action, str] = {
    "pause": "pause {name}",
    "resume": "resume {name}",
    "restart": "restart {name}",
    "skip": "skip {name} once",
    "add": "add {by} to {name}",
    "subtract": "take {by} off {name}",
    "move": "change {name} to ring {when}",
    "rename": "rename {name}",
}
