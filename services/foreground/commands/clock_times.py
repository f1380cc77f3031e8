"""Times of day as people say them."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from services.foreground.commands.durations import DIGIT_WORD, SMALL_WORDS, find_durations, number
from services.foreground.commands.wording import pattern

_COUNT = rf"(?:\d{{1,2}}|{SMALL_WORDS})"
_CLOCK = pattern(
    r"(?:\b(?P<lead>at|for|by|around|until|till|it's|its|it is|hits|reaches|strikes) "
    r"(?:about |around |exactly )?)?\b"
    rf"(?:(?:a )?(?P<offset>half|quarter|{_COUNT}) (?:minutes )?(?P<side>past|after|to|before) |"
    r"(?P<half>half) )?"
    rf"(?P<hour>noon|midday|midnight|{_COUNT})"
    rf"(?:(?P<mark>[:. ]?)(?P<minute>\d\d|oh? {DIGIT_WORD}|{SMALL_WORDS}))?"
    r"(?P<oclock> ?o'? ?clock)?(?: ?(?P<meridiem>[ap])\.? ?m\b\.?|\b)"
)
_MORNING = pattern(r"\bmorning\b")
_LATER = pattern(r"\b(?:afternoon|evening|tonight|night)\b")
_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_NAMED_MINUTES = {"half": 30, "quarter": 15}
_NAMING = pattern(r" (?:alarm|reminder)\b")
_AFTER_A_TIME = pattern(r"$|[,.?!]| (?:to|tomorrow|tonight|today|this|in the|please|every|sharp)\b")


@dataclass(frozen=True)
class ClockTime:
    readings: tuple[time, ...]  # two when nothing tells morning from evening
    start: int
    end: int

    def next_after(self, now: datetime) -> datetime:
        today = (datetime.combine(now.date(), reading) for reading in self.readings)
        return min(moment if moment > now else moment + timedelta(days=1) for moment in today)


def find_clock_time(text: str) -> ClockTime | None:
    text = text.replace("-", " ")
    durations = find_durations(text)
    for found in _CLOCK.finditer(text):
        if any(length.start <= found.start("hour") < length.end for length in durations):
            continue
        if _is_a_time(found, text) and (readings := _readings(found, text)):
            return ClockTime(readings, *found.span())
    return None


def _is_a_time(found: re.Match[str], text: str) -> bool:
    if found["meridiem"] or found["oclock"] or found["mark"] == ":":
        return True
    if found["hour"].lower() in _NAMED_HOURS or found["side"] == "past":
        return True
    if found["minute"] and _NAMING.match(text, found.end()):  # "the six thirty alarm"
        return True
    if (found["lead"] or "").lower() == "for":  # "an alarm for seven", but "a timer for seven"
        return "alarm" in text.lower() and bool(_AFTER_A_TIME.match(text, found.end()))
    return bool(found["lead"])


def _readings(found: re.Match[str], text: str) -> tuple[time, ...]:
    named = _NAMED_HOURS.get(found["hour"].lower())
    hour = int(number(found["hour"])) if named is None else named
    minute = int(number(found["minute"] or "0"))
    if hour > 23 or minute > 59:
        return ()
    if offset := (found["offset"] or found["half"] or "").lower():
        minutes = _NAMED_MINUTES.get(offset) or int(number(offset))
        minute += -minutes if (found["side"] or "").lower() in ("to", "before") else minutes
    meridiem = (found["meridiem"] or "").lower()
    if named is not None or hour > 12 or (found["hour"].startswith("0") and not meridiem):
        hours = [hour]
    elif meridiem == "a" or (not meridiem and _MORNING.search(text)):
        hours = [hour % 12]
    elif meridiem == "p" or (_LATER.search(text) and hour != 12):
        hours = [hour % 12 + 12]
    else:
        hours = [hour % 12, hour % 12 + 12]
    return tuple(time(*divmod((60 * hour + minute) % (24 * 60), 60)) for hour in hours)
