"""Changes a timer that is set: pause, resume, restart, lengthen, shorten, move or rename it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from schemas.base import LONGEST_TEXT
from schemas.triggers import Alert, Timer, Trigger
from services.text.phrasing import sentence
from services.text.times import Unclear, amended, later, read_duration
from services.tools import targets
from services.tools.state import State
from services.tools.targets import Target, Targeted
from services.tools.timers import wording
from services.tools.timers.alerts import ring_again
from services.tools.timers.setting import TimerSet, result_of, row_for, with_time
from services.tools.tool import Ask, Outcome, Refused

Action = Literal["pause", "resume", "restart", "add", "subtract", "move", "rename"]


class ChangeTimer(Targeted):
    """Change a timer, alarm or reminder that is already set."""

    action: Action
    when: str = Field(
        default="",
        max_length=LONGEST_TEXT,
        description="Copied from the user: the time to add or subtract, or to move it to.",
    )
    name: str = Field(default="", max_length=LONGEST_TEXT, description="To rename it to.")


def run(change: ChangeTimer, state: State) -> Outcome[TimerSet]:
    found = candidates(change, state)
    if not found.items:
        raise Refused("I found nothing like that to change.")
    if len(found.items) > 1:
        raise targets.ask_which(change, found.items, state)
    (item,) = found.items
    if not (found.is_exact or state.confirmed):
        question = f"I found nothing quite like that. Do you mean {targets.name(item)}?"
        raise Ask(question, options=[("", targets.only(change, [item]))])
    if change.action in ("add", "subtract", "move") and not change.when:
        raise Ask("To when?" if change.action == "move" else "By how long?", field="when")
    if isinstance(item, Alert):
        return ring_again(item, change.when or wording.when(item.rule, None), state)
    assert isinstance(item, Trigger) and isinstance(item.rule, Timer)
    row = _CHANGES[change.action](item, item.rule, change, state.now)
    rule = row.rule
    assert isinstance(rule, Timer)
    name = wording.name(item.rule)
    if item.rule.repeating and not rule.repeating and not state.confirmed:
        once = wording.when(rule, state.now)
        question = sentence(f"{name} repeats. Should it ring only {once}?")
        raise Ask(question, options=[("", targets.only(change, [item]))])
    row = row.model_copy(update={"description": wording.describe(rule)})
    doing = _DOINGS[change.action].format(
        name=name, by=change.when, when=wording.when(rule, state.now)
    )
    return Outcome(_confirmation(change.action, row, rule, state.now), result_of(row), doing, [row])


def _confirmation(action: Action, row: Trigger, rule: Timer, now: datetime) -> str:
    if action in ("move", "restart"):
        return f"Okay, I'll {wording.describe(rule, now)}{' instead' * (action == 'move')}."
    # A timer with no name goes by its time, which has just changed.
    is_nameless = action in ("add", "subtract") and not rule.about
    subject = f"your {rule.type}" if is_nameless else wording.name(rule)
    return f"Okay, {subject} {wording.status(row, rule, now)}."


def candidates(change: ChangeTimer, state: State) -> targets.Match:
    """Of the timers that the change could apply to."""
    rows = [row for row in state.triggers if isinstance(row.rule, Timer)]
    fitting = {
        "pause": [row for row in rows if row.due],
        "resume": [row for row in rows if not row.due],
    }.get(change.action) or rows
    if change.action in ("add", "move", "restart"):
        alerts = [alert for alert in state.alerts if alert in state.focus or alert.id in change.ids]
        if (rung := targets.chosen(change, alerts, state)).items and rung.is_exact:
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
        moved = schedule.model_copy(update={"start": start})
        shifted = row_for(rule.model_copy(update={"schedule": moved}), row.id, now)
        if not shifted.due:
            raise Refused(too_much)
        return shifted
    if (left_s := _left_s(row, now) + by_s) <= 0:
        raise Refused(too_much)
    longer = rule.model_copy(update={"seconds": max((rule.seconds or 0) + by_s, left_s)})
    timing = {"due": later(now, left_s)} if row.due else {"left_s": left_s}
    return row.model_copy(update={"rule": longer, **timing})


def _move(row: Trigger, rule: Timer, change: ChangeTimer, now: datetime) -> Trigger:
    when = amended(wording.when(rule, None), change.when)
    return row_for(with_time(rule, when, now), row.id, now)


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
    "add": _shift,
    "subtract": _shift,
    "move": _move,
    "rename": _rename,
}
_DOINGS: dict[Action, str] = {
    "pause": "pause {name}",
    "resume": "resume {name}",
    "restart": "restart {name}",
    "add": "add {by} to {name}",
    "subtract": "take {by} off {name}",
    "move": "change {name} to ring {when}",
    "rename": "rename {name}",
}
