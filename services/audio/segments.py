"""Sends what the user says as segments, each with its look-back, and nothing in between."""

from collections import deque

import numpy as np

from schemas.hearing import UserAudio, UserPaused, UserStartedSpeaking
from services.audio.ear import Heard
from services.audio.frames import FRAMES_PER_S, frames
from services.audio.voice import Voice, VoiceTracker
from services.runtime.pcm import Samples, to_pcm
from services.runtime.service import Publish

LOOK_BACK = frames(0.6)  # over noise, a soft first word can be confirmed 400 ms late
PIECE = frames(0.06)


class Segments:
    def __init__(self, first: int, latency_s: float, publish: Publish) -> None:
        self._number = first - 1
        self._latency_s = latency_s
        self._publish = publish
        self._tracker = VoiceTracker()
        self._unsent: deque[Samples] = deque(maxlen=LOOK_BACK)
        self._open = False

    def step(self, heard: Heard) -> Voice:
        self._unsent.append(heard.samples)
        voice = self._tracker.step(heard)
        if voice is not Voice.SPEAKING:
            self.end()
        elif not self._open:
            self._open = True
            self._number += 1
            self._publish(UserStartedSpeaking(segment=self._number, maybe_echo=heard.maybe_echo))
            self._send()
        elif len(self._unsent) >= PIECE:
            self._send()
        return voice

    def end(self) -> None:
        """Close the segment, if one is open."""
        if self._open:
            self._open = False
            self._send()
            silence_s = self._tracker.silent_for / FRAMES_PER_S + self._latency_s
            self._publish(UserPaused(segment=self._number, silence_s=silence_s))

    def _send(self) -> None:
        if self._unsent:
            self._publish(UserAudio(segment=self._number, pcm=to_pcm(np.concatenate(self._unsent))))
            self._unsent.clear()
