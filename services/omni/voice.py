"""Reads the reference recording whose voice the model imitates."""

from pathlib import Path

import av
import numpy as np

from schemas.hearing import SPEECH_RATE
from services.runtime.service import Unavailable
from services.speech.pcm import Samples

MAX_DURATION_S = 15  # every second of it stays in the model's context
FIX = "Set omni_voice to an audio file with a few seconds of one person speaking."


def read_voice(path: Path) -> Samples:
    """The start of any audio file, in mono at the rate of speech."""
    resampler = av.AudioResampler("flt", "mono", SPEECH_RATE)
    pieces: list[av.AudioFrame] = []
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            for frame in container.decode(audio=0):
                pieces += resampler.resample(frame)
                if sum(piece.samples for piece in pieces) >= MAX_DURATION_S * SPEECH_RATE:
                    break
        pieces += resampler.resample(None)
    except IndexError:
        raise Unavailable(f"{path} has no sound track. {FIX}") from None
    except (av.FFmpegError, OSError) as error:
        raise Unavailable(f"{path} cannot be read: {error.strerror}. {FIX}") from None
    samples = np.concatenate([[], *(piece.to_ndarray()[0] for piece in pieces)], dtype=np.float32)
    if not (samples := samples[: MAX_DURATION_S * SPEECH_RATE]).any():
        raise Unavailable(f"{path} is silent for its first {MAX_DURATION_S} s. {FIX}")
    return samples
