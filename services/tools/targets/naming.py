"""What items are called aloud, and how to ask which of them is meant."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from schemas.jobs import Job
from schemas.triggers import Alert, Timer, Trigger
from services.text.phrasing import listed
from services.text.times.clocks import DAYPARTS
from services.tools.state import State
from services.tools.targets.filters import Item
from services.tools.targets.target import Targeted
from services.tools.timers import wording
from services.tools.tool import Ask
from services.tools.watches import conditions

T = TypeVar("T", bound=Targeted)

MAX_SPOKEN_CHOICES = 4


def name(item: Item) -> str:
    if isinstance(item, Job):
        return f"the {item.action.kind}"
    return wording.name(item.rule) if isinstance(item.rule, Timer) else conditions.name(item.rule)


def status(item: Item, now: datetime) -> str:
    if isinstance(item, Trigger) and isinstance(item.rule, Timer):
        return wording.status(item, item.rule, now)
    return "has gone off" if isinstance(item, Alert) else "is running"


def ask_which(arguments: T, items: Sequence[Item], state: State) -> Ask:
    """The question that asks the user to choose among the items."""
    names = [name(item) for item in items]
    if len(set(names)) < len(names):
        names = [f"{name(item)} that {status(item, state.now)}" for item in items]
    options = [
        (f"{said} {_other_names(item, state.now)}".strip(), only(arguments, [item]))
        for said, item in zip(names, items, strict=True)
    ]
    if len(items) > MAX_SPOKEN_CHOICES:
        return Ask(f"There are {len(items)} of them. Which one do you mean?", options=options)
    return Ask(f"Which one: {listed(names, 'or')}?", options=options)


def _other_names(item: Item, now: datetime) -> str:
    """Other words that the user may pick the item by, as in "the 20 minute one"."""
    if not (isinstance(item, Trigger) and isinstance(rule := item.rule, Timer)):
        return ""
    hour = rule.schedule.start.hour if rule.schedule else math.nan
    parts = (name for name, part in DAYPARTS.items() if part.first <= hour < part.last)
    return " ".join([wording.when(rule, now), *parts])


def only(arguments: T, items: Sequence[Item]) -> T:
    """The same arguments, restricted to these items by id."""
    return arguments.model_copy(update={"ids": tuple(item.id for item in items)})
