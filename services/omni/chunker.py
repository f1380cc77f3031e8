"""Places the user's speech in a buffer of silence, and cuts one full unit from it each second.

The gateway produces output only in response to input, and may ignore `force_listen` on a short
unit.
"""

import logging
from typing import Final

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.speech.pcm import Samples

log = logging.getLogger(__name__)

UNIT: Final = SPEECH_RATE  # samples: one second
MAX_WAITING = 10 * UNIT  # samples held while the network stalls; past this the oldest are dropped
# A unit waits this long for speech, which comes in 60 ms pieces, as padding would leave a gap.
FILLING_S = 0.25


class AudioChunker:
    def __init__(self, now: float) -> None:
        self.due = now + 1
        self.speaking = False
        self._buffer = np.zeros(0, np.float32)
        # Where the latest segment starts in the buffer; negative once sent.
        self._speech_begins = -1

    @property
    def has_new_speech(self) -> bool:
        """Whether the user is speaking, or has said something of which nothing was sent yet."""
        return self.speaking or self._speech_begins >= 0

    def add(self, speech: Samples, now: float) -> None:
        if not self.speaking:
            self.speaking = True
            elapsed = min(UNIT, round((now - self.due + 1) * SPEECH_RATE))
            self._buffer = np.pad(
                self._buffer, (0, max(0, elapsed - len(speech) - len(self._buffer)))
            )
            self._speech_begins = len(self._buffer)
        self._buffer = np.concatenate((self._buffer, speech))
        if len(self._buffer) > MAX_WAITING:
            log.warning("the network is behind: dropped a second of speech")
            self._cut(max(UNIT, len(self._buffer) - MAX_WAITING))

    def pause(self) -> None:
        self.speaking = False

    def take(self, now: float) -> Samples | None:
        """The next unit, if due. After a stall, speech is caught up and silence is skipped."""
        filling = self.speaking and len(self._buffer) < UNIT
        if now < self.due + FILLING_S * filling:
            return None
        if not len(self._buffer):  # `audio` stopped in the middle of a segment
            self.speaking = False
        unit = self._cut(UNIT)
        self.due = max(self.due + 1, now + 1 - FILLING_S) if len(self._buffer) < UNIT else now
        return np.pad(unit, (0, UNIT - len(unit)))

    def _cut(self, count: int) -> Samples:
        head, self._buffer = self._buffer[:count], self._buffer[count:]
        self._speech_begins -= count
        return head
