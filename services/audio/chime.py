"""The cue that the wake phrase was heard: two rising notes."""

import numpy as np

from services.audio.frames import FRAMES_PER_S, frames
from services.runtime.pcm import Samples

NOTES_HZ = (880, 1320)
NOTE = frames(0.08)
PEAK = 0.12


def chime(rate: int) -> list[Samples]:
    """As frames at this rate."""
    times = np.arange(NOTE * rate // FRAMES_PER_S) / rate
    swell = PEAK * np.hanning(len(times))
    notes = np.array([swell * np.sin(2 * np.pi * hz * times) for hz in NOTES_HZ], np.float32)
    return list(notes.reshape(-1, rate // FRAMES_PER_S))
