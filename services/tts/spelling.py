"""What the rules for reading English have in common."""

import re
from collections.abc import Callable, Iterable

from num2words import num2words

# A pattern, and what is said in its place.
Reading = tuple[str, str | Callable[[re.Match[str]], str]]

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"


def any_of(*tables: Iterable[str]) -> str:
    names = sorted({name for table in tables for name in table}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, names))})"


def in_words(number: str | int, form: str = "cardinal") -> str:
    return str(num2words(int(number), to=form)).replace(",", "").replace(" and ", " ")
