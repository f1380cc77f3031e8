"""Finds mentions of days and dates, such as "next week" or "on Tuesday"."""

import calendar
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from services.text.numerals import DIGIT, ORDINAL, TEENS, ordinal
from services.text.patterns import pattern

WEEKDAYS = list(calendar.day_name)  # in English, as nothing sets a locale
MONTHS = list(calendar.month_name)[1:]
WORKING_WEEK, WEEKEND = (0, 1, 2, 3, 4), (5, 6)
LAST = -1

Unit = Literal["days", "weeks", "months", "years"]


@dataclass(frozen=True)
class Days:
    """Constraints on a date. `&` combines those of several mentions."""

    weekdays: tuple[int, ...] = ()  # Monday is 0
    nth: int | None = None  # of those weekdays in a month
    monthdays: tuple[int, ...] = ()
    month: int | None = None
    year: int | None = None
    ahead: tuple[int, Unit] | None = None  # "next week" is (1, "weeks")
    repeats: bool = False  # "Mondays"
    may_be_today: bool = False  # "this Monday"
    error: str = ""  # why no date can be chosen, as a question to the user

    @property
    def is_a_list(self) -> bool:
        return len(self.monthdays or self.weekdays) > 1

    @property
    def is_one_weekday(self) -> bool:
        return len(self.weekdays) == 1 and self == Days(weekdays=self.weekdays)

    def window(self, today: date) -> tuple[date, date]:
        """The first and last date that `ahead` and `year` allow."""
        if self.year:
            return date(self.year, 1, 1), date(self.year, 12, 31)
        if not self.ahead:
            return today, date.max
        count, unit = self.ahead
        first = {
            "days": today,
            "weeks": today - timedelta(today.weekday()),
            "months": today.replace(day=1),
            "years": today.replace(month=1, day=1),
        }[unit]
        step = {
            "days": relativedelta(days=1),
            "weeks": relativedelta(weeks=1),
            "months": relativedelta(months=1),
            "years": relativedelta(years=1),
        }[unit]
        return first + step * count, first + step * (count + 1) - timedelta(1)

    def __and__(self, other: "Days") -> "Days":
        mine, theirs = vars(self), vars(other)
        if any(value and theirs[name] and value != theirs[name] for name, value in mine.items()):
            return replace(self, error="I can set one day at a time. Which day do you mean?")
        return Days(**{name: value or theirs[name] for name, value in mine.items()})


_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:tues?|thurs?|fri|weds)\b)"
_MONTH = rf"(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\b"
_DAY_OF_MONTH = (
    rf"(?:{ORDINAL}|(?:\d\d?|(?:twenty|thirty)(?: {DIGIT})?|{TEENS}|{DIGIT})\b"
    r"(?![:.]\d| ?[ap]\.? ?m\b| o'? ?clock))"
)
_YEAR = r"(?:,? (?P<year>20\d\d)\b(?! ?h))?"
_AND = r"(?:,? and |, | & |/| )"
_HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas(?: day)?": (12, 25),
    "new year'?s eve": (12, 31),
    "new year'?s(?: day)?": (1, 1),
    "valentine'?s(?: day)?": (2, 14),
    "halloween": (10, 31),
}
_UNITS: dict[str, Unit] = {"week": "weeks", "month": "months", "year": "years"}


def _month(said: str) -> int:
    return 1 + [name[:3] for name in MONTHS].index(said[:3].title())


def _weekdays(said: str) -> list[int]:
    names = [name[:3] for name in WEEKDAYS]
    return [names.index(day[:3].title()) for day in re.findall(_WEEKDAY, said, re.I)]


def _date(found: re.Match[str]) -> Days:
    month = int(found["month"]) if found["month"].isdigit() else _month(found["month"])
    return Days(
        monthdays=(ordinal(found["day"]),), month=month, year=int(found["year"] or 0) or None
    )


def _numeric_date(found: re.Match[str]) -> Days:
    first, second = int(found[1]), int(found[2])
    year = 2000 + int(found[3]) % 100 if found[3] else None
    if first != second and max(first, second) <= 12:
        return Days(error=f"I can't tell the day from the month in {found[0]}. Which date is it?")
    return Days(monthdays=(max(first, second),), month=min(first, second), year=year)


def _nth_weekday(found: re.Match[str]) -> Days:
    nth = LAST if found["nth"].lower() == "last" else ordinal(found["nth"])
    return Days(weekdays=tuple(_weekdays(found[0])), nth=nth)


def _weekday_range(found: re.Match[str]) -> Days:
    first, last = _weekdays(found[0])
    days = ((first + step) % 7 for step in range((last - first) % 7 + 1))
    return Days(weekdays=tuple(sorted(days)), repeats=True)


