"""What the user says.

A *segment* is one unbroken stretch of speech; its number only ever grows. A *turn* is the run of
segments that gets one answer.
"""

from typing import Final, Literal

from pydantic import Field

from schemas.base import Event

SPEECH_RATE: Final = 16_000  # Hz, of all speech on its way to recognition
MAX_TYPED_CHARACTERS: Final = 8_000


class UserStartedSpeaking(Event):
    """A segment began."""

    type: Literal["user_started_speaking"] = "user_started_speaking"
    segment: int
    # Captured during playback or its reverberation, so the words may be an echo.
    maybe_echo: bool = False


class UserAudio(Event):
    """The next piece of a segment. The first holds the look-back; no sample is sent twice."""

    type: Literal["user_audio"] = "user_audio"
    segment: int
    pcm: bytes  # mono little-endian int16 at SPEECH_RATE


class UserPaused(Event):
    """A segment ended at the first sign of silence. The turn may go on."""

    type: Literal["user_paused"] = "user_paused"
    segment: int
    silence_s: float  # how long ago the speech ended, input latency included


class PartialTranscript(Event):
    """The words so far, from `first_segment` into `segment`, while the user still speaks."""

    type: Literal["partial_transcript"] = "partial_transcript"
    first_segment: int
    segment: int
    text: str


class FinalTranscript(Event):
    """All words from `first_segment` to the end of `segment`. Empty if it was not speech."""

    type: Literal["final_transcript"] = "final_transcript"
    first_segment: int
    segment: int
    text: str


class EndingJudged(Event):
    """How likely the turn is to be over after `segment`, judged from intonation and rhythm."""

    type: Literal["ending_judged"] = "ending_judged"
    segment: int
    probability: float = Field(ge=0, le=1)


class UserFinishedSpeaking(Event):
    """The turn ended with `segment`, and `text` is committed."""

    type: Literal["user_finished_speaking"] = "user_finished_speaking"
    segment: int
    text: str


class SpeechDismissed(Event):
    """The speech up to `segment` is not a turn, but a noise, an echo or a backchannel."""

    type: Literal["speech_dismissed"] = "speech_dismissed"
    segment: int
    reason: Literal["noise", "echo", "backchannel"]


class UserTyped(Event):
    """A whole typed turn. The sender picks a unique `turn_id`, which identifies the reply."""

    type: Literal["user_typed"] = "user_typed"
    turn_id: str = Field(max_length=100)
    text: str = Field(min_length=1, max_length=MAX_TYPED_CHARACTERS)
    from_program: bool = False  # if so, it waits until other programs' turns are answered


class TurnQueued(Event):
    """A program's turn has to wait. It is not `accepted` if the queue is full."""

    type: Literal["turn_queued"] = "turn_queued"
    turn_id: str
    accepted: bool
