"""Sorts the mentions of one time by their roles: day, clock time, interval, end and so on."""

from dataclasses import dataclass, field, replace
from typing import Literal

from services.text.numerals import NUMBER, number
from services.text.patterns import pattern
from services.text.times.clocks import Clock, Daypart, as_clock
from services.text.times.dates import CANNOT_REPEAT, Unclear
from services.text.times.days import Days
from services.text.times.durations import MINUTE_S, Length
from services.text.times.mentions import Mention, blanked, find_mentions
from services.text.times.zones import Zone
from services.text.words import vocabulary, words

Bare = Literal["minutes", "clock"]

NOT_UNDERSTOOD = "I didn't catch the time. When should it be?"
SEVERAL_TIMES = "I heard more than one time. Which should it be?"

REPEATING = vocabulary("repeating recurring repeat repeats repeatedly")
_FILLER = REPEATING | vocabulary(
    "a an and another at extra for from in it make more now of on only please same the time t"
)
_ISO_JOINT = pattern(r"(?<=\d-\d\d)T(?=\d\d:)")
_NUMBER = pattern(NUMBER)


@dataclass
class Parts:
    wait: Length | None = None
    every: Length | None = None
    shift: Length | None = None  # negative in "an hour before"
    clock: Clock | None = None
    daypart: Daypart | None = None
    zone: Zone | None = None
    days: Days = field(default_factory=Days)
    starting: Days | None = None
    lasting: Length | None = None  # "for a week"
    until: list[Mention] = field(default_factory=list)
    repeats: bool = False
    count: int = 1  # 2 in "twice a day"
    excepted: tuple[int, ...] = ()  # weekdays
    alternate: bool = False  # "every other Monday"

    @property
    def has_days(self) -> bool:
        return self.days != Days()

    @property
    def interval(self) -> Length | None:
        """The repeat interval, if it is not a whole number of days."""
        return self.every if self.every and not self.every.is_in_days else None

    def put(self, name: str, value: object) -> None:
        """Sets a field. Raises `Unclear` if the field already has a different value."""
        if getattr(self, name) not in (None, value):
            raise Unclear(SEVERAL_TIMES)
        setattr(self, name, value)


def parts_of(text: str, bare: Bare = "minutes") -> Parts:
    """Parses one time. Raises `Unclear` if a word is left over, as it might change the time."""
    text = _ISO_JOINT.sub(" ", text)
    mentions = find_mentions(text)
    rest = words(blanked(text))
    if not mentions or not _FILLER.issuperset(rest):
        raise Unclear(NOT_UNDERSTOOD)
    parts = sort_mentions(mentions, bare)
    if not REPEATING.isdisjoint(rest):
        parts.repeats = True
        if parts.wait and not parts.every:
            parts.wait, parts.every = None, parts.wait
    return parts


def sort_mentions(mentions: tuple[Mention, ...], bare: Bare) -> Parts:
    parts = Parts(repeats=any(it.repeats for it in mentions))
    if any(it.kind in ("day", "daypart") for it in mentions):
        bare = "clock"
    for mention in mentions:
        if _is_of_the_end(mention, parts):
            parts.until.append(replace(mention, lead=""))
        elif bare == "minutes" and _is_length_or_clock(mention) and len(mentions) == 1:
            raise Unclear("Is that a length or a time of day? Say it with minutes, or AM or PM.")
        elif isinstance(mention.meaning, str):
            _add(parts, replace(mention, meaning=_bare(mention.meaning, mention.lead, bare)))
        else:
            _add(parts, mention)
    if parts.excepted:
        kept = (day for day in parts.days.weekdays or range(7) if day not in parts.excepted)
        parts.days = replace(parts.days, weekdays=tuple(kept))
        if not parts.days.weekdays:
            raise Unclear("On which days?")
    return parts


def _is_of_the_end(mention: Mention, parts: Parts) -> bool:
    """Whether the mention is part of the end time, like both halves of "until Friday 5 pm"."""
    if parts.until and not mention.lead and not mention.repeats:
        return True
    return mention.lead == "until" and parts.repeats


def _is_length_or_clock(mention: Mention) -> bool:
    """Whether the mention is ambiguous in the way that "for 1:30" is."""
    clock = mention.clock
    return bool(clock and clock.may_be_a_length and mention.lead in ("", "for", "in"))


def _add(parts: Parts, mention: Mention) -> None:
    parts.alternate |= mention.lead == "every other"
    match meaning := mention.meaning:
        case Days(weekdays=days, monthdays=()) if (
            mention.lead == "except" and days and parts.repeats
        ):
            parts.excepted += days
        case _ if mention.lead == "except":
            raise Unclear(CANNOT_REPEAT)
        case Length() if mention.count > 1 and meaning.is_in_days:  # not evenly spaced
            parts.count = mention.count
            parts.put("every", replace(meaning, repeats=False))
        case Length() if mention.repeats:
            share = 2 if mention.lead == "every other" else 1 / mention.count
            parts.put("every", Length(meaning.seconds * share, meaning.unit_s))
        case Length() if mention.shift:
            parts.put("shift", Length(meaning.seconds * mention.shift, meaning.unit_s))
        case Length() if parts.repeats and mention.lead.startswith("for"):
            parts.put("lasting", meaning)
        case Length():
            parts.put("wait", meaning)
        case _ if mention.lead == "after":  # "after lunch" is not a precise time
            raise Unclear(NOT_UNDERSTOOD)
        case Days() if parts.repeats and _is_the_start(mention, meaning, parts):
            parts.starting = (parts.starting or Days()) & meaning
        case Days():
            parts.days &= replace(meaning, repeats=False)
        case Daypart():
            parts.put("daypart", replace(meaning, repeats=False))
        case Clock():
            parts.put("clock", meaning)
        case Zone():
            parts.put("zone", meaning)


def _is_the_start(mention: Mention, days: Days, parts: Parts) -> bool:
    """Whether the days say when a repeating time begins, and not on which days it falls."""
    goes_on = parts.starting is not None and not (mention.lead or mention.repeats)
    return bool(days.ahead) or mention.lead == "starting" or (goes_on and bool(days.monthdays))


def _bare(said: str, lead: str, bare: Bare) -> Length | Clock:
    """Interprets a bare number: "in ten" is minutes, "at ten" a time, and "for ten" either."""
    is_length = lead in ("in", "after", "every") or (bare == "minutes" and lead != "at")
    if is_length and _NUMBER.fullmatch(said):
        return Length(MINUTE_S * number(said), MINUTE_S)
    may_be_minutes = lead != "at" and _NUMBER.fullmatch(said) and 12 < number(said) < 60
    if not (is_length or may_be_minutes) and (clock := as_clock(said)):
        return clock
    raise Unclear(NOT_UNDERSTOOD)
