"""Whisper on a window no longer than the speech.

Whisper is trained on 30 s windows, and encoding all that padding is most of its cost. Given a
short window alone, the decoder misses the silence that tells it to stop, and loops. So only the
speech is encoded, and the rest of the window is filled from an encoding of silence made once.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Literal

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from models.store import ModelError, Store
from schemas.hearing import SPEECH_RATE
from services.speech.features import HOP, log_mel
from services.speech.pcm import Samples

FULL_WINDOW_S = 30
MARGIN_S = 2.0  # of real padding after the speech; accuracy is that of the full window
SILENCE_STRIDE = 4  # every 4th frame of the stored silence is enough; with every 24th it loops
MAX_TOKENS_PER_S = 9  # brisk English has 6
MAX_FOREIGN_TOKENS_PER_S = 24  # in many scripts each letter is a token or more
MAX_TOKENS = 420  # the decoder has 448 positions, the prompt included
LOOP_COMPRESSION = 2.4  # text that shrinks more than this is repeating itself
PEAK = 0.5  # quiet speech is raised to this

# A single word gives the model no context, and "stop" comes out as "start" or "duck". With these
# words as the prompt it recognises them, and still recognises other words correctly.
LONE_WORD_S = 1.6  # look-back included
LIKELY_WORDS = " Yes. No. Stop. Okay. Yeah. Uh-huh. Right. Wait."

# Real words score above -1.4, and what Whisper makes of sneezes and music mostly below -1.6.
MIN_LOG_PROBABILITY = -1.5
MIN_LOG_PROBABILITY_IF_HINTED = -1.0  # hinted words score above -0.5 when they were really said
MAX_NO_SPEECH = 0.6

_SILENCE = "silence.npy"


Task = Literal["transcribe", "translate"]


@dataclass(frozen=True)
class Encoding:
    speech: Samples
    frames: Samples


@dataclass(frozen=True)
class Decoding:
    text: str
    no_speech: float
    log_probability: float  # mean, per token
    looped: bool
    is_lone_word: bool

    @property
    def words(self) -> str:
        """The text, or nothing if the model has low confidence in the speech or in the words."""
        # Noises that pass for speech are short, so the no-speech probability weighs more on short
        # audio, and most on a single word. Real words scored under 0.05, and sneezes over 0.15.
        weight = (2 if " " in self.text else 4) if self.is_lone_word else 0.7
        belief = self.log_probability - weight * self.no_speech
        suggested = self.is_lone_word and self.text in LIKELY_WORDS
        least = MIN_LOG_PROBABILITY_IF_HINTED if suggested else MIN_LOG_PROBABILITY
        is_speech = belief > least and any(character.isalnum() for character in self.text)
        return self.text if is_speech else ""


@dataclass(frozen=True)
class Aligned:
    start_s: float
    log_probability: float  # mean, per token


class Whisper:
    def __init__(
        self, folder: Path, threads: int = 1, workers: int = 1, cache: Store | None = None
    ) -> None:
        """`workers` calls can run at once, each on `threads` threads."""
        self._model = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", intra_threads=threads, inter_threads=workers
        )
        self.is_multilingual: bool = self._model.is_multilingual
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._silence = self._cached_silence(folder, cache) if cache else self._encode_silence()

    def knows(self, language: str) -> bool:
        if not self.is_multilingual:
            return language == "en"
        return self._tokenizer.token_to_id(f"<|{language}|>") is not None

    def transcribe(self, speech: Samples, language: str = "en") -> str:
        """The words, or nothing if it was not speech."""
        return self.decode(self.encode(speech), language).words

    def encode(self, speech: Samples) -> Encoding:
        speech = speech * np.float32(PEAK / max(np.abs(speech).max(initial=0), 1e-3))
        frames = self._encode(speech, min(len(speech) / SPEECH_RATE + MARGIN_S, FULL_WINDOW_S))
        padding = self._silence[:, frames.shape[1] :: SILENCE_STRIDE]
        return Encoding(speech, np.concatenate([frames, padding], axis=1))

    def languages(self, encoding: Encoding) -> dict[str, float]:
        """The probability of each language, by its code."""
        (odds,) = self._model.detect_language(ctranslate2.StorageView.from_array(encoding.frames))
        return {token.strip("<|>"): probability for token, probability in odds}

    def decode(
        self, encoding: Encoding, language: str = "en", task: Task = "transcribe", hint: str = ""
    ) -> Decoding:
        """`hint` is given as what was said before, which makes its words likelier."""
        prompt = [*self._opening(language, task), "<|notimestamps|>"]
        speech_s = len(encoding.speech) / SPEECH_RATE
        if hint or (speech_s < LONE_WORD_S and language == "en"):
            before = map(self._tokenizer.id_to_token, self._tokens(hint or LIKELY_WORDS))
            prompt = ["<|startofprev|>", *map(str, before), *prompt]
        writes_english = language == "en" or task == "translate"
        per_s = MAX_TOKENS_PER_S if writes_english else MAX_FOREIGN_TOKENS_PER_S
        max_tokens = min(8 + round(per_s * speech_s), MAX_TOKENS)
        decoding = self._generate(encoding.frames, prompt, speech_s, max_tokens)
        if decoding.looped and decoding.no_speech < MAX_NO_SPEECH:
            full = self._encode(encoding.speech, FULL_WINDOW_S)
            return self._generate(full, prompt, speech_s, max_tokens, no_repeat_ngram_size=4)
        return decoding

    def align(self, encoding: Encoding, pieces: Sequence[str]) -> list[Aligned]:
        """Force-aligns these pieces of English text with the audio, without a hint."""
        tokens = [self._tokens(piece) for piece in pieces]
        (result,) = self._model.align(
            ctranslate2.StorageView.from_array(encoding.frames),
            [self._tokenizer.token_to_id(token) for token in self._opening("en", "transcribe")],
            [list(chain(*tokens))],
            len(encoding.speech) // HOP,
        )
        starts = dict(reversed(result.alignments))  # in the encoder's frames, by token
        odds = np.log(np.maximum(result.text_token_probs, 1e-30))
        return [
            Aligned(starts[first] * 2 * HOP / SPEECH_RATE, float(odds[first:end].mean()))
            for first, end in pairwise(accumulate(map(len, tokens), initial=0))
        ]

    def _cached_silence(self, folder: Path, cache: Store) -> Samples:
        """Encoding silence is most of the load time: 0.6 s for base, and over 2 s for small."""
        weights = (folder / "model.bin").resolve()
        status = weights.stat()
        made_from = f"{weights} {status.st_size} {status.st_ctime_ns} {ctranslate2.__version__}"
        name = f"silence-{hashlib.sha256(os.fsencode(made_from)).hexdigest()[:16]}"
        with suppress(ModelError):  # recognition still works if the cache cannot be written
            cached = cache.derived(name, lambda to: np.save(to / _SILENCE, self._encode_silence()))
            return np.asarray(np.load(cached / _SILENCE))
        return self._encode_silence()

    def _encode_silence(self) -> Samples:
        return self._encode(np.zeros(0, np.float32), FULL_WINDOW_S)

    def _opening(self, language: str, task: Task) -> list[str]:
        asked = [f"<|{language}|>", f"<|{task}|>"] if self.is_multilingual else []
        return ["<|startoftranscript|>", *asked]

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _encode(self, speech: Samples, window_s: float) -> Samples:
        window = np.zeros(round(window_s * SPEECH_RATE / (2 * HOP)) * 2 * HOP, np.float32)
        window[: len(speech)] = speech[: len(window)]
        features = ctranslate2.StorageView.from_array(log_mel(window, self._model.n_mels))
        return np.array(self._model.encode(features))

    def _generate(
        self, encoded: Samples, prompt: list[str], speech_s: float, max_tokens: int, **options: int
    ) -> Decoding:
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(encoded),
            [prompt],
            beam_size=1,
            max_length=2 * max_tokens + len(prompt),  # CTranslate2 generates half of this at most
            return_scores=True,
            return_no_speech_prob=True,
            **options,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        repetitive = len(text) > LOOP_COMPRESSION * len(zlib.compress(text.encode()))
        looped = repetitive or len(tokens) >= max_tokens
        return Decoding(
            text, result.no_speech_prob, result.scores[0], looped, speech_s < LONE_WORD_S
        )
