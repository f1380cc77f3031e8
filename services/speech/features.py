"""Whisper's log-mel spectrogram, for a clip of any length. Smart Turn reads the same features."""

from functools import cache

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.speech.pcm import Samples

HOP = 160  # samples: 100 frames a second
_WINDOW = np.hanning(401)[:-1].astype(np.float32)

# Slaney's mel scale: linear up to 1 kHz (mel 15), logarithmic above.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000, 15, np.log(6.4) / 27


@cache
def _filters(bands: int) -> Samples:
    top = _KNEE_MEL + np.log(SPEECH_RATE / 2 / _KNEE_HZ) / _LOG_STEP
    mels = np.linspace(0, top, bands + 2)
    edges = _KNEE_HZ * np.where(
        mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp(_LOG_STEP * (mels - _KNEE_MEL))
    )
    bins = np.fft.rfftfreq(len(_WINDOW), 1 / SPEECH_RATE)
    triangles = [
        np.interp(bins, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return np.array(triangles, np.float32)


def log_mel(samples: Samples, bands: int = 80) -> Samples:
    """Shaped [1, bands, len(samples) // HOP]."""
    padded = np.pad(samples, len(_WINDOW) // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, len(_WINDOW))[::HOP][:-1]
    spectrum = np.fft.rfft(frames * _WINDOW)
    power = spectrum.real**2 + spectrum.imag**2
    level = np.log10(np.maximum(_filters(bands) @ power.T, 1e-10))
    scaled: Samples = ((np.maximum(level, level.max() - 8) + 4) / 4).astype(np.float32)
    return scaled[None]
