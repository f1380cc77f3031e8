"""Listens for the wake phrase with a local Whisper, and tells where it ends. No word is kept."""

from models.store import Store
from services.audio.frames import FRAME
from services.audio.vigil import Finding, Search
from services.runtime.pcm import Samples
from services.runtime.settings import Settings
from services.runtime.wake_phrase import WakePhrase
from services.runtime.whisper import Encoding, Whisper


class Spotter:
    def __init__(self, settings: Settings) -> None:
        self._phrase = WakePhrase(settings.wake_phrase)
        self._whisper = Whisper(Store(settings.models).get(settings.wake_model))

    def search(self, search: Search) -> Finding:
        _, words = self._read(search.heard)
        count = self._phrase.end_in(words)
        if count is None or self._has_phrase(search.played):
            return Finding(search, None)
        return Finding(search, len(search.heard) // FRAME if search.ends_in_pause else None)

    def _read(self, sound: Samples) -> tuple[Encoding, list[str]]:
        encoding = self._whisper.encode(sound)
        return encoding, self._whisper.decode(encoding).text.split()

    def _has_phrase(self, played: Samples) -> bool:
        return bool(played.any()) and self._phrase.end_in(self._read(played)[1]) is not None
