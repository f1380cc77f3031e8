import numpy as np
import pytest

STORY = (
    "The ferry leaves at seven and crosses the sound past three small islands, "
    "where seals lie on the rocks all summer and the fishermen mend their nets."
)


@pytest.fixture(scope="session")
def vad(store):
    return store.get("silero-vad")


@pytest.fixture(scope="session")
def story(speak):
    """About eight seconds of Deskmate's own voice, at its own level and the same in each run."""
    samples = speak(STORY)
    return samples * np.float32(0.1 / samples.std())
