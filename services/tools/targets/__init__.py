"""Resolves words such as "the pasta timer" or "it" to timers, alerts, watches and jobs."""

from services.tools.targets.filters import Item, is_timely
from services.tools.targets.matching import TargetMatch, chosen, due_order, fresh_alerts, match
from services.tools.targets.naming import ask_which, name, only, status
from services.tools.targets.target import TIMERS, Target, Targeted

__all__ = [
    "TIMERS",
    "Item",
    "Target",
    "TargetMatch",
    "Targeted",
    "ask_which",
    "chosen",
    "due_order",
    "fresh_alerts",
    "is_timely",
    "match",
    "name",
    "only",
    "status",
]
