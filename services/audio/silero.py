"""Silero's voice detector: asked after every frame of sound, and not at all in a long silence."""

from pathlib import Path

import numpy as np

from models.inference import onnx_session
from schemas.hearing import SPEECH_RATE
from services.audio.bands import shift_in
from services.audio.frames import frames
from services.speech.pcm import Samples

# On an endless stream the model's state can drift until it is deaf, so silence renews it. A new
# state is jumpy, and hears a little of the room before it rests.
RENEW_AT, REST_FROM, RENEW_EVERY = frames(2), frames(2.5), frames(60)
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
        self._silent_for = (self._silent_for + 1) % RENEW_EVERY
        if self._silent_for == RENEW_AT:
            self._state = np.zeros_like(self._state)
        self._phase = (self._phase + 1) % _FRAMES_PER_STEP
        if audible or (self._phase == 0 and self._silent_for < REST_FROM):
            inputs = {"input": self._window[None], "state": self._state, "sr": _RATE}
            probability, state = self._session.run(None, inputs)
            self._probability = float(probability[0, 0])
            if self._phase == 0:  # between the model's own steps it is only asked for a peek
                self._state = state
            if self._probability > NO_SPEECH:
                self._silent_for = 0
        return self._probability
