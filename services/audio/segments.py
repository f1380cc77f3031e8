"""Publishes the user's speech as segments, and no audio between them.

Each segment starts with a look-back: the audio from just before speech was detected.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from schemas.hearing import UserAudio, UserPaused, UserStartedSpeaking
from services.audio.frames import FRAMES_PER_S, frames
from services.runtime.service import Publish
from services.speech.pcm import Samples, to_pcm

LOOK_BACK = frames(0.6)  # over noise, a soft first word can be confirmed 400 ms late
PIECE = frames(0.06)


class Moment(NamedTuple):
    """One frame of input and output, with the voice detector's result for it."""

    heard: Samples
    played: Samples
    speaking: bool
    silent_for: int  # frames since the last one of speech
    maybe_echo: bool


class Segments:
    def __init__(self, first: int, latency_s: float, publish: Publish) -> None:
        self._number = first - 1
        self.latency_s = latency_s
        self._publish = publish
        self._unsent: deque[Samples] = deque(maxlen=LOOK_BACK)
        self._open = False

    def step(self, moment: Moment, age: int = 0) -> None:
        """`age` is the number of frames for which the moment was buffered."""
        self._unsent.append(moment.heard)
        if not moment.speaking:
            self._pause(moment.silent_for + age)
        elif not self._open:
            self._open = True
            self._number += 1
            self._publish(UserStartedSpeaking(segment=self._number, maybe_echo=moment.maybe_echo))
            self._send()
        elif len(self._unsent) >= PIECE:
            self._send()

    def end(self) -> None:
        """Closes any open segment, and discards the look-back."""
        self._pause(0)
        self._unsent.clear()

    def _pause(self, silent_for: int) -> None:
        if self._open:
            self._open = False
            self._send()
            silence_s = silent_for / FRAMES_PER_S + self.latency_s
            self._publish(UserPaused(segment=self._number, silence_s=silence_s))

    def _send(self) -> None:
        if self._unsent:
            self._publish(UserAudio(segment=self._number, pcm=to_pcm(np.concatenate(self._unsent))))
            self._unsent.clear()
