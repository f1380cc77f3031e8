"""Runs Silero VAD on every audible frame, and skips it during a long silence."""

from pathlib import Path

import numpy as np

from models.inference import onnx_session
from schemas.hearing import SPEECH_RATE
from services.audio.bands import shift_in
from services.audio.frames import frames
from services.speech.pcm import Samples

# On an endless stream the model's state can drift until it detects nothing, so the state is reset
# during silence. A fresh state is oversensitive, so the model runs on a little more background
# sound before it goes idle.
RESET_AT, IDLE_FROM, RESET_EVERY = frames(2), frames(2.5), frames(60)
NO_SPEECH = 0.1

_WINDOW = 64 + 512  # samples: the model's context, then its step
_FRAMES_PER_STEP = 3
_RATE = np.array(SPEECH_RATE, np.int64)


class Silero:
    def __init__(self, model: Path) -> None:
        self._session = onnx_session(model)
        self._window = np.zeros(_WINDOW, np.float32)
        self._state = np.zeros((2, 1, 128), np.float32)
        self._phase = 0
        self._probability = 0.0
        self._silent_for = 0

    def step(self, frame: Samples, audible: bool) -> float:
        """How likely it is that the sound up to the end of `frame` is speech."""
        shift_in(self._window, frame)
        self._silent_for = (self._silent_for + 1) % RESET_EVERY
        if self._silent_for == RESET_AT:
            self._state = np.zeros_like(self._state)
        self._phase = (self._phase + 1) % _FRAMES_PER_STEP
        if audible or (self._phase == 0 and self._silent_for < IDLE_FROM):
            inputs = {"input": self._window[None], "state": self._state, "sr": _RATE}
            probability, state = self._session.run(None, inputs)
            self._probability = float(probability[0, 0])
            # The state advances only on the model's own steps, not on the frames between.
            if self._phase == 0:
                self._state = state
            if self._probability > NO_SPEECH:
                self._silent_for = 0
        return self._probability
