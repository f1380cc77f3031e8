"""The current reply: who produces it, how much has been written, and how much has been heard."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

from schemas.conversation import TurnTraced
from schemas.replies import ReplyOpened
from schemas.tool_calls import CallResult, CallsRequested
from services.broker.replies.announcements import QueuedAnnouncement
from services.broker.replies.producers import PIPELINE, SOURCE, Producer

_JUST_PLAYED = 160  # characters, about ten seconds
_ABOUT_TO_PLAY = 25  # characters, because the count of what was heard lags the loudspeaker
_FIRST_WORDS = 16  # characters, too few to tell the listener anything
_MAX_RECAP = 80  # characters that may be repeated to resume a reply at the start of its clause


class Stage(Enum):
    SPECULATIVE = auto()  # prepared before the turn has ended, and not recorded if it is dropped
    RELEASED = auto()
    PAUSED = auto()


@dataclass
class Reply:
    id: str
    progress_at: float
    turn_id: str | None = None
    question: str | None = None
    announcement: QueuedAnnouncement | None = None  # set if the reply answers no turn
    stage: Stage = Stage.SPECULATIVE
    producer: Producer = PIPELINE
    # The writer hands the reply over to this producer, unless the question is a command.
    preferred_producer: Producer = PIPELINE
    text: str = ""
    written: bool = False
    audible: bool = False
    heard: int = 0  # characters
    requested: CallsRequested | None = None  # run only once the user's turn is committed
    results: list[CallResult] = field(default_factory=list)
    notice: bool = False
    spoken_question: str = ""  # the user's words, if they were spoken and so may still continue
    asked_at: float | None = None  # when the user's turn ended
    requests: int = 0
    stages: dict[str, float] = field(default_factory=dict)

    @classmethod
    def for_announcement(cls, reply_id: str, entry: QueuedAnnouncement, now: float) -> Self:
        request = entry.request
        return cls(
            reply_id,
            now,
            question=request.text if request.is_prompt else None,
            announcement=entry,
            producer=SOURCE if request.for_omni else PIPELINE,
            notice=request.notice,
        )

    def opened_event(self) -> ReplyOpened:
        return ReplyOpened(
            reply_id=self.id,
            turn_id=self.turn_id,
            question=self.question,
            for_omni=self.preferred_producer.is_source,
            chime=self.announcement is not None and self.announcement.request.chime,
        )

    @property
    def awaits_writer(self) -> bool:
        """Whether the pipeline's writer has more text to send."""
        return not (self.written or self.producer.is_source)

    @property
    def is_source_announcement(self) -> bool:
        """Only the source has the words of such a reply, so the broker cannot repeat it."""
        return self.announcement is not None and self.producer.is_source

    @property
    def talks_over_user(self) -> bool:
        return self.announcement is not None and self.announcement.request.urgent

    @property
    def hardly_begun(self) -> bool:
        return self.heard <= min(_FIRST_WORDS, len(self.text) / 2)

    @property
    def just_played(self) -> str:
        if not self.audible:
            return ""
        return self.text[max(0, self.heard - _JUST_PLAYED) : self.heard + _ABOUT_TO_PLAY]

    @property
    def just_asked(self) -> bool:
        """Whether a question in the text ends near the playback position."""
        near = self.text[max(0, self.heard - _ABOUT_TO_PLAY) : self.heard + _ABOUT_TO_PLAY]
        return self.audible and "?" in near

    @property
    def remaining_text(self) -> str:
        """The text that was not heard, from the start of its clause if that is near."""
        clauses = [stop.end() for stop in re.finditer(r"[.?!,;:]\s|^", self.text[: self.heard + 1])]
        start = clauses[-1] if self.heard - clauses[-1] <= _MAX_RECAP else self.heard
        return self.text[start:].strip()

    def trace(self, answered_at: float) -> TurnTraced | None:
        if self.asked_at is None:
            return None
        since = {stage: round(1000 * (at - self.asked_at), 1) for stage, at in self.stages.items()}
        return TurnTraced(
            reply_id=self.id,
            latency_ms=round(1000 * (answered_at - self.asked_at), 1),
            stages_ms=dict(sorted(since.items(), key=lambda stage: stage[1])),
            requests=self.requests,
        )
