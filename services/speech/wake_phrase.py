"""Finds the wake phrase in a transcript by its sound, as a made-up name is spelt in many ways."""
# ruff: noqa: RUF001 (the phonetic alphabet)

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from piper import PhonemeType, PiperConfig

from services.runtime.service import Unavailable
from services.speech.espeak import Espeak

VOWELS = "aæɑɒɐʌeɛəɚɜɝiɪᵻɨoɔuʊʉyʏøœɯɤ"
# A recogniser swaps these among themselves far more often than with other sounds.
ALIKE = (
    *("aæɑɒɐʌ", "eɛæ", "eiɪᵻɨ", "oɔɑɒ", "ouʊʉ", "əɚɜɝɐʌɪᵻɛ"),
    *("pb", "tdɾʔ", "kɡ", "fvθ", "vb", "dð", "sz", "ʃʒ", "mnŋ", "ɹrɚ"),
)
FAINT = "hʔɹəj"  # easily lost, or heard where there was none
SIMILAR_SOUND, OTHER_VOWEL = 0.4, 0.7  # as shares of the cost of a wrong sound
TOLERANCE = 0.15  # wrong sounds per sound of the phrase; "is my deskmate" scores 0.16
MIN_SOUNDS, MAX_SOUNDS = 5, 30

_ENGLISH = Espeak(PiperConfig(0, 1, 0, "en-us", {}, PhonemeType.ESPEAK))
_SOUND = re.compile(f"[{VOWELS}][ɪʊ]?|[^\\W\\dˈˌː]")


class Match(NamedTuple):
    error: float
    start: int
    end: int  # the index of the first word after it


class WakePhrase:
    def __init__(self, text: str) -> None:
        self._sounds = [sound for word in text.split() for sound in _sounds(word)]
        if problem := _phrase_problem(text, self._sounds):
            raise Unavailable(
                f"The wake phrase {text[:80]!r} {problem}. Set wake_phrase to three to eight "
                'syllables in Latin letters, such as "Hey Deskmate".'
            )

    def find(self, words: Sequence[str]) -> Match | None:
        best = min((self._match(words, start) for start in range(len(words))), default=None)
        return best if best and best.error <= TOLERANCE else None

    def removed_from(self, text: str) -> str:
        """The text without the phrase, if it begins with that."""
        words = text.split()
        match = self._match(words, 0)
        return " ".join(words[match.end :]) if match.error <= TOLERANCE else text

    def _match(self, words: Sequence[str], start: int) -> Match:
        """The run of whole words from `start` that is the fewest edits from the phrase."""
        costs = [0.0]
        for sound in self._sounds:
            costs.append(costs[-1] + _gap(sound))
        best = Match(1, start, start)
        for end, word in enumerate(words[start : start + len(self._sounds)], start + 1):
            for heard in _sounds(word):
                costs = self._extend(costs, heard)
            best = min(best, Match(costs[-1] / len(self._sounds), start, end))
            if min(costs) > best.error * len(self._sounds):
                break
        return best

    def _extend(self, costs: list[float], heard: str) -> list[float]:
        row = [costs[0] + _gap(heard)]
        for sound, diagonal, above in zip(self._sounds, costs, costs[1:], strict=False):
            row.append(
                min(diagonal + _swap(sound, heard), above + _gap(heard), row[-1] + _gap(sound))
            )
        return row


def _phrase_problem(text: str, sounds: Sequence[str]) -> str | None:
    if any(it.isalpha() and "LATIN" not in unicodedata.name(it, "") for it in text):
        return "cannot be read as English"
    if len(sounds) > MAX_SOUNDS:
        return "is too long"
    if len(sounds) < MIN_SOUNDS or sum(sound[0] in VOWELS for sound in sounds) < 2:
        return "is too short to tell from other talk"
    return None


@functools.lru_cache(4096)
def _sounds(word: str) -> list[str]:
    spelt = re.sub(r"[^\w']+", " ", word).lower()
    return _SOUND.findall("".join(map("".join, _ENGLISH.phonemize(spelt))))


def _gap(sound: str) -> float:
    return SIMILAR_SOUND if sound in FAINT else 1


@functools.cache
def _swap(one: str, other: str) -> float:
    if one == other:
        return 0
    if any(one[0] in group and other[0] in group for group in ALIKE):
        return SIMILAR_SOUND
    return OTHER_VOWEL if one[0] in VOWELS and other[0] in VOWELS else 1
