"""Translates phrase after phrase, for as long as translate mode lasts."""

import asyncio
import time
from contextlib import suppress

from schemas.base import Event
from schemas.hearing import SPEECH_RATE, UserAudio, UserPaused
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from schemas.translation import TranslateModeChanged, TranslationChunk, TranslationFailed
from schemas.usage import Usage, UsageReported
from services.asr.phrases import Phrase, Phrases
from services.asr.translators import Translation, TranslationError, Translator, load_translator
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.speech.pcm import from_pcm

MAX_FAILURES = 3  # in a row; the mode then ends, because the user could not leave it by voice


class Interpreter:
    def __init__(self, settings: Settings, mode: TranslateModeChanged, publish: Publish) -> None:
        self.mode = mode
        self._settings = settings
        self._publish = publish
        self._phrases = Phrases()
        self._changed = asyncio.Event()
        self._failures = 0

    def handle(self, event: Event, now: float) -> None:
        match event:
            case UserAudio():
                self._phrases.add(event.segment, from_pcm(event.pcm), now)
            case UserPaused():
                self._phrases.pause(now - event.silence_s)
        self._changed.set()

    async def run(self) -> None:
        """The model is loaded only while the mode is on, as it doubles this process's memory."""
        try:
            translator = await asyncio.to_thread(
                load_translator, self._settings, self.mode.language
            )
            await self._interpret(translator)
        except TranslationError as error:
            self._publish(TranslationFailed(error=str(error)))

    async def _interpret(self, translator: Translator) -> None:
        ahead: tuple[Phrase, Translation | None] | None = None
        # A server would charge for each speculative translation.
        works_ahead = self._settings.translation_url is None
        while True:
            now = time.monotonic()
            self._phrases.tick(now)
            if phrase := self._phrases.take():
                early = ahead[1] if ahead and ahead[0] is phrase else None
                self._publish_chunk(phrase, early or await self._translate(translator, phrase))
            elif phrase := self._phrases.take_early(now):
                ahead = (phrase, await self._translate(translator, phrase) if works_ahead else None)
            elif (unfinished := self._phrases.take_unfinished()) is not None:
                await translator.prepare(unfinished)
            else:
                await self._wait(self._phrases.due, now)

    async def _wait(self, until: float | None, now: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(None if until is None else until - now):
                await self._changed.wait()

    async def _translate(self, translator: Translator, phrase: Phrase) -> Translation:
        try:
            translation = await translator.translate(phrase.speech)
        except TranslationError as error:
            self._failures += 1
            if self._failures >= MAX_FAILURES:
                raise
            self._publish(Notice(text=str(error)))
            self._publish(AnnouncementRequested(text="Sorry, I missed that part."))
            return Translation("", "")
        self._failures = 0
        usage = Usage(name=translator.name, audio_s=len(phrase.speech) / SPEECH_RATE)
        self._publish(UsageReported(usage=usage))
        return translation

    def _publish_chunk(self, phrase: Phrase, translation: Translation) -> None:
        if dropped_s := self._phrases.dropped_s:
            self._phrases.dropped_s = 0
            text = f"I fell ten minutes behind, and skipped {dropped_s:.0f} seconds."
            self._publish(AnnouncementRequested(text=text))
        self._publish(
            TranslationChunk(
                segment=phrase.segment,
                language=translation.language,
                text=translation.text,
                lag_s=time.monotonic() - phrase.ended_at,
            )
        )
