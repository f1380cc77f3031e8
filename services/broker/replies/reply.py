"""The one reply in existence: what has been written of it, and what has been heard."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from schemas.conversation import TurnTraced
from schemas.tool_calls import CallResult, CallsRequested
from services.broker.replies.announcements import QueuedAnnouncement

_JUST_PLAYED = 160  # characters, about ten seconds
_ABOUT_TO_PLAY = 25  # characters: the count of what was heard trails the loudspeaker
_FIRST_WORDS = 16  # characters, which tell the listener nothing yet
_LONGEST_RECAP = 80  # characters said again to take up a cut reply at the start of its clause


class Stage(Enum):
    GUESSED = auto()  # worked on ahead of the turn's end; leaves no trace if it is dropped
    RELEASED = auto()
    PAUSED = auto()


@dataclass
class Reply:
    id: str
    progress_at: float
    turn_id: str | None = None
    question: str | None = None
    unasked: QueuedAnnouncement | None = None
    stage: Stage = Stage.GUESSED
    text: str = ""
    written: bool = False
    audible: bool = False
    heard: int = 0  # characters
    requested: CallsRequested | None = None  # run once the turn stands
    results: list[CallResult] = field(default_factory=list)
    notice: bool = False
    spoken_question: str = ""  # the user's words, if they were spoken and so may yet go on
    asked_at: float | None = None  # when the user's turn ended
    requests: int = 0
    for_omni: bool = False  # unless it turns out to be a command
    handed_over: bool = False  # `omni` writes and voices it
    stages: dict[str, float] = field(default_factory=dict)

    @property
    def talks_over_user(self) -> bool:
        return self.unasked is not None and self.unasked.announcement.urgent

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
        """Whether a question ended about where playback is."""
        near = self.text[max(0, self.heard - _ABOUT_TO_PLAY) : self.heard + _ABOUT_TO_PLAY]
        return self.audible and "?" in near

    @property
    def rest(self) -> str:
        """What is left to say, from a natural place to start."""
        clauses = [stop.end() for stop in re.finditer(r"[.?!,;:]\s|^", self.text[: self.heard + 1])]
        start = clauses[-1] if self.heard - clauses[-1] <= _LONGEST_RECAP else self.heard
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
