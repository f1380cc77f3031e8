"""Silero's voice detector, asked after every frame rather than every 32 ms."""

from pathlib import Path

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.audio.bands import shift_in
from services.audio.frames import frames
from services.runtime.inference import onnx_session
from services.runtime.pcm import Samples

_WINDOW = 64 + 512  # samples: the model's context, then its step
_FRAMES_PER_STEP = 3
# On an endless stream the model's state drifts until it is deaf, so silence renews it.
_RENEW_AFTER = frames(3)
_SILENT = 0.1
_RATE = np.array(SPEECH_RATE, np.int64)


class Silero:
    def __init__(self, model: Path) -> None:
        self._session = onnx_session(model)
        self._window = np.zeros(_WINDOW, np.float32)
        self._phase = 0
        self._probability = 0.0
        self._silent_for = 0
        self._state = np.zeros((2, 1, 128), np.float32)

    def step(self, frame: Samples, urgent: bool) -> float:
        """How likely this is speech. Between the model's steps, only `urgent` is asked anew."""
        shift_in(self._window, frame)
        self._silent_for = self._silent_for + 1 if self._probability < _SILENT else 0
        if self._silent_for > _RENEW_AFTER and not urgent:
            self._state, self._silent_for = np.zeros_like(self._state), 0
        self._phase = (self._phase + 1) % _FRAMES_PER_STEP
        if urgent or self._phase == 0:
            inputs = {"input": self._window[None], "state": self._state, "sr": _RATE}
            probability, state = self._session.run(None, inputs)
            self._probability = float(probability[0, 0])
            if self._phase == 0:
                self._state = state
        return self._probability
