"""Turns a phrase into English, and tells whether it was English already."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from models.store import ModelError, Store
from schemas.translation import NOT_DOWNLOADED, STILL_DOWNLOADING
from services.asr.audio_server import AudioServer, ServerError
from services.runtime.processes import LOCAL_TRANSLATOR
from services.runtime.settings import Settings
from services.speech.engines import REMOTE_WHISPER
from services.speech.pcm import Samples
from services.speech.whisper import Encoding, Whisper

# Language detection is unreliable on short phrases, so it is combined with how well the phrase
# decodes as English. The sum of the two scores was over 0 for English, and under -0.45 for other
# languages.
MAYBE_ENGLISH, SURELY_ENGLISH = 0.2, -0.3
EVIDENCE_DECAY = 0.5  # the weight of earlier phrases, since one short phrase is often misjudged
REMOTE_TIMEOUT_S = 15


class TranslationError(Exception):
    """The message gives the cause and the fix."""


@dataclass(frozen=True)
class Translation:
    language: str  # that was spoken
    text: str


class Translator(Protocol):
    name: str

    async def prepare(self, speech: Samples) -> None:
        """Does what work it can on the start of a phrase that is still being spoken."""

    async def translate(self, speech: Samples) -> Translation: ...


class LocalTranslator:
    def __init__(self, settings: Settings, language: str | None) -> None:
        self.name = settings.translation_model or LOCAL_TRANSLATOR
        store = Store(settings.models)
        try:
            # Downloading here would leave the user talking to nobody for minutes.
            if store.missing([self.name]):
                if store.is_being_fetched(self.name):
                    raise TranslationError(STILL_DOWNLOADING)
                fix = f"Interpreting needs {self.name}. Restart, or run `deskmate models fetch`."
                raise TranslationError(f"{NOT_DOWNLOADED} {fix}")
            self._whisper = Whisper(store.get(self.name), settings.speech_thread_count, store)
        except ModelError as error:
            raise TranslationError(str(error)) from error
        if not self._whisper.is_multilingual:
            raise TranslationError(f"{self.name} knows only English. Unset translation_model.")
        self._requested_language = language
        self._evidence: dict[str, float] = {}
        self._encoding: Encoding | None = None

    async def prepare(self, speech: Samples) -> None:
        self._encoding = await asyncio.to_thread(self._whisper.encode, speech, self._encoding)

    async def translate(self, speech: Samples) -> Translation:
        return await asyncio.to_thread(self._translate, speech)

    def _translate(self, speech: Samples) -> Translation:
        self._encoding = encoding = self._whisper.encode(speech, self._encoding)
        odds = self._whisper.languages(encoding)
        if (odds_of_english := odds.pop("en")) >= MAYBE_ENGLISH:
            english = self._whisper.decode(encoding)
            if odds_of_english + english.log_probability >= SURELY_ENGLISH:
                return Translation("en", english.words)
        language = (
            self._requested_language if self._requested_language in odds else self._likeliest(odds)
        )
        decoding = self._whisper.decode(encoding, language, "translate")
        # Whisper has low confidence in one real Hindi phrase in four, and a poor translation is
        # better than none. So only single words are filtered by confidence.
        return Translation(language, decoding.words if decoding.is_lone_word else decoding.text)

    def _likeliest(self, odds: dict[str, float]) -> str:
        self._evidence = {
            code: odds[code] + EVIDENCE_DECAY * self._evidence.get(code, 0) for code in odds
        }
        return max(odds, key=self._evidence.__getitem__)


class RemoteTranslator:
    def __init__(self, settings: Settings, url: str) -> None:
        self.name = settings.translation_model or REMOTE_WHISPER
        key = settings.translation_api_key
        self._server = AudioServer(url, self.name, key, "translation", REMOTE_TIMEOUT_S)

    async def prepare(self, speech: Samples) -> None:
        """A server takes only whole phrases."""

    async def translate(self, speech: Samples) -> Translation:
        """A translation always reports English, so a transcription supplies the spoken language."""
        try:
            translated, transcribed = await asyncio.gather(
                self._server.post("translations", speech),
                self._server.post("transcriptions", speech, response_format="verbose_json"),
            )
        except ServerError as error:
            raise TranslationError(f"The translation server {error}") from error
        language = transcribed.spoken_language
        is_unchanged = transcribed.text.casefold() == translated.text.casefold()
        if language in ("en", "english") or (is_unchanged and not language):
            return Translation("en", transcribed.text)
        return Translation(language, translated.text)


def load_translator(settings: Settings, language: str | None) -> Translator:
    if "turbo" in (name := settings.translation_model or "").lower():
        raise TranslationError(
            f"{name} cannot translate. Set translation_model to a medium or large Whisper."
        )
    if settings.translation_url:
        return RemoteTranslator(settings, settings.translation_url)
    return LocalTranslator(settings, language)
