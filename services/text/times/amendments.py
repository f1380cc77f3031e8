"""Merges a change into an earlier time, so that "make it 8" keeps the day."""

from collections.abc import Sequence
from datetime import time

from services.text.patterns import pattern
from services.text.times.clocks import DAY_MINUTES, Daypart
from services.text.times.dates import names_one_day
from services.text.times.days import Days
from services.text.times.durations import WEEK_S, Length
from services.text.times.formatting import say_clock, say_duration
from services.text.times.mentions import Mention, find_mentions, in_words

NOON = DAY_MINUTES // 2
NEAR_HOURS = 2

HALF = pattern(r"(?:in the )?(?P<half>[ap])\.? ?m\.?")


def amended(old: str, new: str) -> str:
    """Returns the words for the old time with the new words merged in, even if only "PM"."""
    earlier, later = find_mentions(old), find_mentions(new)
    if half := HALF.fullmatch(new):
        return _with_am_or_pm(old, earlier, is_pm=half["half"].lower() == "p")
    if not (earlier and later):
        return new
    if isinstance(length := earlier[0].meaning, Length) and earlier[0].is_a_wait:
        if len(earlier) == 1 and not earlier[0].shift:
            return _new_length(earlier[0], length, later, new)
        if not earlier[0].shift:
            return new
    if any(it.is_a_wait for it in later):
        return new
    if not any(it.kind in ("day", "daypart") for it in later):
        new = in_the_same_half(old, new)
    new += _hour_that_fits(earlier, later)
    replaced = _replaced_aspects(earlier, later)
    kept = (it for it in earlier if _aspect(it) not in replaced or _is_narrowed(it, earlier, later))
    return f"{new} {in_words(old, kept)}".strip()


def in_the_same_half(known: str, text: str) -> str:
    """Adds AM or PM to an ambiguous time, whichever is nearer to a known time.

    After 7 AM, "8" is 8 AM. After 11 AM, "1" is 1 PM.
    """
    clocks = (it.clock for it in find_mentions(known))
    was = next((it.readings[0] for it in clocks if it and not it.is_open), None)
    mention = next(filter(_is_open, find_mentions(text)), None)
    if was is None or not (mention and mention.clock):
        return text
    nearest = min(mention.clock.readings, key=lambda at: abs(at - was) + _small_hours_penalty(at))
    return _with_clock_time(text, mention, nearest)


def _small_hours_penalty(minutes: int) -> int:
    """A penalty in minutes for the small hours. After 8 AM, "3" is not 3 AM, though nearer."""
    return 3 * 60 if minutes < 5 * 60 else 0


def _hour_that_fits(earlier: Sequence[Mention], later: Sequence[Mention]) -> str:
    """The old hour in words, if it suits the new part of the day, and otherwise "".

    After 7 AM, "in the evening" is at 7. After 5 PM, "in the morning" is not at 5.
    """
    part = next((it.meaning for it in later if isinstance(it.meaning, Daypart)), None)
    was = next((it.clock for it in earlier if it.clock and not it.clock.is_open), None)
    if not (part and was) or any(it.clock for it in later):
        return ""
    halves = (was.readings[0] % NOON, was.readings[0] % NOON + NOON)
    near = (at for at in halves if abs(at / 60 - part.usual) <= NEAR_HOURS)
    return next((f" {_clock_in_words(at)}" for at in near if part.place(at) is not None), "")


def _replaced_aspects(earlier: Sequence[Mention], later: Sequence[Mention]) -> set[str]:
    """The aspects of the old time, such as its day or clock time, that the new words replace."""
    named = {_aspect(it) for it in later}
    if "clock" in named:
        named.add("zone")
    if any(it.clock and not it.clock.is_open for it in later):
        named.add("daypart")
    if "daypart" in named and not any(map(_is_open, earlier)):
        named.add("clock")
    return named


def _aspect(mention: Mention) -> str:
    if mention.lead == "until" or mention.shift:
        return mention.lead or "shift"
    return {"number": "clock", "duration": "day"}.get(mention.kind, mention.kind)


def _is_narrowed(old: Mention, earlier: Sequence[Mention], later: Sequence[Mention]) -> bool:
    """Whether the new day narrows the old mention, as "Tuesday" does "next week"."""
    days = [it.meaning for it in later if isinstance(it.meaning, Days)]
    if not days or any(it.ahead or it.month for it in days if not old.repeats):
        return False
    if isinstance(old.meaning, Days):
        is_a_period = old.meaning.ahead or old.meaning.month or old.meaning.year
        return bool(is_a_period) and not names_one_day(old.meaning)
    is_undated = not any(it.kind == "day" for it in earlier)
    return (
        isinstance(old.meaning, Length)
        and old.repeats
        and old.meaning.seconds >= WEEK_S
        and is_undated
    )


def _is_open(mention: Mention) -> bool:
    return bool(mention.clock and mention.clock.is_open) and mention.lead != "until"


def _new_length(old: Mention, length: Length, later: Sequence[Mention], new: str) -> str:
    """Replaces a duration but keeps its unit: "45" after "every 30 seconds" is in seconds."""
    if len(later) > 1 or later[0].kind not in ("number", "duration") or later[0].lead == "at":
        return new
    said = new[later[0].body : later[0].end]
    if later[0].kind == "number":
        said += f" {say_duration(length.unit_s).removeprefix('1 ')}"
    return f"every {said}" if old.repeats or later[0].repeats else said


def _with_am_or_pm(text: str, mentions: Sequence[Mention], is_pm: bool) -> str:
    """Rewrites the clock time in the text as AM or PM."""
    mention = next((it for it in mentions if it.clock), None)
    if not (mention and mention.clock):
        return text
    undecided = in_words(
        text, (it for it in mentions if it is not mention and it.kind != "daypart")
    )
    return f"{_clock_in_words(mention.clock.readings[0] % NOON + NOON * is_pm)} {undecided}".strip()


def _with_clock_time(text: str, mention: Mention, minutes: int) -> str:
    return f"{text[: mention.start]}{_clock_in_words(minutes)}{text[mention.end :]}"


def _clock_in_words(minutes: int) -> str:
    return f"at {say_clock(time(*divmod(minutes % DAY_MINUTES, 60)))}"
