"""The expected outcomes of a scripted line, detected from events. This module does no I/O."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from schemas.base import Event
from schemas.conversation import TurnRecorded
from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.jobs import JobsChanged
from schemas.replies import ReplyOpened
from schemas.translation import TranslateModeChanged, TranslationChunk

Kind = TypeVar("Kind", bound=Event)


@dataclass(frozen=True)
class Expectation:
    inputs: ClassVar[tuple[type[Event], ...]] = (
        *(UserStartedSpeaking, UserPaused, ReplyOpened, TurnRecorded),
        *(JobsChanged, TranslateModeChanged, TranslationChunk),
    )

    name: str
    is_met: Callable[[Sequence[Event]], bool]


def every(kind: type[Kind], events: Sequence[Event]) -> list[Kind]:
    return [event for event in events if isinstance(event, kind)]


def _reply_completed(events: Sequence[Event], *, is_answer: bool) -> bool:
    replies = {it.reply_id for it in every(ReplyOpened, events) if bool(it.turn_id) == is_answer}
    turns = (it.turn for it in every(TurnRecorded, events))
    return any(turn.id in replies and not turn.interrupted for turn in turns)


def _no_job_left(events: Sequence[Event]) -> bool:
    return not any(jobs.running for jobs in every(JobsChanged, events)[-1:])


def _translation_caught_up(events: Sequence[Event]) -> bool:
    spoken = [it.segment for it in events if isinstance(it, UserStartedSpeaking | UserPaused)]
    translated = [it.segment for it in every(TranslationChunk, events)]
    gave_up = any(not mode.on for mode in every(TranslateModeChanged, events))
    return gave_up or max(translated, default=-1) >= max(spoken, default=-1)


ANSWER = Expectation("an answer", lambda events: _reply_completed(events, is_answer=True))
ANNOUNCEMENT = Expectation(
    "anything said unasked", lambda events: _reply_completed(events, is_answer=False)
)
NO_JOB_LEFT = Expectation("the end of the job", _no_job_left)
TRANSLATION = Expectation("a translation of all of it", _translation_caught_up)
