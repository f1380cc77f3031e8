"""Vision gives way while an answer is being got ready, and is never kept waiting for long."""

import math

from schemas.base import Event
from schemas.hearing import SpeechDismissed, UserPaused, UserStartedSpeaking
from schemas.replies import PlaybackProgress

CUES = (UserPaused, UserStartedSpeaking, SpeechDismissed, PlaybackProgress)
LONGEST_HOLD_S = 1.0  # most answers have begun by then
LONGEST_BLIND_S = 1.25  # between two looks, however often the user pauses


class InferenceThrottle:
    def __init__(self) -> None:
        self._paused_s = -math.inf
        self._looked_s = -math.inf
        self._playing: str | None = None

    def hear(self, event: Event, now: float) -> None:
        match event:
            case UserPaused():
                self._paused_s = now
            case PlaybackProgress(reply_id=reply_id) if reply_id != self._playing:
                self._playing, self._paused_s = reply_id, -math.inf
            case UserStartedSpeaking() | SpeechDismissed():
                self._paused_s = -math.inf

    def take_turn(self, now: float) -> bool:
        """Say whether a frame may be looked at now, and if so count it as looked at."""
        if now < min(self._paused_s + LONGEST_HOLD_S, self._looked_s + LONGEST_BLIND_S):
            return False
        self._looked_s = now
        return True
