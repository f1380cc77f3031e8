"""Finds durations, and words for how often something repeats."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from services.text.numerals import NUMBER, UNDER_100, number
from services.text.patterns import pattern

MINUTE_S, HOUR_S, DAY_S, WEEK_S = 60, 3600, 86_400, 604_800
MONTH_S, YEAR_S = 30 * DAY_S, 360 * DAY_S  # nominal; due dates use the real calendar

_UNITS_S = {"mo": MONTH_S, "y": YEAR_S, "f": 2 * WEEK_S, "w": WEEK_S, "d": DAY_S, "h": HOUR_S}
_UNITS_S |= {"m": MINUTE_S, "s": 1}
_VAGUE = {"couple": 2, "few": 3, "dozen": 12, "other": 2}
_FRACTIONS = {"quarters|3/4|¾": 3 / 4, "quarter|1/4|¼": 1 / 4, "third": 1 / 3, "": 1 / 2}

_FRACTION = r"(?:(?:a |one )?(?:(?:half|quarter|third)\b|1/[24]|[½¼])|(?:three|3) quarters|3/4|¾)"
_PART = pattern(
    r"(?<![\d.:/])(?<!\d,)(?:(?<![a-z])|(?=\d))"
    rf"(?:(?:(?P<whole>{NUMBER})(?: and | ?))?(?P<fraction>{_FRACTION})(?: of)?(?: an?)? |"
    rf"(?:an? extra |another )?(?P<number>{NUMBER}) ?|"
    rf"(?:a )?(?P<vague>couple|few|dozen|(?<=every )other)(?: of)? |"
    r"(?:an?|another|the(?= (?:day|week) (?:before|after)\b)) |"
    r"(?<=every )|(?<=each )|(?<=per ))(?:more |extra |full |whole |single )?"
    r"(?P<unit>sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|weeks?|fortnights?|months?|years?|"
    r"(?<=\d)[smh]|(?<=\d )[smh])(?![a-z])"
    rf"(?: and (?P<extra>{_FRACTION})(?! (?:of )?(?:an? )?(?:sec|min|hour)))?"
)
_MINUTES_AND_SECONDS = pattern(r"\b(\d\d?):([0-5]\d) ?min(?:ute)?s?\b")
_JOINT = pattern(r",? ?(?:and |plus )?")
_REMAINDER = pattern(
    rf" ?(?:and )?([0-5]?\d|{UNDER_100})(?=$|[,.?!](?!\d)| (?:to|for|please|from|timer)\b)"
)
# "A second timer" and "every second Tuesday" have no seconds in them.
_NO_LENGTH = pattern(
    r"a second (?:(?:\w+ ){0,2}(?:timer|alarm|reminder)|person|face|human|time|opinion|one)|"
    r"second (?:\w*day|week|month)|(?:twenty|thirty) second (?:of|at)\b"
)
_HOW_OFTEN_S = {
    "half hourly": HOUR_S / 2,
    "hourly": HOUR_S,
    "daily": DAY_S,
    "everyday": DAY_S,
    "weekly": WEEK_S,
    "fortnightly": 2 * WEEK_S,
    "monthly": MONTH_S,
    "quarterly": 3 * MONTH_S,
    "yearly": YEAR_S,
    "annually": YEAR_S,
    "annual": YEAR_S,
}
_HOW_OFTEN = pattern(
    rf"\b(?:(?:on an? )?(?P<word>{'|'.join(_HOW_OFTEN_S)})(?: basis)?|(?P<pomodoro>pomodoro))\b"
)


@dataclass(frozen=True)
class Length:
    seconds: float
    unit_s: int  # the smallest unit that was named
    repeats: bool = False  # "hourly"

    @property
    def is_in_days(self) -> bool:
        """Whether it is counted in days, and so keeps its time of day when the clocks change."""
        return self.unit_s >= DAY_S and self.seconds % DAY_S == 0

    @property
    def months(self) -> int:
        """The number of months, or 0 if the duration is not a whole number of months."""
        is_whole = self.unit_s >= MONTH_S and self.seconds % MONTH_S == 0
        return int(self.seconds // MONTH_S) if is_whole else 0


def find_lengths(text: str) -> Iterator[tuple[int, int, Length]]:
    """Yields each duration with its span. "An hour and ten minutes" is a single duration."""
    found: list[tuple[int, int, Length]] = []
    for part in _PART.finditer(text):
        if _NO_LENGTH.match(text, part.start()) or (found and part.start() < found[-1][1]):
            continue
        unit_s = next(
            size for name, size in _UNITS_S.items() if part["unit"].lower().startswith(name)
        )
        seconds, start, end = _amount(part) * unit_s, part.start(), part.end()
        if found and unit_s < found[-1][2].unit_s and _JOINT.fullmatch(text, found[-1][1], start):
            start, _, larger = found.pop()
            seconds += larger.seconds
        # "An hour fifteen" leaves the smaller unit unsaid.
        if unit_s in (MINUTE_S, HOUR_S) and (rest := _REMAINDER.match(text, end)):
            seconds, end = seconds + number(rest[1]) * unit_s / 60, rest.end()
        found.append((start, end, Length(round(seconds, 3), unit_s)))
    yield from found
    for both in _MINUTES_AND_SECONDS.finditer(text):
        yield *both.span(), Length(MINUTE_S * int(both[1]) + int(both[2]), 1)
    for idiom in _HOW_OFTEN.finditer(text):
        if seconds := _HOW_OFTEN_S.get((idiom["word"] or "").lower(), 0):
            unit_s = max(size for size in _UNITS_S.values() if size <= seconds)
            yield *idiom.span(), Length(seconds, unit_s, repeats=True)
        elif not found:
            yield *idiom.span(), Length(25 * MINUTE_S, MINUTE_S)


def _amount(part: re.Match[str]) -> float:
    if part["fraction"]:
        amount = number(part["whole"] or "0") + _fraction(part["fraction"])
    elif part["vague"]:
        amount = _VAGUE[part["vague"].lower()]
    else:
        amount = number(part["number"] or "1")
    return amount + (_fraction(part["extra"]) if part["extra"] else 0)


def _fraction(said: str) -> float:
    return next(share for words, share in _FRACTIONS.items() if re.search(words, said, re.I))
