"""Keeps a reply whole across a break in the line. Free of I/O."""

from collections import deque

import numpy as np

from services.audio.devices.base import Step
from services.audio.frames import frames
from services.speech.pcm import Samples

# What was sent last is still in the browser's buffers when it goes, and a word is best heard whole.
SENT_AGAIN = frames(0.5)


class OutageBuffer:
    def __init__(self, step: Step, frame: int) -> None:
        self._step = step
        self._silence = np.zeros(frame, np.float32)
        self._sent: deque[Samples] = deque(maxlen=SENT_AGAIN)
        self._owed: deque[Samples] = deque()
        self._broken = False

    def exchange(self, microphone: Samples) -> Samples:
        """A frame came from the page, and gets one in return."""
        if self._broken:
            self._broken = False
            self._owed = deque(self._sent if self._sounding else ())
        return self._owed.popleft() if self._owed else self._advance(microphone)

    def interrupt(self) -> None:
        """What was sent lately may not have been heard."""
        self._broken = True

    def wait(self, expected_back: bool) -> None:
        """No frame came. Time goes on in silence, but stands for a reply that can yet be heard."""
        self.interrupt()
        if not expected_back:
            self._step(self._silence)
            self._sent.clear()
        elif not self._sounding:
            self._advance(self._silence)

    @property
    def _sounding(self) -> bool:
        return any(frame.any() for frame in self._sent)

    def _advance(self, microphone: Samples) -> Samples:
        self._sent.append(self._step(microphone))
        return self._sent[-1]
