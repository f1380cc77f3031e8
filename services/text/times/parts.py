"""Sorts the mentions in a text that is all about one time by the part that each plays."""

from dataclasses import dataclass, field, replace
from typing import Literal

from services.text.patterns import pattern
from services.text.times.clocks import Clock, Daypart, as_clock
from services.text.times.dates import Unclear
from services.text.times.days import Days
from services.text.times.durations import MINUTE_S, Length
from services.text.times.mentions import Mention, blanked, find_mentions
from services.text.times.numerals import NUMBER, number
from services.text.times.zones import Zone
from services.text.words import vocabulary, words

Bare = Literal["minutes", "clock"]

NOT_UNDERSTOOD = "I didn't catch the time. When should it be?"

REPEATING = vocabulary("repeating recurring repeat repeats repeatedly")
_FILLER = REPEATING | vocabulary("a an and at for from in it make now of on please the time t")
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
    alternate: bool = False  # "every other Monday"

    @property
    def has_days(self) -> bool:
        return self.days != Days()

    def put(self, name: str, value: object) -> None:
        if getattr(self, name) not in (None, value):
            raise Unclear("I heard more than one time. Which should it be?")
        setattr(self, name, value)


def parts_of(text: str, bare: Bare = "minutes") -> Parts:
    """Raises `Unclear` if any word is left over, as it might change the time."""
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
        if (mention.lead == "until" and parts.repeats) or (parts.until and not mention.lead):
            parts.until.append(replace(mention, lead=""))
        elif isinstance(mention.meaning, str):
            _add(parts, replace(mention, meaning=_bare(mention.meaning, mention.lead, bare)))
        else:
            _add(parts, mention)
    return parts


def _add(parts: Parts, mention: Mention) -> None:
    parts.alternate |= mention.lead == "every other"
    match meaning := mention.meaning:
        case Length() if mention.repeats:
            share = {"twice": 0.5, "every other": 2}.get(mention.lead, 1)
            parts.put("every", Length(meaning.seconds * share, meaning.unit_s))
        case Length() if mention.shift:
            parts.put("shift", Length(meaning.seconds * mention.shift, meaning.unit_s))
        case Length() if parts.repeats and mention.lead.startswith("for"):
            parts.put("lasting", meaning)
        case Length():
            parts.put("wait", meaning)
        case _ if mention.lead == "after":  # "after lunch" is no one time
            raise Unclear(NOT_UNDERSTOOD)
        case Days() if parts.repeats and (meaning.ahead or mention.lead == "starting"):
            parts.put("starting", meaning)
        case Days():
            parts.days &= replace(meaning, repeats=False)
        case Daypart():
            parts.put("daypart", replace(meaning, repeats=False))
        case Clock():
            parts.put("clock", meaning)
        case Zone():
            parts.put("zone", meaning)


def _bare(said: str, lead: str, bare: Bare) -> Length | Clock:
    """ "In ten" is minutes, and "at ten" a time of day. "For ten" may be either."""
    is_length = lead in ("in", "after", "every") or (bare == "minutes" and lead != "at")
    if is_length and _NUMBER.fullmatch(said):
        return Length(MINUTE_S * number(said), MINUTE_S)
    if not is_length and (clock := as_clock(said)):
        return clock
    raise Unclear(NOT_UNDERSTOOD)
