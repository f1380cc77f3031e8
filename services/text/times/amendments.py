"""Joins a new part of a time to what still holds of the old: "make it 8" keeps the day."""

from datetime import time

from services.text.times.clocks import DAY_MINUTES, Clock, as_clock
from services.text.times.durations import Length
from services.text.times.mentions import Mention, find_mentions
from services.text.times.saying import say_clock, say_duration


def amended(old: str, new: str) -> str:
    """Both are words for a time, and so is the result."""
    earlier, later = find_mentions(old), find_mentions(new)
    if not (earlier and later):
        return new
    if isinstance(length := earlier[0].meaning, Length) and not length.is_in_days:
        return _new_length(earlier[0], length, later, new) if len(earlier) == 1 else new
    if any(isinstance(it.meaning, Length) and not it.meaning.is_in_days for it in later):
        return new
    named = {_aspect(it) for it in later}
    if "clock" in named:
        named.add("zone")
    if "daypart" not in named:
        new = _in_the_same_half(earlier, later, new)
    if any(isinstance(it.meaning, Clock) and len(it.meaning.readings) == 1 for it in later):
        named.add("daypart")
    if "daypart" in named and not any(_is_open(it) for it in earlier):
        named.add("clock")
    kept = dict.fromkeys(old[it.start : it.end] for it in earlier if _aspect(it) not in named)
    return " ".join([new, *kept])


def _aspect(mention: Mention) -> str:
    if mention.lead == "until":
        return "end"
    return {"number": "clock", "duration": "day"}.get(mention.kind, mention.kind)


def _clock_of(mention: Mention) -> Clock | None:
    if isinstance(mention.meaning, str):
        return as_clock(mention.meaning)
    return mention.meaning if isinstance(mention.meaning, Clock) else None


def _is_open(mention: Mention) -> bool:
    """Whether it is a time of day that may be AM or PM."""
    clock = _clock_of(mention)
    return clock is not None and len(clock.readings) > 1


def _new_length(old: Mention, length: Length, later: tuple[Mention, ...], new: str) -> str:
    """ "Every 30 seconds" and "45" make "every 45 seconds"."""
    if len(later) > 1 or later[0].kind not in ("number", "duration") or later[0].lead == "at":
        return new
    said = new[later[0].body : later[0].end]
    if later[0].kind == "number":
        said += f" {say_duration(length.unit_s).removeprefix('1 ')}"
    return f"every {said}" if old.repeats or later[0].repeats else said


def _in_the_same_half(earlier: tuple[Mention, ...], later: tuple[Mention, ...], new: str) -> str:
    """After 7 AM, "8" is 8 AM. After 11 AM, "1" is 1 PM."""
    was = next((it for it in map(_clock_of, earlier) if it and len(it.readings) == 1), None)
    mention = next(filter(_is_open, later), None)
    if not (was and mention and (clock := _clock_of(mention))):
        return new
    minutes = min(clock.readings, key=lambda at: abs(at - was.readings[0])) % DAY_MINUTES
    return f"{new[: mention.start]}at {say_clock(time(*divmod(minutes, 60)))}{new[mention.end :]}"
