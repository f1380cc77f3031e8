import json
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile

from schemas.hearing import SPEECH_RATE

STORY = (
    "The ferry leaves at seven and crosses the sound past three small islands, "
    "where seals lie on the rocks all summer and the fishermen mend their nets."
)


@dataclass
class Clip:
    """Its speech is all but the first and last tenth of a second."""

    samples: np.ndarray
    kind: str
    words: str | None
    name: str


@pytest.fixture(scope="session")
def vad(store):
    return store.get("silero-vad")


@pytest.fixture(scope="session")
def story(speak):
    """About eight seconds of Deskmate's own voice, at its own level and the same in each run."""
    samples = speak(STORY)
    return samples * np.float32(0.1 / samples.std())


@pytest.fixture(scope="session")
def clips(shared):
    folder = shared / "recordings" / "speech"
    found = []
    for row in map(json.loads, (folder / "manifest.jsonl").read_text().splitlines()):
        samples = np.pad(soundfile.read(folder / row["file"], dtype="float32")[0], 1600)
        start, end = (round(time * SPEECH_RATE) for time in row["speech_s"])
        cut = samples[start : end + 3200]
        cut = cut / np.abs(cut).max() * 0.35
        found.append(Clip(cut, row["kind"], row.get("transcript"), row["file"]))
    return found
