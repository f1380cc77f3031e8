"""Loads the recogniser that the settings select, and adapts Whisper and a server to that role."""

import asyncio
import pkgutil
from pathlib import Path

import numpy as np

from models.store import REFETCH_HINT, Store
from schemas.hearing import SPEECH_RATE
from schemas.usage import Usage, UsageReported
from services.asr.audio_server import AudioServer, ServerError
from services.asr.open_turn import Purpose
from services.asr.recogniser import Recogniser, RecognitionError
from services.runtime.service import Publish, Unavailable
from services.runtime.settings import Settings
from services.speech.engines import (
    OPENAI_RECOGNISER,
    RECOGNISER_ENGINES,
    recogniser_engine,
    recogniser_name,
)
from services.speech.pcm import Samples
from services.speech.whisper import Whisper

# One thread recognises as quickly as two. The second worker lets a final transcript start while a
# partial is still running.
WORKERS = 2
REMOTE_TIMEOUT_S = 7.0  # two timeouts in a row still end before the broker abandons the turn


class WhisperRecogniser:
    is_metered = False

    def __init__(self, folder: Path, language: str, cache: Store) -> None:
        self._whisper = Whisper(folder, workers=WORKERS, cache=cache)
        self._language = language
        if not self._whisper.knows(language):
            raise ValueError(f"it does not know the language {language!r}")
        self._whisper.transcribe(np.zeros(SPEECH_RATE, np.float32), language)  # a warm-up

    async def recognise(self, speech: Samples, purpose: Purpose) -> str:
        return await asyncio.to_thread(self._whisper.transcribe, speech, self._language)


class RemoteRecogniser:
    is_metered = True

    def __init__(self, settings: Settings, url: str, publish: Publish) -> None:
        self._name = recogniser_name(settings)
        self._server = AudioServer(url, self._name, settings.asr_api_key, "asr", REMOTE_TIMEOUT_S)
        field = "languages[]" if self._name.startswith(OPENAI_RECOGNISER) else "language"
        self._language = {field: settings.language}
        self._publish = publish

    async def recognise(self, speech: Samples, purpose: Purpose) -> str:
        if purpose is Purpose.PARTIAL:
            return ""
        try:
            transcription = await self._server.post("transcriptions", speech, **self._language)
        except ServerError as error:
            raise RecognitionError(f"The transcription server {error}") from error
        usage = Usage(name=self._name, audio_s=len(speech) / SPEECH_RATE)
        self._publish(UsageReported(usage=usage))
        return (
            transcription.text
            if any(character.isalnum() for character in transcription.text)
            else ""
        )


def load_recogniser(settings: Settings, publish: Publish) -> Recogniser:
    if settings.asr_url:
        return RemoteRecogniser(settings, settings.asr_url, publish)
    name = recogniser_name(settings)
    store = Store(settings.models)
    folder = store.get(name)
    try:
        load = pkgutil.resolve_name(recogniser_engine(folder).loader)
        recogniser: Recogniser = load(folder, settings.language, store)
    except (OSError, ValueError, RuntimeError) as error:
        choices = " or ".join(sorted(engine.usage for engine in RECOGNISER_ENGINES))
        raise Unavailable(
            f"The recogniser {name} cannot be used: {error}. Check language, and set asr_model to "
            f"a catalogue name, or to the folder of {choices}. {REFETCH_HINT}"
        ) from error
    return recogniser
