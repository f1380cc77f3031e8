"""Espeak's state is global, and initialising it a second time corrupts its phoneme tables."""

import functools

from piper.phonemize_espeak import EspeakPhonemizer

espeak = functools.cache(EspeakPhonemizer)
