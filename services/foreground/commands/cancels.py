"""What a request to cancel is aimed at."""

import re
from typing import Any

from schemas.actions import LONGEST_TIMER_S, Cancel
from services.foreground.commands.clock_times import find_clock_time
from services.foreground.commands.durations import find_durations
from services.foreground.commands.watches import split_phrase
from services.foreground.commands.wording import pattern, trim, without

_TIMER = r"timers?|alarms?|remind\w*|countdowns?"
_WATCH = r"watch\w*|triggers?|alerts?|monitor\w*|camera|notifications?|warnings?"
# The first that matches is the target.
_TARGETS: dict[Any, str] = {
    "slouch": r"slouch\w*|posture|slump\w*|hunch\w*|sit(?:ting)? (?:up|straight)|how I sit",
    "hand_raised": r"hands?|arms?|wav(?:e|ing)",
    "phrase": r"listen\w*|words?|phrases?|keyword|I (?:say|mention)|you hear|ear",
    "repetition": r"count(?:ing|er)?(?! ?down)|reps?|repetitions?|squats?|push.?ups?|tally\w*",
    "person_leaves": r"leav(?:es?|ing)|exits?|departures?|(?:walks?|goes|go) (?:out|away)",
    "person_enters": r"enter\w*|(?:com|walk)\w* in|arriv\w+|shows? up|door\w*|greet\w*|visitors?|"
    r"people|person|friends?|(?:some|any)(?:one|body)|behind me|announcing",
    "everything": rf"everything|(?:{_TIMER}) and (?:\w+ ){{0,2}}(?:{_WATCH})|"
    rf"(?:{_WATCH}) and (?:\w+ ){{0,2}}(?:{_TIMER})|all (?:\w+ ){{0,2}}triggers",
    "timer": _TIMER,
    "watches": _WATCH,
}
_FORMS = {target: pattern(rf"\b(?:{words})\b") for target, words in _TARGETS.items()}
_NAMES_A_TIMER = pattern(r"\b(?:timers?|alarms?|countdowns?|remind\w*(?: me)? to)\b")
# Declining something new leaves alone what is already set.
_DECLINING = pattern(r"\b(?:don'?t|do not|no need to) (?:set|start|make|create|add|put)\b")
_ONLY_WATCHING = pattern(r"\bwatch\w* (?:for )?everything|everything you(?:'re| are) watching")
_LATEST = pattern(r"\b(?:last|latest|most recent|just (?:set|asked|added))\b")
_ALL = pattern(r"\b(?:all|whole lot|the lot|both|slate)\b")
_ABOUT = (
    pattern(rf"\b(?:{_TIMER}|telling|nagging|bugging)(?: me)?[ |]+(?:to|about|for) ([^,.?!|]+)"),
    pattern(r"\b(?:the|my|that|those) ((?:[a-z]+ )?[a-z]+) (?:timer|alarm|reminder)"),
    pattern(r"\bsaying ([^,.?!|]+)"),
)
_ANY_OBJECT = pattern(r"\b(?:the|my) ([^,.?!|]+)")
_NOT_A_SUBJECT = pattern(
    r"\b(?:the|my|an?|current|running|active|repeating|recurring|other|kitchen|now|me|"
    r"any ?more|after all)\b"
)


def fill_cancel(text: str) -> Cancel | None:
    if _DECLINING.search(text):
        return None
    target = next((target for target, form in _FORMS.items() if form.search(text)), None)
    lengths = [length for length in find_durations(text) if 0 < length.seconds <= LONGEST_TIMER_S]
    if _ONLY_WATCHING.search(text):
        return Cancel(target="watches")
    if _LATEST.search(text) and target in (None, "timer", "watches"):
        return Cancel(target="latest")
    if lengths:
        about = _about(without(text, (lengths[0].start, lengths[0].end)))
        return Cancel(target="timer", seconds=lengths[0].seconds, about=about)
    if target == "phrase":
        return Cancel(target="phrase", about=split_phrase(text)[0])
    if target == "timer" or (
        target not in ("slouch", "everything") and _NAMES_A_TIMER.search(text)
    ):
        return Cancel(target="timer", about=_about(text))
    if target == "watches" and not _ALL.search(text) and "that" in text.lower().split():
        return Cancel(target="latest")
    if target:
        return Cancel(target=target)
    # "Cancel the search" must not take an unrelated trigger with it.
    about = None if _ALL.search(text) else _about(text, _ANY_OBJECT)
    return Cancel(target="everything" if about or _ALL.search(text) else "latest", about=about)


def _about(text: str, *more_forms: re.Pattern[str]) -> str | None:
    if clock := find_clock_time(text):
        return trim(text[clock.start : clock.end])
    found = next(filter(None, (form.search(text) for form in (*_ABOUT, *more_forms))), None)
    return (found and trim(_NOT_A_SUBJECT.sub("", found[1]))) or None
