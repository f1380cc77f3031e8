"""Silero's voice detector, asked after every frame rather than every 32 ms."""

from pathlib import Path

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.runtime.inference import onnx_session
from services.runtime.pcm import Samples

_WINDOW = 64 + 512  # samples: the model's context, then its step
_FRAMES_PER_STEP = 3
_RATE = np.array(SPEECH_RATE, np.int64)


class Silero:
    def __init__(self, model: Path) -> None:
        self._session = onnx_session(model)
        self._window = np.zeros(_WINDOW, np.float32)
        self._phase = 0
        self._probability = 0.0
        self.forget()

    def forget(self) -> None:
        self._state = np.zeros((2, 1, 128), np.float32)

    def step(self, frame: Samples, urgent: bool) -> float:
        """How likely this is speech. Between the model's steps, only `urgent` gets a fresh answer."""
        self._window = np.concatenate((self._window[len(frame) :], frame))
        self._phase = (self._phase + 1) % _FRAMES_PER_STEP
        if urgent or self._phase == 0:
            inputs = {"input": self._window[None], "state": self._state, "sr": _RATE}
            probability, state = self._session.run(None, inputs)
            self._probability = float(probability[0, 0])
            if self._phase == 0:
                self._state = state
        return self._probability
