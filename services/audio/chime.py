"""The sounds that Deskmate makes other than speech, as frames at a device's rate."""

import numpy as np

from services.audio.frames import FRAMES_PER_S, frames
from services.speech.pcm import Samples

CUE_NOTES_HZ = (880, 1320)
CUE_NOTE = frames(0.08)
CUE_PEAK = 0.12

CHIME = frames(0.6)
CHIME_NOTES_HZ = (1568, 1319, 1047)  # a major chord, falling
CHIME_PEAK = 0.25
_BETWEEN_STRIKES_S = 0.11
_ATTACK_S, _DECAY_S = 0.005, 0.12


def wake_cue(rate: int) -> list[Samples]:
    """Two short rising notes, which signal that the wake phrase was heard."""
    times = _times(CUE_NOTE, rate)
    swell = CUE_PEAK * np.hanning(len(times))
    notes = np.array([swell * np.sin(2 * np.pi * hz * times) for hz in CUE_NOTES_HZ], np.float32)
    return list(notes.reshape(-1, rate // FRAMES_PER_S))


def chime(rate: int) -> list[Samples]:
    """Three overlapping bell notes, which signal that a timer is due."""
    times = _times(CHIME, rate)
    sound = np.zeros_like(times)
    for index, hz in enumerate(CHIME_NOTES_HZ):
        age = np.maximum(times - index * _BETWEEN_STRIKES_S, 0)
        strike = np.minimum(age / _ATTACK_S, 1) * np.exp(-age / _DECAY_S)
        sound += strike * np.sin(2 * np.pi * hz * age)
    sound *= np.minimum((times[-1] - times) / _DECAY_S, 1)  # fades out, to avoid a click
    sound *= CHIME_PEAK / np.abs(sound).max()
    return list(sound.astype(np.float32).reshape(-1, rate // FRAMES_PER_S))


def _times(length: int, rate: int) -> Samples:
    return np.arange(length * rate // FRAMES_PER_S, dtype=np.float32) / np.float32(rate)
