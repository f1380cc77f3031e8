"""Two views of a turn. The embedding knows what it is about; word n-grams know what it asks.

Both see the same bare words, so case, punctuation and hesitations cannot change a decision.
"""

import re
import zlib
from collections import defaultdict
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from services.foreground.commands.clock_times import find_clock_time
from services.foreground.commands.durations import find_durations
from services.foreground.commands.languages import LANGUAGE
from services.foreground.commands.roles import roles
from services.runtime.inference import onnx_session

Floats = NDArray[np.float32]

BUCKETS = 2**16  # of hashed n-grams
MOST_TOKENS = 64  # bounds the time of one embedding
BATCH = 32
OPENING_TOKENS = 4  # the request is usually in the first words, and the topic in the rest
STEM = 5  # letters: "slouc" stands for slouch, slouches and slouching

_A_MOMENT = re.compile(r"(?:a|one) (?:sec|second|minute)", re.I)  # often no length at all
_IDLE_WORDS = {"um", "uh", "er", "erm", "hmm", "please", "deskmate", "hey", "kindly"}


def bare_words(text: str) -> str:
    """Lower case, with every duration, time of day and language replaced by one of its kind."""
    for length in reversed(find_durations(text)):
        if not _A_MOMENT.fullmatch(text, length.start, length.end):
            text = f"{text[: length.start]} 5 minutes {text[length.end :]}"
    if clock := find_clock_time(text):
        text = f"{text[: clock.start]} at 3 pm {text[clock.end :]}"
    words = re.findall(r"[\w']+", LANGUAGE.sub("spanish", text).lower())
    return " ".join(word.strip("'") for word in words if word not in _IDLE_WORDS)


def ngrams(words: str) -> list[int]:
    stems = ["^", *(word[:STEM] for word in words.replace("'", "").split()), "$"]
    skeleton = roles(words)
    present = sorted(set(skeleton))
    grams = [
        *map(">".join, pairwise(["^", *skeleton, "$"])),
        *("+".join(group) for size in (1, 2, 3) for group in combinations(present, size)),
        *words.split(),
        *(f"{stem}~" for stem in stems),
        *map(" ".join, pairwise(stems)),
        *map(" ".join, zip(stems, stems[1:], stems[2:], strict=False)),
    ]
    return sorted({zlib.crc32(gram.encode()) % BUCKETS for gram in grams})


class Embedder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._session = onnx_session(folder / "model_quantized.onnx", threads)
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: list[str]) -> Floats:
        """Texts of one length run together, so no time goes on padding."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors: dict[int, Floats] = {}
        for rows in by_length.values():
            for first in range(0, len(rows), BATCH):
                batch = rows[first : first + BATCH]
                vectors.update(zip(batch, self._run([tokens[row] for row in batch]), strict=True))
        return np.stack([vectors[row] for row in range(len(texts))])

    def topic(self, text: str) -> Floats:
        """MiniLM's own sentence vector, the first of the three parts, at unit length."""
        mean = np.split(self.embed([text])[0], 3)[0]
        unit: Floats = mean / np.linalg.norm(mean)
        return unit

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, inputs)[0]
        return np.hstack([states.mean(1), states.max(1), states[:, 1 : 1 + OPENING_TOKENS].mean(1)])
