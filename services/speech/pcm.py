"""Audio is int16 bytes on the bus and float32 in -1..1 everywhere else."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes()
