import os
from contextlib import AsyncExitStack
from pathlib import Path

import hypothesis
import pytest
import soundfile
import soxr

from models.store import Store
from schemas.hearing import SPEECH_RATE
from services.cli.harness.scripted_session import synthesised
from services.runtime.settings import Settings
from tests.chat_server import ChatServer
from tests.harness import alone

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODELS = Settings(_env_file=None).models


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test reads the developer's settings or touches their conversations."""
    for name in [name for name in os.environ if name.startswith("DESKMATE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DESKMATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DESKMATE_MODELS", str(MODELS))
    monkeypatch.setenv("DESKMATE_LOCAL_CHAT_PORTS", "{}")  # or looks for their Ollama
    monkeypatch.setenv("DESKMATE_STARTED_AS", "deskmate")  # as messages are written
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture(scope="session")
def store():
    return Store(MODELS)


@pytest.fixture(scope="session")
def speak():
    def samples_of(text):
        wav = synthesised(text, Settings(_env_file=None, models=MODELS), "en_US-ljspeech-medium")
        return soxr.resample(*soundfile.read(wav, dtype="float32"), SPEECH_RATE)

    return samples_of


@pytest.fixture(scope="session")
def shared():
    """Recordings of real people, which are not ours to ship."""
    if not SHARED.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs the reference recordings in ../shared")
    return SHARED


@pytest.fixture
async def start():
    """`probe = await start(SomeService, settings)` runs it alone on in-proc sockets."""
    async with AsyncExitStack() as stack:
        yield lambda kind, settings: stack.enter_async_context(alone(kind, settings))


@pytest.fixture
async def chat_server():
    async with ChatServer().running() as server:
        yield server
