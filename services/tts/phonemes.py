"""Phonemes for a run of words, and where in them each word ends."""

import difflib
import functools
import itertools
from collections.abc import Sequence

import numpy as np
from piper import PiperConfig
from piper.phonemize_espeak import EspeakPhonemizer

_REMEMBERED_WORDS = 4096

# Espeak's state is global, and initialising it a second time corrupts its phoneme tables.
_espeak = functools.cache(EspeakPhonemizer)


class Phonemes:
    def __init__(self, config: PiperConfig) -> None:
        self._config = config
        self._espeak = _espeak()
        self._alone = functools.lru_cache(_REMEMBERED_WORDS)(self._read)

    def of(self, words: Sequence[str]) -> tuple[list[str], list[int]]:
        """Espeak runs words together ("in the"), so ends are found by matching each said alone."""
        together = self._read(" ".join(words))
        alone = [[*self._alone(word), " "] for word in words]
        matcher = difflib.SequenceMatcher(
            a=list(itertools.chain(*alone)), b=[*together, " "], autojunk=False
        )
        steps = [step for step in matcher.get_opcodes() if step[2] > step[1]]
        ends = np.interp(
            np.cumsum([len(word) for word in alone]) - 1,
            [0, *(step[2] for step in steps)],
            [0, *(step[4] for step in steps)],
        )
        return together, [min(round(end), len(together)) for end in ends]

    def _read(self, text: str) -> list[str]:
        config = self._config
        sentences = self._espeak.phonemize(config.espeak_voice, text, config.vowel_clusters)
        known = [sound for sound in itertools.chain(*sentences) if sound in config.phoneme_id_map]
        return known[:-1] if known[-1:] == [" "] else known
