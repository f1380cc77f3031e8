"""Limits that several tools share."""

from services.tools.state import State
from services.tools.tool import Refused

MOST_TRIGGERS = 100
MOST_READ_OUT = 6  # rows in one spoken list


def ensure_room(state: State, count: int = 1) -> None:
    """Raises `Refused` if `count` more triggers would exceed the limit."""
    if len(state.triggers) + count > MOST_TRIGGERS:
        raise Refused(f"I can keep {MOST_TRIGGERS} timers and watches at most. Cancel some first.")
