"""Loads the recogniser that the settings select, and adapts Whisper and a server to that role."""

import asyncio
import pkgutil
from pathlib import Path

import numpy as np

from models.inference import Cancellation, Cancelled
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
from services.speech.whisper import Whisper, shared_length

WORKERS = 2  # the second lets a final transcript start while another job is still running
REMOTE_TIMEOUT_S = 7.0  # two timeouts in a row still end before the broker abandons the turn


class WhisperRecogniser:
    """Each call builds on the one before it, if that was of the same speech."""

    is_metered = False

    def __init__(self, folder: Path, settings: Settings, cache: Store) -> None:
        self._whisper = Whisper(folder, settings.speech_thread_count, cache)
        self._language = language = settings.language
        if not self._whisper.knows(language):
            raise ValueError(f"it does not know the language {language!r}")
        self._encoding = self._whisper.encode(np.zeros(SPEECH_RATE, np.float32))  # a warm-up
        self._draft = self._whisper.decode(self._encoding, language).tokens
        self._latest = Cancellation()

    async def recognise(self, speech: Samples, purpose: Purpose) -> str | None:
        self._latest.cancel()  # its speech is part of this call's
        self._latest = Cancellation()
        # The words of a committed piece are never recognised again, so it is not cancelled.
        cancellation = None if purpose is Purpose.COMMIT else self._latest
        try:
            return await asyncio.to_thread(self._recognise, speech, purpose, cancellation)
        except Cancelled:
            return None

    def _recognise(
        self, speech: Samples, purpose: Purpose, cancellation: Cancellation | None
    ) -> str | None:
        if not shared_length(speech, self._encoding.speech):
            self._draft = ()
        self._encoding = encoding = self._whisper.encode(speech, self._encoding, cancellation)
        is_partial = purpose is Purpose.PARTIAL
        decoding = self._whisper.decode(
            encoding,
            self._language,
            draft=self._draft,
            cancellation=cancellation,
            is_provisional=is_partial,
        )
        if is_partial and decoding.looped:
            return None
        self._draft = decoding.tokens
        return decoding.words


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
        recogniser: Recogniser = load(folder, settings, store)
    except (OSError, ValueError, RuntimeError) as error:
        choices = " or ".join(sorted(engine.usage for engine in RECOGNISER_ENGINES))
        raise Unavailable(
            f"The recogniser {name} cannot be used: {error}. Check language, and set asr_model to "
            f"a catalogue name, or to the folder of {choices}. {REFETCH_HINT}"
        ) from error
    return recogniser
