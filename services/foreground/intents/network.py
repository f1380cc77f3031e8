"""One hidden layer over a turn's embedding and its n-grams, and the file that holds it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from services.text.embedding import Floats

NGRAM_UNIT = 0.04  # n-gram weights are whole multiples of this, so that they compress well


@dataclass(frozen=True)
class Network:
    labels: list[str]
    meaning: Floats
    ngrams: NDArray[np.int8]
    bias: Floats
    output: Floats

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as saved:
            return cls(
                labels=saved["labels"].tolist(),
                meaning=saved["meaning"].astype(np.float32),
                ngrams=saved["ngrams"],
                bias=saved["bias"],
                output=saved["output"],
            )

    def save(self, file: Path) -> None:
        np.savez_compressed(
            file,
            labels=self.labels,
            meaning=self.meaning.astype(np.float16),
            ngrams=self.ngrams,
            bias=self.bias,
            output=self.output,
        )

    def probabilities(self, meaning: Floats, ngrams: list[int]) -> dict[str, float]:
        wording = self.ngrams[ngrams].sum(0, np.float32) * NGRAM_UNIT
        hidden = np.maximum(meaning @ self.meaning + wording + self.bias, 0)
        return dict(zip(self.labels, softmax(hidden @ self.output).tolist(), strict=True))


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    shares: Floats = odds / odds.sum(-1, keepdims=True)
    return shares
