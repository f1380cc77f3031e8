"""Times of day, and the parts of a day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from services.text.numerals import DIGIT, TEENS, TENS, UNDER_100, number
from services.text.patterns import pattern

DAY_MINUTES = 24 * 60

_COUNT = rf"(?:\d{{1,2}}|{UNDER_100})"
_MINUTE = rf"\d\d|oh? {DIGIT}|{TENS}(?: {DIGIT})?|{TEENS}|hundred"
_CLOCK = pattern(
    r"(?<![\d.:/$])\b"
    rf"(?:(?:a )?(?P<offset>half|quarter|{_COUNT}) (?:min(?:ute)?s? )?"
    r"(?P<side>past|after|to|till|before|of) |(?P<half>half) )?"
    rf"(?P<hour>(?:12 |twelve )?(?:noon|mid ?day|mid ?night)|{_COUNT})"
    rf"(?:(?P<mark>[:. ]?)(?P<minute>{_MINUTE})(?::00)?)?"
    r"(?P<oclock> ?o'? ?clock)?(?: ?ish)?"
    r"(?: ?(?P<meridiem>[ap])\.? ?m\b(?:\.(?= (?-i:[a-z\d])|,|$))?|\b(?![:/]\d))"
)
_INTRODUCED = pattern(
    r"(?:\b(?:at|by|around|until|till|it's|it is|hits|reaches|strikes)|@) "
    r"(?:about |around |exactly )?$"
)
_NAMING = pattern(r" (?:alarm|reminder)\b")
_MEASURE = pattern(r" ?(?:%|percent|degrees|dollars|euros|pounds|sec|min|hour|hr|day|week|month)")
_UNIT = pattern(r" ?min(?:ute)?s?\b")
_RANGE = pattern(r"\b(?:from|between) (?P<first>[\w:. ]{1,20}?) (?:to|and|until|till) (?=\w)")
_NAMED_MINUTES = {"half": 30, "quarter": 15, "hundred": 0}
_DAYPART = pattern(
    r"\b(?:first thing )?(?:(?:in )?the )?(?:early |late )?"
    r"(?P<part>(?<!good )(?:morning|afternoon|evening|night)|nightly|(?<=at )lunch(?: ?time)?)"
    r"(?P<plural>s)?\b(?!')"
)


@dataclass(frozen=True)
class Clock:
    """A time of day in minutes from midnight, with two readings if it may be AM or PM.

    Midnight counts as the end of its day.
    """

    readings: tuple[int, ...]
    may_be_a_length: bool = field(default=False, compare=False)  # "1:30"

    @property
    def is_open(self) -> bool:
        """Whether the time could be either AM or PM."""
        return len(self.readings) > 1


@dataclass(frozen=True)
class Daypart:
    """A part of the day, in hours from midnight. A night runs past 24 into the next date."""

    first: int
    usual: int
    last: int
    repeats: bool = False  # "mornings"

    def place(self, minutes: int) -> int | None:
        """The time in minutes within this part, past midnight if need be, or None if outside."""
        within = (
            at for at in (minutes, minutes + DAY_MINUTES) if self.first <= at / 60 < self.last
        )
        return next(within, None)


MORNING, NIGHT = Daypart(0, 9, 12), Daypart(18, 20, 30)
DAYPARTS = {
    "morning": MORNING,
    "lunch": Daypart(11, 12, 15),
    "afternoon": Daypart(12, 15, 20),
    "evening": Daypart(16, 18, 25),
    "night": NIGHT,
}


def find_clocks(text: str) -> Iterator[tuple[int, int, Clock]]:
    """Yields the spans that can only be times of day. "Seven thirty" alone may be a duration."""
    place = 0
    while found := _CLOCK.search(text, place):
        place = found.end()
        if _is_a_time(found, text) and (clock := _clock(found)):
            yield *found.span(), clock
        elif found["side"]:  # what follows may be a time by itself
            place = found.start("hour")


def find_clock_ranges(text: str) -> Iterator[tuple[str, int, int, int, Clock]]:
    """Yields both ends of a range such as "from 9 to 5", as (lead, start, body, end, clock)."""
    for found in _RANGE.finditer(text):
        first, last = as_clock(found["first"]), _CLOCK.match(text, found.end())
        if first and last and not _MEASURE.match(text, last.end()) and (end := _clock(last)):
            yield "from", found.start(), *found.span("first"), first
            yield "until", found.end("first"), *last.span(), end


def as_clock(text: str) -> Clock | None:
    """Parses a text that consists of one time of day."""
    found = _CLOCK.fullmatch(text)
    return _clock(found) if found else None


def find_dayparts(text: str) -> Iterator[tuple[int, int, Daypart]]:
    for found in _DAYPART.finditer(text):
        said = found["part"].lower()
        part = next(part for name, part in DAYPARTS.items() if said.startswith(name))
        repeats = bool(found["plural"]) or said == "nightly"
        yield *found.span(), Daypart(part.first, part.usual, part.last, repeats)


def _is_a_time(found: re.Match[str], text: str) -> bool:
    """Whether the form or context of a match shows that it is a time and not another number."""
    introduced = bool(_INTRODUCED.search(text, max(0, found.start() - 20), found.start()))
    side = (found["side"] or "").lower()
    if side == "of" or (side and side != "past" and found["offset"].lower() not in _NAMED_MINUTES):
        # Without a word such as "at", it is a range, as in "from 5 to 10 pm", or a change.
        return introduced and not _MEASURE.match(text, found.end())
    if found["meridiem"] or found["oclock"] or _is_named(found):
        return True
    if found["mark"] == ":":
        return not _UNIT.match(text, found.end())
    if _MEASURE.match(text, found.end()):
        return False
    if side or (found["minute"] and _NAMING.match(text, found.end())):
        return True
    # Digits with no separator are not a time: an oven is set "at 350".
    return introduced and not (found["minute"] and not found["mark"])


def _is_named(found: re.Match[str]) -> bool:
    """Whether the hour is given as noon, midday or midnight."""
    return found["hour"].lower().endswith(("noon", "day", "night"))


def _clock(found: re.Match[str]) -> Clock | None:
    said, meridiem = found["hour"].lower(), (found["meridiem"] or "").lower()
    hour = (24 if said.endswith("night") else 12) if _is_named(found) else int(number(said))
    minute = _minutes(found["minute"] or "0")
    if hour > 24 or minute > 59 or (meridiem == "a" and 12 < hour < 24):
        return None
    if offset := found["offset"] or found["half"]:
        is_before = (found["side"] or "").lower() in ("to", "till", "before", "of")
        if _minutes(offset) > 59:
            return None
        minute += -_minutes(offset) if is_before else _minutes(offset)
    if _is_named(found) or hour > 12 or (said.startswith("0") and not meridiem):
        hours = [hour]
    else:
        hours = {"a": [hour % 12], "p": [hour % 12 + 12], "": [hour % 12, hour % 12 + 12]}[meridiem]
    times = (60 * hour + minute for hour in hours)
    readings = tuple(sorted(at + DAY_MINUTES if at < 0 else at for at in times))
    return Clock(readings, may_be_a_length=found["mark"] == ":" and found[0][-1].isdigit())


def _minutes(said: str) -> int:
    return _NAMED_MINUTES[said.lower()] if said.lower() in _NAMED_MINUTES else int(number(said))
