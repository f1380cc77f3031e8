"""Listens for the wake phrase with a local Whisper, and tells where it ends. No word is kept."""

from collections.abc import Sequence

import numpy as np

from models.store import Store
from services.audio.frames import FRAME, frames
from services.audio.wake_word.buffer import PAUSE, WakeWordResult, WakeWordSearch
from services.runtime.settings import Settings
from services.speech.pcm import Samples
from services.speech.wake_phrase import Match, WakePhrase
from services.speech.whisper import Encoding, Whisper

# Now and then Whisper gives the hint back in place of other speech. Without the hint, the phrase
# scored under -8 where that happened, and over -6.3 where it was said.
LEAST_BELIEF = -7
# The phrase ends about this long after the middle of where Whisper puts a comma and the next word.
ALIGNMENT_LEAD_S = 0.05
STRAYING_DB = 1  # a frame: how much quieter a lull must be, for a cut that far from the estimate
LULL = frames(0.03)
SHORTEST_WORD = frames(0.25)  # with less sound than this after it, the end is placed wildly


class WakeWordSpotter:
    def __init__(self, settings: Settings) -> None:
        self._phrase = WakePhrase(settings.wake_phrase)
        # Unprompted, Whisper makes "He just made" of "Hey Deskmate" two times in three.
        self._hint = f" {settings.wake_phrase.strip(' ,.!?')}." * 2
        store = Store(settings.models)
        self._whisper = Whisper(store.get(settings.wake_model), cache=store)

    def search(self, search: WakeWordSearch) -> WakeWordResult:
        end = self._phrase_end(search)
        return WakeWordResult(
            search, None if end is None or self._has_phrase(search.played) else end
        )

    def _phrase_end(self, search: WakeWordSearch) -> int | None:
        encoding, words = self._read(search.heard)
        if not (match := self._phrase.find(words)):
            return None
        is_last = match.end == len(words)
        if is_last and not search.ends_in_pause:
            return None  # the hint makes Whisper finish a phrase that is only half said
        *_, phrase, comma, rest = self._whisper.align(encoding, _pieces(words, match))
        if phrase.log_probability < LEAST_BELIEF:
            return None
        end = _lull_near((comma.start_s + rest.start_s) / 2 + ALIGNMENT_LEAD_S, search.heard)
        length = len(search.heard) // FRAME
        if not search.ends_in_pause:
            return end if length - end >= SHORTEST_WORD else None
        # Whisper may leave out a last word, so the sound must agree that nothing follows.
        return length if is_last and length - PAUSE - end < SHORTEST_WORD else end

    def _has_phrase(self, played: Samples) -> bool:
        return bool(played.any()) and self._phrase.find(self._read(played)[1]) is not None

    def _read(self, sound: Samples) -> tuple[Encoding, list[str]]:
        encoding = self._whisper.encode(sound)
        return encoding, self._whisper.decode(encoding, hint=self._hint).words.split()


def _pieces(words: Sequence[str], match: Match) -> list[str]:
    """What came before, if anything did, then the phrase, a comma, and some word after it."""
    parts = words[: match.start], words[match.start : match.end], words[match.end :] or ["and"]
    before, phrase, rest = ("".join(f" {word}" for word in part) for part in parts)
    return [*filter(None, [before]), phrase.rstrip(",.!?"), ",", rest]


def _lull_near(time_s: float, sound: Samples) -> int:
    powers = np.square(sound.reshape(-1, FRAME)).mean(axis=1)
    levels_db = 10 * np.log10(np.convolve(powers, np.ones(LULL), "same") + 1e-12)
    return int(np.argmin(levels_db + STRAYING_DB * abs(np.arange(len(powers)) - frames(time_s))))
