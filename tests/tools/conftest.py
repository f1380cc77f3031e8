import pytest

from services.text.embedding import Embedder
from tests.tools.talk import Talk


@pytest.fixture(scope="session")
def embedder(store):
    return Embedder(store.get("minilm"))


@pytest.fixture
def talk(embedder):
    return Talk(embedder)
