"""Cuts what the microphone hears into segments."""

from collections import deque
from enum import Enum, auto

import numpy as np

from schemas.hearing import UserAudio, UserPaused, UserStartedSpeaking
from services.audio.frames import FRAMES_PER_S, frames
from services.runtime.pcm import Samples, to_pcm
from services.runtime.service import Publish


class Voice(Enum):
    NONE = auto()
    SUSPECTED = auto()
    SPEAKING = auto()


class Segments:
    def __init__(self, first: int, latency_s: float, publish: Publish) -> None:
        self._number = first - 1
        self._latency_s = latency_s
        self._publish = publish
        self._unsent: deque[Samples] = deque(maxlen=frames(0.5))
        self._quiet = 0
        self.voice = Voice.NONE

    def step(self, frame: Samples, speech: float) -> None:
        self._unsent.append(frame)
        self._quiet = 0 if speech > 0.35 else self._quiet + 1
        if self.voice is Voice.NONE and speech > 0.5:
            self.voice = Voice.SPEAKING
            self._number += 1
            self._publish(UserStartedSpeaking(segment=self._number))
        if self.voice is Voice.SPEAKING and self._quiet >= 4:
            self.end()
        elif self.voice is Voice.SPEAKING and len(self._unsent) >= 4:
            self._send()

    def end(self) -> None:
        if self.voice is Voice.SPEAKING:
            self._send()
            silence_s = self._quiet / FRAMES_PER_S + self._latency_s
            self._publish(UserPaused(segment=self._number, silence_s=silence_s))
        self.voice = Voice.NONE

    def _send(self) -> None:
        if self._unsent:
            self._publish(UserAudio(segment=self._number, pcm=to_pcm(np.concatenate(self._unsent))))
            self._unsent.clear()
