"""What a request to cancel is aimed at."""

from typing import Any

from schemas.actions import LONGEST_TIMER_S, Cancel
from services.foreground.commands.clock_times import find_clock_time
from services.foreground.commands.durations import find_durations
from services.foreground.commands.watches import split_phrase
from services.foreground.commands.wording import Clarification, pattern, trim, without

_TIMER = r"timers?|alarms?|remind\w*|countdowns?|wak(?:e|ing)"
_WATCH = (
    r"watch\w*|triggers?|alerts?|monitor\w*|camera|notifications?|warnings?|look\w* ?out|an eye"
)
# The first that matches is the target.
_TARGETS: dict[Any, str] = {
    "slouch": r"slouch\w*|posture|slump\w*|hunch\w*|sit(?:ting)? (?:up|straight)|how I sit|"
    r"droop\w*|stoop\w*|lean\w*|sag|spine|shoulders|neck|my back|upright",
    "hand_raised": r"hands?|arms?|wav(?:e|ing)",
    "phrase": r"listen\w*|flagging|words?|phrases?|keyword|I (?:say|mention)|you hear|ear",
    "repetition": r"count(?:ing|er)?(?! ?down)|reps?|repetitions?|squats?|push.?ups?|tally\w*",
    "person_leaves": r"leav(?:es?|ing)|exits?|depart\w*|left|gone|"
    r"(?:walk|go|head|step)\w* (?:out|away|off|home)",
    "person_enters": r"enter\w*|(?:com|walk|step|pop)\w* in|arriv\w+|(?:show|turn)s? up|"
    r"door\w*|greet\w*|visitors?|"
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
    pattern(r"\bone (?:about|for) ([^,.?!|]+)"),
    pattern(r"\bsaying ([^,.?!|]+)"),
)
_WHICH = "I'm not sure what to cancel. Name it, as in: stop watching my posture."
_JOB = pattern(r"\b(?:search|chart)")
# "Cancel my friend's order" names nothing that Deskmate does, so it takes nothing.
_OUR_DOING = pattern(
    rf"\b(?:{_TIMER}|{_WATCH}|{_TARGETS['slouch']}|{_TARGETS['repetition']}|"
    r"(?:listen|tell|told|say|warn|notif|nag|greet|announc|look|track|flag|nudg|ping|bug|buzz|beep|"
    r"wak|shout|speak|inform|check|respond|react)\w*|"
    r"know|eyes?|ear|duty|patrol|thing|stuff|business|one (?:about|for)|"
    r"(?:if|when|who) \w+)\b|\b(?:door|hands?)(?: \w+ now on| any ?more)?\W*$"
)
_END = r"(?=\W*$|[,.?!]| (?:please|now|then|for me|thanks|I|you|off|ok|okay|alright|would|will)\b)"
_THE_LOT = pattern(rf"\b(?:everything|all(?: of (?:it|them|that|those))?|the (?:whole )?lot){_END}")
_THAT = pattern(
    r"\b(?:(?:cancel|delete|remove|scrap|undo|unset|get rid of) (?:that|it|this)(?: one)?|"
    rf"(?:last|latest|most recent) (?:one|thing)|just (?:set|asked(?: for)?|added)){_END}"
)
_NOT_A_SUBJECT = pattern(
    r"\b(?:the|my|an?|current|running|active|repeating|recurring|other|kitchen|now|me|"
    r"any ?more|after all)\b"
)


def fill_cancel(text: str) -> Cancel | Clarification | None:
    if _DECLINING.search(text):
        return None
    if not _OUR_DOING.search(text):
        return _unnamed(text)
    target = next((target for target, form in _FORMS.items() if form.search(text)), None)
    lengths = [length for length in find_durations(text) if 0 < length.seconds <= LONGEST_TIMER_S]
    if _ONLY_WATCHING.search(text):
        return Cancel(target="watches")
    if _LATEST.search(text) and target in (None, "timer", "watches"):
        return Cancel(target="latest")
    if clock := find_clock_time(text):
        return Cancel(target="timer", at=clock.readings[0])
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
    if about := _about(text):
        return Cancel(target="everything", about=about)
    return _unnamed(text) or Clarification(_WHICH)


def _unnamed(text: str) -> Cancel | None:
    """With no trigger named, only "cancel that" and "cancel everything" may take one."""
    if job := _JOB.search(text):
        return Cancel(target="everything", about=job[0].lower())
    if _THAT.search(text):
        return Cancel(target="latest")
    return Cancel(target="everything") if _THE_LOT.search(text) else None


def _about(text: str) -> str | None:
    found = next(filter(None, (form.search(text) for form in _ABOUT)), None)
    return (found and trim(_NOT_A_SUBJECT.sub("", found[1]))) or None
