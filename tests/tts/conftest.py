import pytest

from services.runtime.settings import Settings
from services.tts.piper_voice import PiperVoice


@pytest.fixture(scope="session")
def voice_file(store):
    return store.get(Settings.model_fields["voice"].default)


@pytest.fixture(scope="session")
def voice(voice_file, store):
    return PiperVoice(voice_file, store)
