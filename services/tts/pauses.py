"""A reply starts with sound, and no silence in it is longer than a pause between sentences."""

import numpy as np

from services.tts.voice import Sound

PAUSE_S = 0.28
_BLOCK = 128  # samples
_QUIET_DB = -46  # the default voice's own hiss reaches -50 dBFS


class Pauses:
    def __init__(self, sample_rate: int) -> None:
        self._longest = round(PAUSE_S * sample_rate / _BLOCK)
        self._quiet_blocks = self._longest  # as if a pause had just been made

    def between_sentences(self) -> Sound:
        """Tops up whatever silence the last sentence ended with."""
        return self.trim(Sound(np.zeros(self._longest * _BLOCK, np.float32)))

    def trim(self, sound: Sound) -> Sound:
        kept = np.ones(len(sound.samples), bool)
        for start in range(0, len(kept), _BLOCK):
            block = slice(start, start + _BLOCK)
            quiet = np.mean(sound.samples[block] ** 2) < 10 ** (_QUIET_DB / 10)
            self._quiet_blocks = self._quiet_blocks + 1 if quiet else 0
            kept[block] = self._quiet_blocks <= self._longest
        ends = tuple((int(kept[:at].sum()), end) for at, end in sound.word_ends)
        return Sound(sound.samples[kept], ends)
