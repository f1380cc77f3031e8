"""Groups of digits that are no amount: dates and phone numbers."""

import re

from services.text.times.days import MONTHS, WEEKDAYS
from services.tts.measures import is_usual_fraction
from services.tts.spelling import in_words

_MONTH, _DAY, _YEAR = r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])", r"(?:1[6-9]|20)\d\d"
_START, _END = r"(?<![\w/.])", r"(?![\w/]|\.\d)"
_YEAR_FIRST = re.compile(rf"{_START}({_YEAR})([-/.])({_MONTH})\2({_DAY}){_END}")
_YEAR_LAST = re.compile(rf"{_START}({_DAY})([-/.])({_DAY})\2({_YEAR}|(?<=/)\d\d){_END}")
_RANGE = re.compile(r"(?<=/\d{4})[-\N{EN DASH}](?=\d)")
_NO_YEAR = re.compile(rf"({_DAY})/({_DAY})")
_BEFORE_A_DATE = re.compile(rf"\b(?i:on|until|due|since|{'|'.join(WEEKDAYS)}),? $")

_GROUPS = re.compile(r"(?<![\w.,:/$€£₹¥])\+?\d+(?:(?:[ .-]|\)[ -]?|\(| \()\d+)*(?![\w%/]|[,:]\d)")
_PHONE = re.compile(
    r"(?:\+[1-9]|0\d)(?:\D*\d){7,}"  # with a country's code, or a trunk prefix
    r"|(?:\d{1,3}-){1,2}\d{3}-\d{4}|\d{3}-(?!\d\d00)\d{4}"
    r"|(?:1\D+)?\d{3}\D+\d{3}\D+\d{4}"
)
_LOOSE_PHONE = re.compile(r"\d(?:[ -]?\d){6,}")
_ABOUT_PHONES = re.compile(r"\b(?:call|dial|ring|text|(?:tele)?phone|tel|mobile|fax)\b", re.I)
_SHORT_CODES = ("000", "101", "111", "112", "119", "211", "311", "411", "911", "988", "999")
_BEFORE_A_CODE = re.compile(r"\b(?:call|dial+|ring|text|phone)(?:ing|ed)? $", re.IGNORECASE)

# The end of one token and the start of the next, when they may be groups of one phone number.
PHONE_BONDS = [
    (r"^[+0]\d[\d ()-]*", r"\d[\d)-]*(?![\w:/%])"),
    (r"(?<![\d.,:/$€£₹¥])(?:\d{3}\)?|\d{5})", r"\d{3}"),
]


def read_dates(text: str, before: str) -> str:
    """Leaves "March 14, 2027", which is then read as if it had been written so."""
    if (date := _NO_YEAR.fullmatch(text)) and _BEFORE_A_DATE.search(before):
        first, second = int(date[1]), int(date[2])
        return text if is_usual_fraction(first, second) else _day(first, second) or text
    text = _RANGE.sub(" to ", text)
    text = _YEAR_FIRST.sub(lambda m: f"{MONTHS[int(m[3]) - 1]} {m[4]}, {m[1]}", text)
    return _YEAR_LAST.sub(_date, text)


def _date(match: re.Match[str]) -> str:
    if not (day := _day(int(match[1]), int(match[3]))):
        return match[0]
    year = match[4]
    return f"{day}, {f'oh {year[1]}' if year.startswith('0') else year}"


def _day(first: int, second: int) -> str | None:
    """Countries differ on "3/4", so its numbers are said in their order and no month is named."""
    month, day = sorted((first, second))
    if month > len(MONTHS):
        return None
    if month < day <= len(MONTHS):
        return f"{in_words(first)}, {in_words(second)}"
    return f"{MONTHS[month - 1]} {day}"


def read_phone_numbers(text: str, before: str) -> str:
    def read(match: re.Match[str]) -> str:
        number = match[0]
        if not (
            _PHONE.fullmatch(number)
            or (_LOOSE_PHONE.fullmatch(number) and _ABOUT_PHONES.search(before))
            or (number in _SHORT_CODES and _BEFORE_A_CODE.search(before))
        ):
            return number
        groups = ", ".join(" ".join(group) for group in re.findall(r"\d+", number))
        return f"plus {groups}" if number.startswith("+") else groups

    return _GROUPS.sub(read, text)
