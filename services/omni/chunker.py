"""Lays the user's speech on a tape of silence, and cuts it into one whole unit each second.

The gateway says nothing unless it is fed, and may ignore `force_listen` on a short unit.
"""

import logging
from typing import Final

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.speech.pcm import Samples

log = logging.getLogger(__name__)

UNIT: Final = SPEECH_RATE  # samples: one second
MOST_WAITING = 10 * UNIT  # behind a stalled network; past this the oldest is dropped
FILLING_S = 0.25  # speech comes in pieces of 60 ms, and padding the wait would put a hole in it


class AudioChunker:
    def __init__(self, now: float) -> None:
        self.due = now + 1
        self.speaking = False
        self._tape = np.zeros(0, np.float32)
        self._speech_begins = -1  # where on the tape the latest segment does; negative once sent

    @property
    def has_news(self) -> bool:
        """Whether the user is saying something, or said something of which nothing was sent."""
        return self.speaking or self._speech_begins >= 0

    def add(self, speech: Samples, now: float) -> None:
        if not self.speaking:
            self.speaking = True
            elapsed = min(UNIT, round((now - self.due + 1) * SPEECH_RATE))
            self._tape = np.pad(self._tape, (0, max(0, elapsed - len(speech) - len(self._tape))))
            self._speech_begins = len(self._tape)
        self._tape = np.concatenate((self._tape, speech))
        if len(self._tape) > MOST_WAITING:
            log.warning("the network is behind: dropped a second of speech")
            self._cut(max(UNIT, len(self._tape) - MOST_WAITING))

    def pause(self) -> None:
        self.speaking = False

    def take(self, now: float) -> Samples | None:
        """The next unit, if it is time. After a stall, speech is caught up and silence is not."""
        filling = self.speaking and len(self._tape) < UNIT
        if now < self.due + FILLING_S * filling:
            return None
        if not len(self._tape):  # `audio` went away in the middle of a segment
            self.speaking = False
        unit = self._cut(UNIT)
        self.due = max(self.due + 1, now + 1 - FILLING_S) if len(self._tape) < UNIT else now
        return np.pad(unit, (0, UNIT - len(unit)))

    def _cut(self, count: int) -> Samples:
        head, self._tape = self._tape[:count], self._tape[count:]
        self._speech_begins -= count
        return head
