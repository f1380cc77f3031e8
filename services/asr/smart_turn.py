"""Smart Turn: whether a turn sounds over, from its melody and rhythm."""

from pathlib import Path

import numpy as np

from models.inference import onnx_session
from schemas.hearing import SPEECH_RATE
from services.speech.features import log_mel
from services.speech.pcm import Samples

WINDOW = 8 * SPEECH_RATE
# The model was trained with this much trailing silence. Without it, twice as many real endings
# score under 0.5.
TRAILING_SILENCE = int(0.15 * SPEECH_RATE)


class SmartTurn:
    def __init__(self, model: Path, threads: int = 1) -> None:
        self._session = onnx_session(model, threads)

    def probability_over(self, speech: Samples) -> float:
        speech = np.pad(speech, (0, TRAILING_SILENCE))
        window = np.pad(speech[-WINDOW:], (max(0, WINDOW - len(speech)), 0))
        window = (window - window.mean()) / np.sqrt(window.var() + 1e-7)
        (probability,) = self._session.run(None, {"input_features": log_mel(window)})
        return float(probability.item())
