"""Gives each voice one fixed gain, so that loudness never jumps and all voices are equally loud."""

from collections.abc import Callable, Iterator

import numpy as np

from services.speech.pcm import Samples
from services.tts.voice import Phrase, Sound, Word

CALIBRATION = Phrase((Word("Hello, this is how loudly I speak", 0, "."),))
_LEVEL_DB = -20  # RMS of the calibration sentence
_KNEE = 0.8  # louder peaks are rounded off


class Loudness:
    def __init__(self) -> None:
        self._gain = np.float32(1)

    def calibrate(self, say: Callable[[Phrase], Iterator[Sound]]) -> None:
        """This also warms the model up."""
        sample = np.concatenate([sound.samples for sound in say(CALIBRATION)])
        self._gain = np.float32(10 ** (_LEVEL_DB / 20) / sample.std())

    def level(self, samples: Samples) -> Samples:
        samples = samples * self._gain
        within = np.clip(samples, -_KNEE, _KNEE)
        room = 0.99 - _KNEE
        return (within + room * np.tanh((samples - within) / room)).astype(np.float32)
