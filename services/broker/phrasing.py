"""How the broker puts times, durations and lists into words."""

from collections.abc import Sequence
from datetime import time

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


class Refused(Exception):
    """Why something cannot be done, in words to be spoken."""


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:g} {noun if count == 1 else plural or f'{noun}s'}"


def listed(items: Sequence[str]) -> str:
    if len(items) <= 2:
        return " and ".join(items)
    return f"{', '.join(items[:-1])}, and {items[-1]}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return counted(round(seconds, 1), "second")
    parts, left = [], round(seconds)
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count:
            parts.append(counted(count, unit))
    return listed(parts)


def roughly(seconds: float) -> str:
    """Past a few minutes, nobody wants the seconds."""
    return duration(round(seconds) if seconds < 300 else 60 * round(seconds / 60))


def clock(at: time) -> str:
    return f"{(at.hour - 1) % 12 + 1}:{at.minute:02} {'AM' if at.hour < 12 else 'PM'}"


def sentence(text: str) -> str:
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")