def _named_weekdays(found: re.Match[str]) -> Days:
    said = found["days"].lower()
    days = set(_weekdays(said) or (WEEKEND if "end" in said else WORKING_WEEK))
    which = (found["which"] or "").lower()
    return Days(
        weekdays=tuple(sorted(days)),
        ahead=(1, "weeks") if which == "next" else None,
        may_be_today=which == "this",
        repeats=said.endswith(("days", "ends")),
    )


def _relative(found: re.Match[str]) -> Days:
    count = {"this": 0, "next": 1}.get((found["which"] or "").lower(), 2)
    return Days(ahead=(count, _UNITS[(found["unit"] or found["far"]).lower()]))


def _always(days: Days) -> Callable[[re.Match[str]], Days]:
    return lambda _: days


# A longer form comes before any that is part of it.
_FORMS: list[tuple[str, Callable[[re.Match[str]], Days]]] = [
    (r"(?P<year>20\d\d) (?P<month>0\d|1[012]) (?P<day>[0-3]\d)", _date),
    (r"(?<!/)(\d\d?)/(\d\d?)(?:/(\d\d|\d{4}))?"
     r"(?! ?(?:of )?(?:an? )?(?:sec|min|h|day|cup))", _numeric_date),
    (rf"(?:the )?(?P<day>{ORDINAL})(?: day)? (?:of )?(?P<month>{_MONTH}){_YEAR}", _date),
    (rf"(?:this |next )?(?P<month>{_MONTH})\.? (?:the )?(?P<day>{_DAY_OF_MONTH}){_YEAR}", _date),
    (rf"(?<!at )(?<!:)(?:the )?(?P<day>{_DAY_OF_MONTH}) (?:of )?(?P<month>{_MONTH}){_YEAR}", _date),
    (rf"(?:the )?(?P<nth>first|second|third|fourth|last|1st|2nd|3rd|4th) {_WEEKDAY}"
     r"(?: (?:of|in) the month|(?= (?:of|in) ))", _nth_weekday),
    (rf"(?:the )?{_WEEKDAY} after next",
     lambda found: Days(weekdays=tuple(_weekdays(found[0])), ahead=(2, "weeks"))),
    (r"a week (?:today|(?P<tomorrow>tomorrow))",
     lambda found: Days(ahead=(8 if found["tomorrow"] else 7, "days"))),
    (rf"{_WEEKDAY} (?:to|through|thru) {_WEEKDAY}", _weekday_range),
    (rf"(?:the )?(?:(?P<which>this coming|coming|this|next) )?"
     rf"(?P<days>{_WEEKDAY}(?:{_AND}{_WEEKDAY})*|week ?ends?|(?:week|work|working) ?days?)",
     _named_weekdays),
    (r"(?:the )?day after tom+or+ow", _always(Days(ahead=(2, "days")))),
    (r"(?:first thing )?(?:tom+or+ow|tmrw)", _always(Days(ahead=(1, "days")))),
    (r"(?:later )?(?:today|this(?= (?:morning|afternoon|evening)))",
     _always(Days(ahead=(0, "days")))),
    (rf"yesterday|last (?:night|week|month|year|{_WEEKDAY})",
     _always(Days(error="That's in the past. Which day do you mean?"))),
    (r"(?:the )?(?:last day|end) of(?: the month|(?= (?:every|each|this|next) month))",
     _always(Days(monthdays=(LAST,)))),
    (r"(?P<which>this|next) (?P<unit>week|month|year)|the (?P<far>week|month|year) after next",
     _relative),
    (rf"(?:the |(?<=on )|(?<=every )){ORDINAL}(?:{_AND}(?:the )?{ORDINAL})*(?: day)?"
     r"(?: of the month)?"
     r"(?=$|[,.?!]| (?:at|to|of (?:every|each|this|next)|in the|that|about|please|remind|every|"
     r"instead|(?:this|next) month)\b)",
     lambda found: Days(monthdays=tuple(map(ordinal, re.findall(ORDINAL, found[0], re.I))))),
    (rf"(?:(?<=in )|(?<=of )|next )(?P<month>{_MONTH}){_YEAR}",
     lambda found: Days(month=_month(found["month"]), year=int(found["year"] or 0) or None)),
    (r"(?<=in )20\d\d(?! ?[a-z])", lambda found: Days(year=int(found[0]))),
    *(
        (rf"(?<=on ){name}", _always(Days(monthdays=(day,), month=month)))
        for name, (month, day) in _HOLIDAYS.items()
    ),
]  # fmt: skip
_COMPILED = [(pattern(rf"\b(?:{form})\b(?!')"), read) for form, read in _FORMS]


def find_days(text: str) -> Iterator[tuple[int, int, Days]]:
    """Yields spans that may overlap. Where they do, the one yielded first takes priority."""
    for form, read in _COMPILED:
        for found in form.finditer(text):
            yield *found.span(), read(found)
