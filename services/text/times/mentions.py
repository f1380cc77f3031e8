"""Finds every mention of a time in a text. Whether it is the time of a request is decided later."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from services.text.patterns import pattern
from services.text.times.clocks import NIGHT, Clock, Daypart, find_clocks, find_dayparts
from services.text.times.days import Days, find_days
from services.text.times.durations import DAY_S, Length, find_lengths
from services.text.times.numerals import NUMBER, UNDER_100
from services.text.times.zones import Zone, find_zones

Kind = Literal["duration", "clock", "day", "daypart", "zone", "number"]
Meaning = Length | Clock | Days | Daypart | Zone | str  # a bare number is kept as it was said

_KINDS: dict[type, Kind] = {
    Length: "duration",
    Clock: "clock",
    Days: "day",
    Daypart: "daypart",
    Zone: "zone",
    str: "number",
}
BLANK = "\0"
_LEAD = pattern(
    r"\b(?P<lead>at|on|in|for the next|for|by|around|after|within|until|till|from|of|"
    r"every other|every second|every|each|per|once every|once|twice|"
    r"(?:starting|beginning)(?: at| on| from| in)?)"
    r",? (?:(?:about|around|like|roughly|exactly|approximately|say|just),? )*$"
)
_SAME_LEAD = {"each": "every", "per": "every", "once": "every", "once every": "every"}
_SAME_LEAD |= {"every second": "every other", "till": "until", "within": "in", "around": "at"}
_TRAIL = pattern(
    r"(?:(?P<wait> from now| later|'?s?'? time\b| (?:is|are) (?:up|over)|"
    r" (?:has|have) (?:passed|elapsed|gone (?:by|past)))|(?P<every> intervals?)|"
    r" (?P<shift>before|after|from|ahead of|prior to|early|earlier|beforehand|in advance)|"
    r" sharp| exactly| on the dot)\b"
)
_TONIGHT = pattern(r"\b(?:later )?(?:to ?night|tonite)\b(?!')")
_A_DAY_ON = pattern(r"\b(?:this|the same|the current) time tom+or+ow\b")
_NUMBER = pattern(
    r"(?:^|\b(?:in|for|at|to|it|that|every|by|after|another|and|of|alarm) |(?<=\0 )|(?<=\0, ))"
    rf"(?:about |around |like )?(?P<number>(?:half )?{NUMBER}(?: (?:oh )?(?:{UNDER_100}|\d\d))?)"
    r"(?=$|[,.?!](?!\d)| (?:\0|(?:to|please|that|about|and|more|for|on|in|at|every|instead|so)\b))"
)


@dataclass(frozen=True)
class Mention:
    start: int  # with its lead
    end: int
    lead: str  # the word before it, such as "in", "until" or "every"; "in" also for "... later"
    meaning: Meaning
    body: int  # where it starts without its lead
    shift: int = 0  # of a length: -1 in "an hour before", and 1 in "a week from"

    @property
    def kind(self) -> Kind:
        return _KINDS[type(self.meaning)]

    @property
    def repeats(self) -> bool:
        return self.lead.startswith(("every", "twice")) or getattr(self.meaning, "repeats", False)


@lru_cache(maxsize=256)
def find_mentions(text: str) -> tuple[Mention, ...]:
    """In order. "Tonight" is two, a day and a part of it, in the same place."""
    plain = rest = text.replace("-", " ")
    spans: list[tuple[int, int, Meaning]] = []

    def take(found: Iterable[tuple[int, int, Meaning]]) -> None:
        nonlocal rest
        for start, end, meaning in found:
            if BLANK not in rest[start:end]:
                spans.append((start, end, meaning))
                rest = rest[:start] + BLANK * (end - start) + rest[end:]

    for tonight in _TONIGHT.finditer(plain):
        take([(*tonight.span(), Days(ahead=(0, "days")))])
        spans.append((*tonight.span(), NIGHT))
    take((*it.span(), Length(DAY_S, DAY_S)) for it in _A_DAY_ON.finditer(plain))
    for find in (find_days, find_clocks, find_lengths, find_dayparts):
        take(find(rest))
    for _, end, meaning in list(spans):
        if isinstance(meaning, Clock | Daypart | Days):
            take(find_zones(rest, end))
    take(_bare_numbers(rest))
    return tuple(_mention(rest, *span) for span in sorted(spans, key=lambda span: span[0]))


def blanked(text: str, mentions: Iterable[Mention] | None = None) -> str:
    """With each character of a mention replaced by `BLANK`, so that places stay as they are."""
    for it in find_mentions(text) if mentions is None else mentions:
        text = text[: it.start] + BLANK * (it.end - it.start) + text[it.end :]
    return text


def _bare_numbers(text: str) -> Iterator[tuple[int, int, Meaning]]:
    for found in _NUMBER.finditer(text):
        # "One for the pasta" is a timer, not a time.
        if found["number"].lower() != "one" or not text[found.end() :].startswith(
            (" for", " at", " to")
        ):
            yield *found.span("number"), found["number"]


def _mention(text: str, body: int, end: int, meaning: Meaning) -> Mention:
    led = _LEAD.search(text, max(0, body - 40), body)
    lead = led["lead"].lower() if led else ""
    lead = "starting" if lead.startswith(("starting", "beginning")) else _SAME_LEAD.get(lead, lead)
    trail, shift = _TRAIL.match(text, end), 0
    if trail and not isinstance(meaning, Length) and any(trail.groups()):
        trail = None
    if trail and trail["shift"]:
        shift = 1 if trail["shift"].lower() in ("after", "from") else -1
    elif trail and (trail["wait"] or trail["every"]):
        lead = "in" if trail["wait"] else "every"
    start = led.start() if led else body
    return Mention(start, trail.end() if trail else end, lead, meaning, body, shift)
