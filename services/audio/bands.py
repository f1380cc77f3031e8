"""Measures sound as power in a few frequency bands, which is cheap and enough to tell a voice from
noise and echo.
"""

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.audio.frames import FRAME, frames, power
from services.speech.pcm import Samples

# Each band spans several harmonics, so that the peaks and dips of a room's response average out.
# Rumble below 100 Hz is left out.
EDGES_HZ = np.array(
    [100, 350, 600, 850, 1100, 1400, 1750, 2150, 2600, 3150, 3800, 4500, 5300, 6300, 7500]
)
BANDS = len(EDGES_HZ) - 1

_SPAN = 2 * FRAME
_TAPER = np.hanning(_SPAN).astype(np.float32)
_SCALE = np.float32(2 / _SPAN / np.sum(_TAPER**2))  # the bands add up to the mean square
_EDGE_BINS = EDGES_HZ * _SPAN // SPEECH_RATE
_PADDED = 4 * FRAME
_CENTRES_HZ = (EDGES_HZ[1:] + EDGES_HZ[:-1]) / 2
_BINS_HZ = np.fft.rfftfreq(_PADDED, 1 / SPEECH_RATE)

_FLOOR_MEMORY = frames(1.5)  # within this time, speech has a dip in every band
_QUIETEST = power(-88)  # so that digital silence behaves as a very good microphone does


def band_powers(sound: Samples) -> Samples:
    """The power in each band of the last 20 ms of `sound`."""
    spectrum = np.abs(np.fft.rfft(sound[-_SPAN:] * _TAPER))
    return np.add.reduceat(spectrum * spectrum, _EDGE_BINS)[:-1] * _SCALE


def keep_bands(sound: Samples, kept: Samples) -> Samples:
    """The last frame, with each band scaled by its entry in `kept`. It adds no delay."""
    spectrum = np.fft.rfft(sound[-_SPAN:], _PADDED) * np.interp(_BINS_HZ, _CENTRES_HZ, kept)
    return np.fft.irfft(spectrum)[FRAME:_SPAN].astype(np.float32)


def shift_in(history: Samples, new: Samples) -> None:
    """Put `new` at the end of `history`, and drop as much from its start."""
    history[: -len(new)] = history[len(new) :]
    history[-len(new) :] = new


class NoiseFloor:
    """Estimates background noise as the lowest recent power in each band."""

    def __init__(self) -> None:
        self._recent = np.ones((BANDS, _FLOOR_MEMORY), np.float32)
        self._smoothed: Samples | None = None
        self._index = 0

    def step(self, bands: Samples) -> Samples:
        smoothed = bands if self._smoothed is None else self._smoothed
        self._smoothed = smoothed + (bands - smoothed) * np.float32(0.3)
        self._index = (self._index + 1) % _FLOOR_MEMORY
        self._recent[:, self._index] = self._smoothed
        floor: Samples = self._recent.min(axis=1, initial=1) + np.float32(_QUIETEST)
        return floor
