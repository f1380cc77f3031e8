import pytest

from services.foreground.intents.classifier import Classifier
from services.text.embedding import Embedder


@pytest.fixture(scope="session")
def embedder(store):
    return Embedder(store.get("minilm"))


@pytest.fixture(scope="session")
def classifier(embedder):
    return Classifier(embedder)
