"""Finds every mention of a time in a text, whether or not it is the time of a request."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from services.text.numerals import DIGIT, NUMBER, UNDER_100, number
from services.text.patterns import pattern
from services.text.times.clocks import (
    NIGHT,
    Clock,
    Daypart,
    as_clock,
    find_clock_ranges,
    find_clocks,
    find_dayparts,
)
from services.text.times.days import Days, find_days
from services.text.times.durations import DAY_S, Length, find_lengths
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
# Without regard to case, these four letters match "i", "s" and "k", though they spell no time.
_PLAIN = str.maketrans("-\u0130\u0131\u017f\u212a", " xxxx")
_LEAD = pattern(
    r"\b(?P<lead>at|on|in|for the next|for|by|around|after|within|until|till|from|of|"
    r"every other|every second|every|each|per|once every|once|"
    rf"(?:twice|(?P<count>[2-9]|{DIGIT}) times)(?: every| each| per)?|"
    r"(?:except|but not|apart from)(?: on| for| at)?|"
    r"(?:starting|beginning)(?: at| on| from| in)?)"
    r",? (?:(?:about|around|like|roughly|exactly|approximately|say|just),? )*$"
)
_SAME_LEAD = {
    pattern("every second|every other"): "every other",
    pattern("each|per|once|twice|.* times"): "every",
    pattern("except|but|apart"): "except",
    pattern("starting|beginning"): "starting",
    pattern("till"): "until",
    pattern("within"): "in",
    pattern("around"): "at",
}
_TRAIL = pattern(
    r"(?:(?P<wait> from now| later|'?s?'? time\b| (?:is|are) (?:up|over)|"
    r" (?:has|have) (?:passed|elapsed|gone (?:by|past)))|(?P<every> intervals?)|"
    r" (?P<shift>before|after|from|ahead of|prior to|early|earlier|beforehand|in advance)"
    r"(?: it (?:starts|begins))?|"
    r" sharp| exactly| on the dot)\b"
)
_TONIGHT = pattern(r"\b(?:later )?(?:to ?night|tonite)\b(?!')")
_A_DAY_ON = pattern(r"\b(?:this|the same|the current) time tom+or+ow\b")
_THE_NIGHT_BEFORE = pattern(r"\bthe (?:night|evening)(?= before\b)")
_PRONOUN = pattern(r"(?<!at )one (?:for|at|to|more|about|on \w+ timer)\b")
_INTERVAL = pattern(r"\b(?:every|each|hourly)\b")
_NUMBER = pattern(
    r"(?:^|\b(?:in|for|at|to|it|that|every|by|after|another|and|of|alarm) |(?<=\0 )|"
    r"(?<=[\0\d], ))(?:about |around |like )?"
    rf"(?P<number>(?:half )?{NUMBER}(?: (?:oh )?(?:{UNDER_100}|\d\d|(?<=oh ){DIGIT}))?)"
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
    count: int = 1  # 2 in "twice a day"

    @property
    def kind(self) -> Kind:
        return _KINDS[type(self.meaning)]

    @property
    def repeats(self) -> bool:
        return self.lead.startswith("every") or getattr(self.meaning, "repeats", False)

    @property
    def clock(self) -> Clock | None:
        """The time of day that this mention names, or that a bare number could name."""
        if isinstance(self.meaning, str):
            return as_clock(self.meaning)
        return self.meaning if isinstance(self.meaning, Clock) else None

    @property
    def is_a_wait(self) -> bool:
        """Whether it is a duration that is not in whole days, and so needs no time of day."""
        if isinstance(self.meaning, Length):
            return not self.meaning.is_in_days
        return self.kind == "number" and self.lead in ("in", "after")

    @property
    def is_an_anchor(self) -> bool:
        """Whether it is a time of day or a delay. A single time has at most one such mention."""
        if self.lead == "until":
            return False
        is_length = self.kind == "duration" and not (self.repeats or self.shift)
        return is_length or self.kind in ("clock", "number")


@lru_cache(maxsize=256)
def find_mentions(text: str) -> tuple[Mention, ...]:
    """The mentions in order. "Tonight" gives two with the same span: a day and a daypart."""
    rest = text.translate(_PLAIN)
    spans: list[tuple[int, int, Meaning]] = []

    def add(found: Iterable[tuple[int, int, Meaning]], also: Meaning | None = None) -> None:
        nonlocal rest
        for start, end, meaning in found:
            if BLANK not in rest[start:end]:
                spans.extend((start, end, it) for it in (meaning, also) if it)
                rest = rest[:start] + BLANK * (end - start) + rest[end:]

    a_day = Length(DAY_S, DAY_S)
    ranges = _ranges(rest)
    rest = blanked(rest, ranges)
    add(((*it.span(), Days(ahead=(0, "days"))) for it in _TONIGHT.finditer(rest)), also=NIGHT)
    add(((*it.span(), a_day) for it in _THE_NIGHT_BEFORE.finditer(rest)), also=NIGHT)
    add((*it.span(), a_day) for it in _A_DAY_ON.finditer(rest))
    for find in (find_days, find_clocks, find_lengths, find_dayparts):
        add(find(rest))
    for _, end, meaning in list(spans):
        if isinstance(meaning, Clock | Daypart | Days):
            add(find_zones(rest, end))
    add(_bare_numbers(rest))
    return _without_overlaps(
        sorted([*ranges, *(_mention(rest, *it) for it in spans)], key=lambda it: it.body)
    )


def in_words(text: str, mentions: Iterable[Mention]) -> str:
    """The original words of the mentions, without the text between them."""
    return " ".join(dict.fromkeys(text[it.start : it.end].strip() for it in mentions))


def blanked(text: str, mentions: Iterable[Mention] | None = None) -> str:
    """Replaces each character of every mention with `BLANK`, so that offsets stay the same."""
    for it in find_mentions(text) if mentions is None else mentions:
        text = text[: it.start] + BLANK * (it.end - it.start) + text[it.end :]
    return text


def _ranges(text: str) -> list[Mention]:
    """Finds clock ranges, but only in a repeating time. Elsewhere "from 9 to 5" is a change."""
    ends = find_clock_ranges(text) if _INTERVAL.search(text) else ()
    return [Mention(start, end, lead, clock, body) for lead, start, body, end, clock in ends]


def _without_overlaps(mentions: list[Mention]) -> tuple[Mention, ...]:
    """Removes overlaps. In "a week from Friday", "from" belongs only to the first mention."""
    for at, (before, it) in enumerate(pairwise(mentions), start=1):
        if before.body < it.body and it.start < before.end:
            mentions[at] = replace(it, start=it.body, lead="")
    return tuple(mentions)


def _bare_numbers(text: str) -> Iterator[tuple[int, int, Meaning]]:
    for found in _NUMBER.finditer(text):
        # "One for the pasta" is a timer, not a time.
        if not _PRONOUN.match(text, found.start("number")):
            yield *found.span("number"), found["number"]


def _is_a_particle(word: str, meaning: Meaning) -> bool:
    """Whether the word belongs to the verb, as "in" does in "take the car in tomorrow"."""
    is_relative = isinstance(meaning, Days) and meaning.ahead and meaning.ahead[1] == "days"
    return bool(is_relative) and word.lower() in ("in", "on")


def _mention(text: str, body: int, end: int, meaning: Meaning) -> Mention:
    """Builds a mention from a span, extended over the words that lead and trail it."""
    led = _LEAD.search(text, max(0, body - 40), body)
    if led and _is_a_particle(led["lead"], meaning):
        led = None
    said = led["lead"].lower() if led else ""
    lead = next((same for form, same in _SAME_LEAD.items() if form.match(said)), said)
    count = int(number(led["count"])) if led and led["count"] else 1 + said.startswith("twice")
    trail, shift = _TRAIL.match(text, end), 0
    if trail and not isinstance(meaning, Length) and any(trail.groups()):
        trail = None
    if trail and trail["shift"]:
        shift = 1 if trail["shift"].lower() in ("after", "from") else -1
    elif trail and (trail["wait"] or trail["every"]):
        lead = "in" if trail["wait"] else "every"
    start = led.start() if led else body
    return Mention(start, trail.end() if trail else end, lead, meaning, body, shift, count)
