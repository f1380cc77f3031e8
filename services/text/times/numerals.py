"""Patterns for numbers in digits or in words, and their values."""

import re

from text_to_num import text2num  # type: ignore[import-untyped]

DIGIT = r"(?:one|two|three|four|five|six|seven|eight|nine)\b"
TENS = r"(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)"
TEENS = r"(?:ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen)"
UNDER_100 = rf"(?:{TENS}(?: {DIGIT})?|{TEENS}|{DIGIT}|zero)\b"
NUMBER = (
    r"(?:\d{1,3}(?:,\d{3}){1,2}(?!\d)|\d{0,9}\.\d{1,9}|\d{1,3},\d{1,2}(?!\d)|\d{1,9}|"
    rf"(?:(?:a|{DIGIT}) )?(?:hundred|thousand)(?: (?:and )?{UNDER_100})?|"
    rf"(?:{UNDER_100} )?point(?: {DIGIT}){{1,2}}|{UNDER_100})"
)

_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth|"
    "fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth"
)
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty |thirty )?(?:{_ORDINALS})|thirtieth)\b"


def number(said: str) -> float:
    """A comma before one or two digits is a decimal point."""
    if said[-1].isdigit():
        return float(re.sub(r",(?=\d{3})", "", said).replace(",", "."))
    whole, _, decimals = re.sub(r"^(?:a|oh?) ", "", said.lower()).partition("point")
    digits = "".join(str(text2num(word, "en")) for word in decimals.split())
    return float(f"{text2num(whole, 'en') if whole else 0}.{digits}")


def ordinal(said: str) -> int:
    """Also of a plain number, as in "March five"."""
    *tens, last = said.lower().split()
    if last in (names := _ORDINALS.split("|")):
        return names.index(last) + 1 + sum(int(number(word)) for word in tens)
    return 30 if last == "thirtieth" else int(number(re.sub(r"(?<=\d)\D+$", "", said)))
