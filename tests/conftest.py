import os
from contextlib import AsyncExitStack

import hypothesis
import pytest
import soundfile
import soxr

from models.store import Store
from schemas.hearing import SPEECH_RATE
from services.cli.harness.scripted_session import synthesised
from services.runtime.settings import Settings
from tests.chat_server import ChatServer
from tests.clips import VOICES, generated_noises, recorded_clips, recorded_noises, synthesised_clips
from tests.harness import alone
from tests.tiers import BOTH_TIERS, is_quick
from tests.vision import toy_pose

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

MODELS = Settings(_env_file=None).models
# This folder cannot be created, so a quick test that needs a model fails instead of downloading it.
NO_MODELS = f"{os.devnull}/a-test-that-needs-a-model-must-use-the-store-fixture"


@pytest.fixture(autouse=True)
def own_home(request, tmp_path, monkeypatch):
    """No test reads the developer's settings or touches their conversations."""
    for name in [name for name in os.environ if name.startswith("DESKMATE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DESKMATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DESKMATE_MODELS", str(NO_MODELS if is_quick(request.node) else MODELS))
    monkeypatch.setenv("DESKMATE_LOCAL_CHAT_PORTS", "{}")  # do not look for their Ollama
    monkeypatch.setenv("DESKMATE_STARTED_AS", "deskmate")  # as messages are written
    monkeypatch.chdir(tmp_path)
    # An audio device raises its thread's priority, which every later test would inherit.
    monkeypatch.setattr(os, "setpriority", lambda *_: None)


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture(scope="session")
def store(slow):
    return Store(MODELS)


@pytest.fixture(scope="session")
def speak(store):
    """`speak(text, voice)` gives Piper's speech. It is cached, and the same in every run."""

    def samples_of(text, voice=VOICES[0]):
        wav = synthesised(text, Settings(_env_file=None, models=MODELS), voice)
        return soxr.resample(*soundfile.read(wav, dtype="float32"), SPEECH_RATE)

    return samples_of


@pytest.fixture(params=BOTH_TIERS)
def clips(request, speak):
    if request.param == "generated":
        return list(synthesised_clips(speak))
    return list(recorded_clips(request.getfixturevalue("shared")))


@pytest.fixture(params=BOTH_TIERS)
def noises(request):
    if request.param == "generated":
        return generated_noises()
    return recorded_noises(request.getfixturevalue("shared"))


@pytest.fixture(scope="session")
def toy_pose_model(tmp_path_factory):
    """The path of a pose model for the pictures of `tests.vision.toy_pose`."""
    return str(toy_pose.write_model(tmp_path_factory.mktemp("pose") / "toy.onnx"))


@pytest.fixture
async def start(slow):
    """`probe = await start(SomeService, settings)` runs it alone on in-proc sockets."""
    async with AsyncExitStack() as stack:
        yield lambda kind, settings: stack.enter_async_context(alone(kind, settings))


@pytest.fixture
async def chat_server():
    async with ChatServer().running() as server:
        yield server
