"""Puts counts, lists and sentences into words."""

from collections.abc import Sequence


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun in the singular or plural: "1 minute", "2 minutes"."""
    return f"{count:g} {noun if count == 1 else plural or f'{noun}s'}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    """Joins items as a spoken list: "a, b, and c"."""
    if len(items) <= 2:
        return f" {joint} ".join(items)
    return f"{', '.join(items[:-1])}, {joint} {items[-1]}"


def sentence(text: str) -> str:
    """Capitalises the text, and adds a full stop if it has no closing punctuation."""
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")
