"""The slots of a timer: when, how often, and what to say."""

from datetime import datetime, timedelta

from schemas.actions import LONGEST_TIMER_S, Timer
from services.foreground.commands.clock_times import ClockTime, find_clock_time
from services.foreground.commands.durations import Duration, bare_minutes, find_durations
from services.foreground.commands.reactions import words_to_say
from services.foreground.commands.wording import (
    Clarification,
    pattern,
    sentence,
    trim,
    without,
)
from services.runtime.person import to_user

SHORTEST_S = 1  # saying anything takes about this long
EARLIEST_WAKING_HOUR = 6  # "tomorrow at three" is the afternoon, "tomorrow at seven" the morning

_HEDGE = r"(?:(?:about|around|like|roughly|exactly|another|say|just),? )*"
_LEAD = pattern(rf"\b(?:(?P<word>every|each|in|after|for|when|once|per) {_HEDGE})?$")
_TRAIL = pattern(
    r"(?: from now| later|'?s? time| (?:is|are) (?:up|over)| (?:has|have) (?:passed|gone by)|"
    r"(?P<noun> (?:timer|countdown|alarm)))"
)
_CORRECTION = pattern(r"\b(?:no|actually|sorry|I mean|make (?:it|that)|rather)\b[ ,.\w]{0,12}$")
_REPEATING = pattern(r"\b(?:every|each|hourly|daily|intervals?|repeating|recurring|on repeat)\b")
_PER = pattern(r"\b(?:(?P<once>once)|twice) (?:an?|per) (?:minute|hour|day)")
_DAILY = pattern(r"\b(?:every|each) (?:day|morning|afternoon|evening|night)\b")
_OTHER_DAY = pattern(
    r"\b(?:on|next|every|this) (?:(?:mon|tues|wednes|thurs|fri|satur|sun|week)day|month|year)"
)
_DAY_PART = pattern(
    r"\b(?:tomorrow(?: morning| afternoon| evening| night)?|tonight|today|daily|"
    r"(?:this|in the|every|each) (?:day|morning|afternoon|evening|night))\b"
)
_SUBJECT = (
    r"(?P<subject>[^|]+?)(?=$| ?\||[.?!](?: |$)|"
    r",? (?:so |and )?(?:remind me|tell me|set an? (?:timer|alarm)|can you))"
)
_ADDRESS = r"(?:\b(?:me|us|reminder|timer|alarm|nudge|shout|know)\b[ ,|]*|\|[ ,]*)(?:please )?"
_ANNOUNCEMENTS = (
    (pattern(rf"{_ADDRESS}not to {_SUBJECT}"), "Remember not to {}"),
    (pattern(rf"(?:{_ADDRESS}|\bforget |\btime )to (?!remind){_SUBJECT}"), "Time to {}"),
    (pattern(rf"{_ADDRESS}(?:that |(?=I have|I've|I need|it's)){_SUBJECT}"), "{}"),
    (pattern(rf"{_ADDRESS}(?:about|of) {_SUBJECT}"), "This is your reminder about {}"),
    (
        pattern(rf"\b(?:I (?:need|have|want|'ve got) to|so I can|make sure I) {_SUBJECT}"),
        "Time to {}",
    ),
    (pattern(rf"{_ADDRESS}(?:for (?:the|my)|called|named) {_SUBJECT}"), "Your {} timer is done"),
    (
        pattern(
            r"(?:\b(?:an?|the|my)|\|) +(?!new|quick|second|short|countdown|repeating|recurring|"
            r"little|set|start|an? )(?P<subject>[a-z]+) timer"
        ),
        "Your {} timer is done",
    ),
)


def fill_timer(text: str, now: datetime, answer: str = "") -> Timer | Clarification:
    if _OTHER_DAY.search(text):
        return Clarification("I have no calendar, only timers and times of day.")
    if answer:
        text = _with_answer(text, trim(answer))
    clock, length = find_clock_time(text), _the_wait(text)
    # In "remind me in ten minutes about the call at three", the time is part of the subject.
    if clock and not (length and _weight(length, text) > 1 and not _DAILY.search(text)):
        return _at_time(clock, text, now)
    if length:
        return _after(length, text)
    if minutes := bare_minutes(text):
        return _after(minutes, text)
    if "timer" in text.lower() or "countdown" in text.lower():
        return Clarification("For how long?")
    return Clarification("For what time?" if "alarm" in text.lower() else "When should I tell you?")


def _with_answer(text: str, answer: str) -> str:
    """A bare "six" is a time for an alarm, and minutes for anything else."""
    if refused := _the_wait(text):
        text = without(text, (refused.start, refused.end))
    return f"{trim(text)} | {'at' if 'alarm' in text.lower() else 'for'} {answer}"


def _lead_word(length: Duration, text: str) -> tuple[str, int]:
    """The word that introduces a duration, and where it starts."""
    lead = _LEAD.search(text, max(0, length.start - 40), length.start)
    return ((lead["word"] or "").lower(), lead.start()) if lead else ("", length.start)


def _weight(length: Duration, text: str) -> int:
    """How surely this is the wait: "in an hour, remind me to walk for ten minutes" has two."""
    word = _lead_word(length, text)[0]
    if _CORRECTION.search(text, max(0, length.start - 30), length.start):
        return 5
    if word in ("every", "each", "per"):
        return 4
    if word in ("in", "after") or _TRAIL.match(text, length.end):
        return 3
    if word == "for":
        return 2 if text[: length.start].lower().endswith(("timer for ", "alarm for ")) else 1
    return 0


def _the_wait(text: str) -> Duration | None:
    return max(find_durations(text), key=lambda length: _weight(length, text), default=None)


def _after(length: Duration, text: str) -> Timer | Clarification:
    rate = _PER.search(text)
    seconds = length.seconds / 2 if rate and not rate["once"] else length.seconds
    if not SHORTEST_S <= seconds <= LONGEST_TIMER_S:
        return Clarification("I can time anything from a second to a week. How long should it be?")
    trail = _TRAIL.match(text, length.end)
    end = trail.end() if trail and not trail["noun"] else length.end
    word, start = _lead_word(length, text)
    repeating = word not in ("in", "after") and bool(rate or _REPEATING.search(text))
    say = _announcement(without(text, (rate.start() if rate else start, end)))
    return Timer(seconds=seconds, repeating=repeating, say=say)


def _at_time(clock: ClockTime, text: str, now: datetime) -> Timer:
    say = _announcement(_DAY_PART.sub("|", without(text, (clock.start, clock.end))))
    repeating = bool(_DAILY.search(text)) or "daily" in text.lower()
    due = clock.next_after(now)
    if repeating or "tomorrow" in text.lower():
        waking = [at for at in clock.readings if at.hour >= EARLIEST_WAKING_HOUR]
        due = datetime.combine(now.date() + timedelta(days=1), min(waking or clock.readings))
    if not repeating and due - now > timedelta(days=1):  # `at` would fire today
        return Timer(seconds=round((due - now).total_seconds()), say=say)
    return Timer(at=due.time(), repeating=repeating, say=say)


def _announcement(text: str) -> str | None:
    if words := words_to_say(text):
        return words
    for form, frame in _ANNOUNCEMENTS:
        if (found := form.search(text)) and (subject := trim(found["subject"])):
            return sentence(frame.format(to_user(subject)))
    return None
