"""Phonemes for a run of words, and where in them each word ends."""

import difflib
import functools
import itertools
import re
from collections.abc import Mapping, Sequence

import numpy as np
from piper import PhonemeType, PiperConfig

from services.speech.espeak import Espeak
from services.tts.voice import Phrase

_REMEMBERED_WORDS = 4096

# Encoded after an unfinished clause and thrown away, so that it does not sound finished.
_CONTINUATION = "then"


class Phonemes:
    def __init__(self, config: PiperConfig, respelling: Mapping[str, str] | None = None) -> None:
        """`respelling` is for a model that writes some of espeak's sounds otherwise."""
        if config.phoneme_type == PhonemeType.PINYIN:
            raise ValueError("voices that read pinyin are not supported")
        self._config = config
        self._espeak = Espeak(config)
        self._respelling = respelling
        self._alone = functools.lru_cache(_REMEMBERED_WORDS)(self._read)

    def around(self, phrase: Phrase) -> tuple[list[str], list[int]]:
        """A phrase amid its neighbours; where it begins, and then where each of its words ends."""
        texts = [str(word) for word in (*phrase.before, *phrase.words)]
        spoken = len(texts)
        if not phrase.words[-1].mark:
            texts += phrase.after.split()
            if len(texts) - spoken < 2 and not phrase.after.endswith((".", "?", "!")):
                texts.append(_CONTINUATION)
        phonemes, ends = self.of(texts)
        return phonemes, [0, *ends[:spoken]][len(phrase.before) :]

    def of(self, words: Sequence[str]) -> tuple[list[str], list[int]]:
        """The phonemes of `words`, and where each word ends.

        espeak runs words together ("in the"), so each end is found by matching the word's phonemes
        when it is read alone.
        """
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
        if config.phoneme_type == PhonemeType.TEXT:
            text = text.lower()
        sounds = list(itertools.chain(*self._espeak.phonemize(text)))
        if table := self._respelling:
            sounds = list(re.sub("|".join(table), lambda old: table[old[0]], "".join(sounds)))
        known = [sound for sound in sounds if sound in config.phoneme_id_map]
        return known[:-1] if known[-1:] == [" "] else known
