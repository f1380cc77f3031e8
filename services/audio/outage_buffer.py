"""Keeps a reply complete across a break in the browser's connection. It does no I/O."""

from collections import deque

import numpy as np

from services.audio.devices.base import Step
from services.audio.frames import frames
from services.speech.pcm import Samples

# This much is sent again after a break. The latest audio was still in the browser's buffers when
# the connection dropped, and a word is easier to understand from its start.
RESENT_FRAMES = frames(0.5)


class OutageBuffer:
    def __init__(self, step: Step, frame: int) -> None:
        self._step = step
        self._silence = np.zeros(frame, np.float32)
        self._sent: deque[Samples] = deque(maxlen=RESENT_FRAMES)
        self._to_resend: deque[Samples] = deque()
        self._interrupted = False

    def exchange(self, microphone: Samples) -> Samples:
        """Takes a frame from the page and returns the frame to send back."""
        if self._interrupted:
            self._interrupted = False
            self._to_resend = deque(self._sent if self._sounding else ())
        return self._to_resend.popleft() if self._to_resend else self._advance(microphone)

    def interrupt(self) -> None:
        """Marks a break, after which the most recent audio is sent again."""
        self._interrupted = True

    def wait(self, expected_back: bool) -> None:
        """Handles a frame that did not arrive, by feeding silence to the pipeline.

        If the page is expected back while a reply is playing, the pipeline is paused instead.
        """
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
