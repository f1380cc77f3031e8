"""Listens for the wake phrase with a local Whisper, and tells where it ends. No word is kept."""

from collections.abc import Sequence

import numpy as np

from models.store import Store
from services.audio.frames import FRAME, frames
from services.audio.vigil import PAUSE, Finding, Search
from services.runtime.pcm import Samples
from services.runtime.settings import Settings
from services.runtime.wake_phrase import WakePhrase
from services.runtime.whisper import Encoding, Whisper

# The phrase ends about this long after the middle of where Whisper puts a comma and the next word.
ALIGNMENT_LEAD_S = 0.05
STRAYING_DB = 1  # a frame: how much quieter a lull must be, for a cut that far from the estimate
LULL = frames(0.03)
SHORTEST_WORD = frames(0.25)  # with less sound than this after it, the end is placed wildly


class Spotter:
    def __init__(self, settings: Settings) -> None:
        self._phrase = WakePhrase(settings.wake_phrase)
        # Unprompted, Whisper makes "He just made" of "Hey Deskmate" two times in three.
        self._hint = f" {settings.wake_phrase.strip(' ,.!?')}." * 2
        self._whisper = Whisper(Store(settings.models).get(settings.wake_model))

    def search(self, search: Search) -> Finding:
        encoding, words = self._read(search.heard)
        count = self._phrase.end_in(words)
        may_be_unfinished = count == len(words) and not search.ends_in_pause
        if count is None or may_be_unfinished or self._has_phrase(search.played):
            return Finding(search, None)
        end, length = (
            self._between(encoding, words[:count], words[count:]),
            len(search.heard) // FRAME,
        )
        if not search.ends_in_pause:
            return Finding(search, end if length - end >= SHORTEST_WORD else None)
        # Whisper may leave out a last word, so the sound must agree that nothing follows.
        is_alone = count == len(words) and length - PAUSE - end < SHORTEST_WORD
        return Finding(search, length if is_alone else end)

    def _read(self, sound: Samples) -> tuple[Encoding, list[str]]:
        encoding = self._whisper.encode(sound)
        return encoding, self._whisper.decode(encoding, hint=self._hint).words.split()

    def _has_phrase(self, played: Samples) -> bool:
        return bool(played.any()) and self._phrase.end_in(self._read(played)[1]) is not None

    def _between(self, encoding: Encoding, head: Sequence[str], tail: Sequence[str]) -> int:
        """The frame at which to cut: the quietest near where the one ends and the other begins."""
        pieces = (" " + " ".join(head).rstrip(",.!?"), ",", " " + " ".join(tail or ["and"]))
        _, comma_s, next_s = self._whisper.starts_s(encoding, pieces)
        estimate = frames((comma_s + next_s) / 2 + ALIGNMENT_LEAD_S)
        powers = np.square(encoding.speech.reshape(-1, FRAME)).mean(axis=1)
        levels_db = 10 * np.log10(np.convolve(powers, np.ones(LULL), "same") + 1e-9)
        return int(np.argmin(levels_db + STRAYING_DB * abs(np.arange(len(powers)) - estimate)))
