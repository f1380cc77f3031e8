"""Number words: patterns that match them, their values, and rewriting them as digits."""

import re

from text_to_num import alpha2digit, text2num  # type: ignore[import-untyped]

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
ORDINAL_WORDS = _ORDINALS.split("|")
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty |thirty )?(?:{_ORDINALS})|thirtieth)\b"

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
# The library would wrongly convert these: "per second", "the last one", "2.5 million".
_NOT_SPELT_OUT = re.compile(
    r"(\b(?:first|second|third|\w+th)s?\b|"
    r"\b(?:the|this|that|which|each|last|first|no|any|new|other|another) one\b(?! hundred)|"
    rf"\bone of\b|\d ?(?:{'|'.join(SCALES)}))",
    re.IGNORECASE,
)


def in_digits(text: str) -> str:
    """Writes "two and a half million" as "2.5 million"."""
    parts = _NOT_SPELT_OUT.split(text)
    parts[::2] = [all_in_digits(part) for part in parts[::2]]
    text = re.sub(r"(?<=\d) and a half\b", ".5", "".join(parts))
    text = re.sub(r"\bhalf a (?=1000)", "0.5 ", text)
    for name, power in SCALES.items():
        text = re.sub(rf"(\d\.\d+) {10**power}\b(?![.,]\d)", rf"\1 {name}", text)
    return text


def all_in_digits(text: str) -> str:
    """Like `in_digits`, but also converts ordinals and every "one": "the 2nd 1"."""
    return str(alpha2digit(text, "en", threshold=0))


def number(said: str) -> float:
    """The value of a match of `NUMBER`. A comma before one or two digits is a decimal point."""
    if said[-1].isdigit():
        return float(re.sub(r",(?=\d{3})", "", said).replace(",", "."))
    whole, _, decimals = re.sub(r"^(?:a|oh?) ", "", said.lower()).partition("point")
    digits = "".join(str(text2num(word, "en")) for word in decimals.split())
    return float(f"{text2num(whole, 'en') if whole else 0}.{digits}")


def ordinal(said: str) -> int:
    """The value of an ordinal, or of a plain number used as one, as in "March five"."""
    *tens, last = said.lower().split()
    if last in ORDINAL_WORDS:
        return ORDINAL_WORDS.index(last) + 1 + sum(int(number(word)) for word in tens)
    return 30 if last == "thirtieth" else int(number(re.sub(r"(?<=\d)\D+$", "", said)))
