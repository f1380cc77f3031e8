"""Finds the wake phrase, and where it ends, with a local Whisper. No transcript is stored."""

from collections.abc import Sequence

import numpy as np

from models.store import Store
from services.audio.frames import FRAME, frames
from services.audio.wake_word.buffer import PAUSE, WakeWordResult, WakeWordSearch
from services.runtime.settings import Settings
from services.speech.pcm import Samples
from services.speech.wake_phrase import Match, WakePhrase
from services.speech.whisper import Encoding, Whisper

# Whisper sometimes outputs the hint in place of other speech, so a match is scored again without
# the hint. The phrase scored under -8 in those cases, and over -6.3 when it was really said.
MIN_LOG_PROBABILITY = -7
# The phrase ends about this long after the midpoint between the times that Whisper aligns to the
# comma and to the next word.
ALIGNMENT_LEAD_S = 0.05
# How much quieter a cut must be for each frame of distance from the estimate.
DISTANCE_PENALTY_DB = 1
DIP_WIDTH = frames(0.03)
# With less audio than this after the phrase, its end cannot be placed reliably.
MIN_WORD_LENGTH = frames(0.25)


class WakeWordSpotter:
    def __init__(self, settings: Settings) -> None:
        self._phrase = WakePhrase(settings.wake_phrase)
        # Unprompted, Whisper makes "He just made" of "Hey Deskmate" two times in three.
        self._hint = f" {settings.wake_phrase.strip(' ,.!?')}." * 2
        store = Store(settings.models)
        self._whisper = Whisper(store.get(settings.wake_model), cache=store)

    def search(self, search: WakeWordSearch) -> WakeWordResult:
        end = self._phrase_end(search)
        # A phrase that the loudspeaker played is Deskmate's own echo, and must not wake it.
        return WakeWordResult(
            search, None if end is None or self._has_phrase(search.played) else end
        )

    def _phrase_end(self, search: WakeWordSearch) -> int | None:
        encoding, words = self._transcribe(search.heard)
        if not (match := self._phrase.find(words)):
            return None
        is_last = match.end == len(words)
        if is_last and not search.ends_in_pause:
            return None  # the hint makes Whisper finish a phrase that is only half said
        *_, phrase, comma, rest = self._whisper.align(encoding, _pieces(words, match))
        if phrase.log_probability < MIN_LOG_PROBABILITY:
            return None
        end = _quietest_frame_near(
            (comma.start_s + rest.start_s) / 2 + ALIGNMENT_LEAD_S, search.heard
        )
        length = len(search.heard) // FRAME
        if not search.ends_in_pause:
            return end if length - end >= MIN_WORD_LENGTH else None
        # Whisper may leave out a last word, so the sound must agree that nothing follows.
        return length if is_last and length - PAUSE - end < MIN_WORD_LENGTH else end

    def _has_phrase(self, played: Samples) -> bool:
        return bool(played.any()) and self._phrase.find(self._transcribe(played)[1]) is not None

    def _transcribe(self, sound: Samples) -> tuple[Encoding, list[str]]:
        encoding = self._whisper.encode(sound)
        return encoding, self._whisper.decode(encoding, hint=self._hint).words.split()


def _pieces(words: Sequence[str], match: Match) -> list[str]:
    """The text to align: any words before the phrase, the phrase, a comma, and what follows."""
    parts = words[: match.start], words[match.start : match.end], words[match.end :] or ["and"]
    before, phrase, rest = ("".join(f" {word}" for word in part) for part in parts)
    return [*filter(None, [before]), phrase.rstrip(",.!?"), ",", rest]


def _quietest_frame_near(time_s: float, sound: Samples) -> int:
    powers = np.square(sound.reshape(-1, FRAME)).mean(axis=1)
    levels_db = 10 * np.log10(np.convolve(powers, np.ones(DIP_WIDTH), "same") + 1e-12)
    return int(
        np.argmin(levels_db + DISTANCE_PENALTY_DB * abs(np.arange(len(powers)) - frames(time_s)))
    )
