"""Rules for comparing replayed output with a recording: what is ignored, and the tolerances."""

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

_RUNTIME_EVENTS = (Heartbeat, Ping, StateRequested)
# State events are published again whenever a subscriber joins, so only changes are compared.
_STATE_EVENTS = (
    *(TriggersChanged, AlertsChanged, JobsChanged),
    *(TranslateModeChanged, PageServed, PersonCountChanged),
)
# A replay has no user on the page, no sound card and no call, so these events cannot recur.
_PAGE_EVENTS = (
    *(UserTyped, CancelRequested, PreviewRequested, ForgetRequested, ListeningRequested),
    *(CallOffered, CallEnded, SettingsChanged, RestartRequested),
)
_MICROPHONE_EVENTS = (UserStartedSpeaking, UserAudio, UserPaused, ListeningChanged, CallChanged)


@dataclass(frozen=True)
class Tolerance:
    of: str
    absolute: float = 0
    relative: float = 0

    def __str__(self) -> str:
        share = f" + {self.relative:.0%}" if self.relative else ""
        return f"{self.of} within {self.absolute:g}{share}"

    def allows(self, recorded: float | str, replayed: float | str) -> bool:
        if isinstance(recorded, str) or isinstance(replayed, str):
            old, new = (re.findall(r"\w", str(text).lower()) for text in (recorded, replayed))
            return 1 - difflib.SequenceMatcher(None, old, new, False).ratio() <= self.absolute
        return abs(replayed - recorded) <= self.absolute + self.relative * abs(recorded)


# A final transcript builds on partial transcripts, which vary between runs. So an unclear sound may
# be written as other words, though with much the same letters.
WORDS = Tolerance("share of letters changed", 0.2)
ENDING = Tolerance("end-of-turn probability", 0.1)
SYNTHESISED = Tolerance("seconds synthesised", 0.3, 0.2)  # Piper draws its durations at random
PLAYED = Tolerance("seconds played", 0.1)
LATENCY = Tolerance("latency in ms", 250)  # the time that an event waited is not recorded


@dataclass(frozen=True)
class Rules:
    ignored_events: tuple[type[Event], ...] = ()
    ignored_fields: tuple[str, ...] = ()
    # The service works in the background. In an unpaced replay it may finish work that was
    # superseded in the recorded run, so extra outputs are allowed.
    is_asynchronous: bool = False
    has_own_clock: bool = False  # it follows a device's clock, so its replay is always paced
    dependencies: tuple[str, ...] = ()  # services that it calls directly


_RULES = {
    # Facts come from earlier conversations. Changes to them in this one show in the compared turns.
    # The turn state only summarises events that are compared, and older recordings lack it.
    "broker": Rules(
        (History, FactsChanged, UsageChanged, TurnStateChanged),
        ("at", "due", "next_at", "left_s", "start"),
    ),
    "asr": Rules((PartialTranscript,), is_asynchronous=True),
    "tts": Rules(is_asynchronous=True),
    "foreground": Rules(
        (ReplyText, UsageReported, Notice), is_asynchronous=True, dependencies=("llm",)
    ),
    "audio": Rules((*_MICROPHONE_EVENTS, Notice), is_asynchronous=True, has_own_clock=True),
    "background": Rules(
        (UsageReported,),
        ("text", "sources", "drawing"),
        is_asynchronous=True,
        dependencies=("llm",),
    ),
    "omni": Rules(
        (ReplyText, SnapshotRequested, UsageReported, Notice),
        is_asynchronous=True,
        has_own_clock=True,
    ),
    "watchers": Rules(ignored_fields=("fresh_for_s",), is_asynchronous=True),
    "web": Rules((*_PAGE_EVENTS, Notice), ("address",)),
    "vision": Rules(
        (PreviewFrame, Snapshot, CallChanged),
        ("at_s", "age_s", "restated"),
        is_asynchronous=True,
        has_own_clock=True,
    ),
}


# Version 1 recordings have no results or alerts, and their commands use different words and ids.
_VERSION_1_RULES = {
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
    """Return the comparison rules. A service without an entry must repeat its output exactly."""
    rules = _RULES.get(service, Rules())
    extra = _VERSION_1_RULES.get(service, Rules()) if is_version_1 else Rules()
    return replace(
        rules,
        ignored_events=rules.ignored_events + extra.ignored_events,
        ignored_fields=rules.ignored_fields + extra.ignored_fields,
    )


@dataclass(frozen=True)
class Observation:
    """One comparable output. `claim` must match exactly, and `value` within `tolerance`."""

    claim: str
    value: float | str = 0
    tolerance: Tolerance | None = None
    work_id: str | None = None  # of the reply or job

    @property
    def subject(self) -> str:
        """The key that a replay waits on. Any output for the same work ends the wait, even if
        wrong.
        """
        return self.work_id or self.claim


class Observations:
    """One run's events, reduced to observations that do not depend on chunking or timing."""

    def __init__(self, rules: Rules) -> None:
        self.items: list[Observation] = []
        self._rules = rules
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._states: dict[type[Event], Observation] = {}

    def handle(self, event: Event) -> Observation | None:
        if isinstance(event, _RUNTIME_EVENTS + self._rules.ignored_events):
            return None
        observation = self._observe(event)
        if not observation or self._states.get(type(event)) == observation:
            return None
        if isinstance(event, _STATE_EVENTS):
            self._states[type(event)] = observation
        self.items.append(observation)
        return observation

    def _observe(self, event: Event) -> Observation | None:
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


def differences(
    recorded: list[Observation], replayed: list[Observation], rules: Rules
) -> Iterator[str]:
    if rules.is_asynchronous:  # independent tasks finish in no fixed order
        recorded, replayed = (
            sorted(items, key=lambda observation: observation.claim)
            for items in (recorded, replayed)
        )
    matcher = difflib.SequenceMatcher(
        None, [f.claim for f in recorded], [f.claim for f in replayed], False
    )
    for change, first, last, new_first, new_last in matcher.get_opcodes():
        old, new = recorded[first:last], replayed[new_first:new_last]
        if change == "equal":
            for a, b in zip(old, new, strict=True):
                if a.tolerance and not a.tolerance.allows(a.value, b.value):
                    yield f"changed: {a.claim}: was {a.value!r}, is {b.value!r}"
        else:
            yield from (f"missing: {observation.claim}" for observation in old)
            yield from (
                f"extra: {observation.claim}" for observation in new if not rules.is_asynchronous
            )
