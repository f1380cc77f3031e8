"""Limits that several tools share."""

from services.tools.state import State
from services.tools.tool import Refused

MAX_TRIGGERS = 100
MAX_READ_OUT = 6  # rows in one spoken list


def ensure_room(state: State, count: int = 1) -> None:
    """Raises `Refused` if `count` more triggers would exceed the limit."""
    if len(state.triggers) + count > MAX_TRIGGERS:
        raise Refused(f"I can keep {MAX_TRIGGERS} timers and watches at most. Cancel some first.")
