"""Audio is processed in 10 ms frames, the only size that AEC3 takes. Durations are in frames."""

from typing import Final

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.speech.pcm import Samples

FRAMES_PER_S: Final = 100
FRAME: Final = SPEECH_RATE // FRAMES_PER_S  # samples, at the rate of speech

# The resampler delays sound by half of this. soxr would add up to 20 ms, or 40 at best quality.
_FILTER_S = 0.003
_CUTOFF_HZ = 7_500


def frames(seconds: float) -> int:
    return round(seconds * FRAMES_PER_S)


def power(decibels: float) -> float:
    return float(10 ** (decibels / 10))


class ToSpeechRate:
    """Resamples each frame at a device's rate into exactly one frame at `SPEECH_RATE`."""

    def __init__(self, rate: int) -> None:
        taps = round(_FILTER_S * rate)
        starts, fractions = np.divmod(np.arange(FRAME) * rate / SPEECH_RATE, 1)
        self._windows = starts.astype(int)[:, None] + np.arange(taps)
        offsets_s = (np.arange(taps) - taps / 2 - fractions[:, None]) / rate
        kernels = np.sinc(min(2 * _CUTOFF_HZ, rate) * offsets_s)
        kernels *= np.cos(np.pi * offsets_s / _FILTER_S) ** 2
        self._kernels = (kernels / kernels.sum(axis=1, keepdims=True)).astype(np.float32)
        self._past = np.zeros(taps, np.float32)

    def __call__(self, frame: Samples) -> Samples:
        joined = np.concatenate((self._past, frame))
        self._past = joined[len(frame) :]
        if not joined.any():  # a shortcut, because the loudspeaker is silent most of the time
            return np.zeros(FRAME, np.float32)
        converted: Samples = np.vecdot(joined.take(self._windows), self._kernels)
        return converted
