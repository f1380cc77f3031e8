"""Sentence embeddings from MiniLM."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from models.inference import onnx_session

Floats = NDArray[np.float32]

MAX_TOKENS = 64  # bounds the time of one embedding
BATCH = 32
OPENING_TOKENS = 4  # the request is usually in the first words, and the topic in the rest


class Embedder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._session = onnx_session(folder / "model_quantized.onnx", threads)
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: list[str]) -> Floats:
        """Embeds each text as three pooled vectors: mean, maximum, and mean of the first tokens.

        Texts of the same length are batched together, so that no time is spent on padding.
        """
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
        """MiniLM's usual mean-pooled sentence vector, scaled to unit length."""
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
