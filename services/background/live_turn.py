"""Whether a turn needs the processor: from the user's first sound until the reply is written."""

from schemas.base import Event
from schemas.hearing import SpeechDismissed, UserFinishedSpeaking, UserStartedSpeaking, UserTyped
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened

LONGEST_HOLD_S = 20.0  # in case the event that ends a hold is lost
SETTLE_S = 0.3  # a short reply is written before its first sound has been synthesised


class LiveTurn:
    inputs = (
        UserStartedSpeaking,
        UserFinishedSpeaking,
        SpeechDismissed,
        UserTyped,
        ReplyOpened,
        ReplyFinished,
        ReplyCancelled,
    )

    def __init__(self) -> None:
        # Two holds, because a reply is often guessed, and written, before the speech is over.
        self._speech_until = 0.0
        self._reply_until = 0.0
        self._reply_id: str | None = None

    @property
    def over_at(self) -> float:
        return max(self._speech_until, self._reply_until)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case UserStartedSpeaking():
                self._speech_until = now + LONGEST_HOLD_S
            case UserFinishedSpeaking() | SpeechDismissed():
                self._speech_until = min(self._speech_until, now + SETTLE_S)
            case UserTyped():
                self._reply_id, self._reply_until = None, now + LONGEST_HOLD_S
            case ReplyOpened(question=str()):
                self._reply_id, self._reply_until = event.reply_id, now + LONGEST_HOLD_S
            case ReplyOpened():
                self._reply_until = min(self._reply_until, now + SETTLE_S)
            case ReplyFinished() | ReplyCancelled() if event.reply_id == self._reply_id:
                self._reply_until = min(self._reply_until, now + SETTLE_S)
