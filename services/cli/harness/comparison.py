"""What it means for a service to say the same again: what is ignored, and how close is close."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from schemas.base import Event
from schemas.call import CallChanged, CallEnded, CallOffered
from schemas.conversation import History, TurnTraced
from schemas.facts import FactsChanged, FactsForgotten, ForgetRequested
from schemas.hearing import (
    EndingJudged,
    FinalTranscript,
    PartialTranscript,
    UserAudio,
    UserPaused,
    UserStartedSpeaking,
    UserTyped,
)
from schemas.jobs import CancelRequested, JobsChanged
from schemas.listening import ListeningChanged, ListeningRequested
from schemas.machines import RestartRequested
from schemas.page import PageServed
from schemas.preview import PreviewFrame, PreviewRequested, Snapshot, SnapshotRequested
from schemas.replies import (
    AnnouncementRequested,
    PlaybackProgress,
    ReplyHeard,
    ReplyText,
    SpeechAudio,
)
from schemas.settings import SettingsChanged
from schemas.system import Heartbeat, Notice, Ping, StateRequested
from schemas.tool_calls import CallsFinished
from schemas.translation import TranslateModeChanged
from schemas.triggers import AlertsChanged, TriggersChanged
from schemas.turn_state import TurnStateChanged
from schemas.usage import UsageChanged, UsageReported
from schemas.vision import PersonCountChanged
from services.cli.commands.tail import describe

_SHELL_EVENTS = (Heartbeat, Ping, StateRequested)
# Sent again whenever someone joins, so only a change counts.
_STATES = (
    *(TriggersChanged, AlertsChanged, JobsChanged),
    *(TranslateModeChanged, PageServed, PersonCountChanged),
)
# A replay has nobody at the page, and no sound card or call.
_CLICKS = (
    *(UserTyped, CancelRequested, PreviewRequested, ForgetRequested, ListeningRequested),
    *(CallOffered, CallEnded, SettingsChanged, RestartRequested),
)
_OF_A_MICROPHONE = (UserStartedSpeaking, UserAudio, UserPaused, ListeningChanged, CallChanged)


@dataclass(frozen=True)
class Tolerance:
    of: str
    absolute: float = 0
    relative: float = 0

    def __str__(self) -> str:
        share = f" + {self.relative:.0%}" if self.relative else ""
        return f"{self.of} within {self.absolute:g}{share}"

    def allows(self, then: float | str, now: float | str) -> bool:
        if isinstance(then, str) or isinstance(now, str):
            old, new = (re.findall(r"\w+", str(text).lower()) for text in (then, now))
            return 1 - difflib.SequenceMatcher(None, old, new, False).ratio() <= self.absolute
        return abs(now - then) <= self.absolute + self.relative * abs(then)


WORDS = Tolerance("share of words changed", 0.2)  # a final may build on partials, which vary
ENDING = Tolerance("end-of-turn probability", 0.1)
SYNTHESISED = Tolerance("seconds synthesised", 0.3, 0.2)  # Piper draws its durations at random
PLAYED = Tolerance("seconds played", 0.1)
LATENCY = Tolerance("latency in ms", 250)  # the time that an event waited is not recorded


@dataclass(frozen=True)
class Rules:
    ignored_events: tuple[type[Event], ...] = ()
    ignored_fields: tuple[str, ...] = ()
    # Flat out, it may finish work that was overtaken the first time, so it may say more.
    works_aside: bool = False
    has_own_clock: bool = False  # a device's, so it can only be paced
    beside: tuple[str, ...] = ()  # services that it calls directly


_RULES = {
    # Facts date from other talks. What this one does to them shows in its turns.
    # The turn state only sums up events that are compared, and older recordings do not have it.
    "broker": Rules(
        (History, FactsChanged, UsageChanged, TurnStateChanged),
        ("at", "due", "next_at", "left_s", "start"),
    ),
    "asr": Rules((PartialTranscript,), works_aside=True),
    "tts": Rules(works_aside=True),
    "foreground": Rules((ReplyText, UsageReported, Notice), works_aside=True, beside=("llm",)),
    "audio": Rules((*_OF_A_MICROPHONE, Notice), works_aside=True, has_own_clock=True),
    "background": Rules(
        (UsageReported,), ("text", "sources", "drawing"), works_aside=True, beside=("llm",)
    ),
    "omni": Rules(
        (ReplyText, SnapshotRequested, UsageReported, Notice), works_aside=True, has_own_clock=True
    ),
    "watchers": Rules(ignored_fields=("fresh_for_s",), works_aside=True),
    "web": Rules((*_CLICKS, Notice), ("address",)),
    "vision": Rules(
        (PreviewFrame, Snapshot, CallChanged),
        ("at_s", "age_s", "restated"),
        works_aside=True,
        has_own_clock=True,
    ),
}


# Version 1 of a recording has no results or alerts, and other words and ids for its commands.
_UNLIKE_VERSION_1 = {
    "broker": Rules(
        (CallsFinished, AlertsChanged, FactsForgotten, AnnouncementRequested),
        (
            *("id", "job_id", "ids", "text", "said", "description"),
            *("result", "notice", "chime", "last_drawing"),
        ),
    ),
    "foreground": Rules(ignored_fields=("arguments", "notice")),
}


def rules_for(service: str, is_version_1: bool = False) -> Rules:
    """Unless the tables say otherwise, a service must repeat itself exactly."""
    rules = _RULES.get(service, Rules())
    more = _UNLIKE_VERSION_1.get(service, Rules()) if is_version_1 else Rules()
    return replace(
        rules,
        ignored_events=rules.ignored_events + more.ignored_events,
        ignored_fields=rules.ignored_fields + more.ignored_fields,
    )


@dataclass(frozen=True)
class Observation:
    """`claim` must recur exactly, and `value` within `tolerance`."""

    claim: str
    value: float | str = 0
    tolerance: Tolerance | None = None
    work_id: str | None = None  # of the reply or job

    @property
    def subject(self) -> str:
        """Any outcome of the same piece of work ends the wait for it, be it right or wrong."""
        return self.work_id or self.claim


class Observations:
    """One run's events, reduced to the facts that do not depend on how they were cut or timed."""

    def __init__(self, rules: Rules) -> None:
        self.facts: list[Observation] = []
        self._rules = rules
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._states: dict[type[Event], Observation] = {}

    def take(self, event: Event) -> Observation | None:
        if isinstance(event, _SHELL_EVENTS + self._rules.ignored_events):
            return None
        fact = self._fact(event)
        if not fact or self._states.get(type(event)) == fact:
            return None
        if isinstance(event, _STATES):
            self._states[type(event)] = fact
        self.facts.append(fact)
        return fact

    def _fact(self, event: Event) -> Observation | None:
        name = event.topic()
        match event:
            case FinalTranscript():
                return Observation(
                    f"{name} of {event.first_segment} to {event.segment}", event.text, WORDS
                )
            case EndingJudged():
                return Observation(f"{name} of {event.segment}", event.probability, ENDING)
            case TurnTraced():
                return Observation(f"{name} of {event.reply_id}", event.latency_ms, LATENCY)
            case SpeechAudio():
                self._seconds[event.reply_id] += len(event.pcm) / 2 / event.sample_rate
                if not event.last:
                    return None
                seconds = self._seconds.pop(event.reply_id)
                return Observation(f"{name} of {event.reply_id}", seconds, SYNTHESISED)
            case PlaybackProgress(finished=True):
                return Observation(f"{name} to the end of {event.reply_id}", event.played_s, PLAYED)
            case PlaybackProgress() | ReplyHeard(finished=False):
                return None
        work_id = getattr(event, "reply_id", None) or getattr(event, "job_id", None)
        return Observation(f"{name} {describe(event, self._rules.ignored_fields)}", work_id=work_id)


def differences(then: list[Observation], now: list[Observation], rules: Rules) -> Iterator[str]:
    if rules.works_aside:  # the order of separate pieces of work is chance
        then, now = (sorted(facts, key=lambda fact: fact.claim) for facts in (then, now))
    matcher = difflib.SequenceMatcher(None, [f.claim for f in then], [f.claim for f in now], False)
    for change, first, last, new_first, new_last in matcher.get_opcodes():
        old, new = then[first:last], now[new_first:new_last]
        if change == "equal":
            for a, b in zip(old, new, strict=True):
                if a.tolerance and not a.tolerance.allows(a.value, b.value):
                    yield f"changed: {a.claim}: was {a.value!r}, is {b.value!r}"
        else:
            yield from (f"missing: {fact.claim}" for fact in old)
            yield from (f"extra: {fact.claim}" for fact in new if not rules.works_aside)
