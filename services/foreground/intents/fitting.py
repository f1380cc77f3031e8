"""Gradient descent on the network, in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from services.foreground.intents.features import BUCKETS
from services.foreground.intents.network import NGRAM_UNIT, Network, softmax
from services.text.embedding import Floats

HIDDEN = 96
EPOCHS = 12
BATCH = 128
LEARNING_RATE = 0.004  # decays linearly to zero
NGRAM_RATE_GAIN = 1.5  # an n-gram is in few batches, so it has to learn faster
DROPOUT = 0.3  # of single features
VIEW_DROPOUT = 0.1  # of the whole embedding or all n-grams, so that each works alone
SMOOTHING = 0.02  # of the labels, which keeps doubt visible in the probabilities
STD_FLOOR = 0.01  # some of MiniLM's dimensions never vary
EMBEDDING_DAMPING = 6  # gives 1,152 dimensions about the weight of a sentence's n-grams


def fit(
    embeddings: Floats, ngram_lists: list[list[int]], answers: Sequence[str], seed: int
) -> Network:
    rng = np.random.default_rng(seed)
    mean, std = embeddings.mean(0), (embeddings.std(0) + STD_FLOOR) * EMBEDDING_DAMPING
    embeddings = (embeddings - mean) / std
    labels, columns = np.unique(answers, return_inverse=True)
    targets = np.eye(len(labels), dtype=np.float32)[columns]
    targets = targets * (1 - SMOOTHING) + SMOOTHING / len(labels)

    embedding_weights = _Parameter(
        0.03 * rng.standard_normal((embeddings.shape[1], HIDDEN), np.float32)
    )
    ngram_weights = _Parameter(np.zeros((BUCKETS, HIDDEN), np.float32))
    bias = _Parameter(np.zeros(HIDDEN, np.float32))
    output = _Parameter(0.1 * rng.standard_normal((HIDDEN, len(labels)), np.float32))
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(rng.permutation(len(targets)), len(targets) // BATCH + 1)
    ]
    for done, batch in enumerate(batches):
        rate = LEARNING_RATE * (1 - done / len(batches))
        view = rng.random((len(batch), 1))
        embedding = _dropout(embeddings[batch], rng) * (view > VIEW_DROPOUT)
        used, presence = _presence([ngram_lists[row] for row in batch], rng)
        presence *= view < 1 - VIEW_DROPOUT
        hidden = (
            embedding @ embedding_weights.value + presence @ ngram_weights.value[used] + bias.value
        )
        hidden = np.maximum(hidden, 0)
        error = softmax(hidden @ output.value) - targets[batch]
        hidden_error = (error @ output.value.T) * (hidden > 0)
        output.descend(hidden.T @ error, rate)
        bias.descend(hidden_error.sum(0), rate)
        embedding_weights.descend(embedding.T @ hidden_error, rate)
        ngram_weights.descend(presence.T @ hidden_error, rate * NGRAM_RATE_GAIN, used)

    # The standardising is folded into the layer, which then takes embeddings as they come.
    return Network(
        labels=labels.tolist(),
        meaning=embedding_weights.value / std[:, None],
        ngrams=np.round(ngram_weights.value / NGRAM_UNIT).clip(-127, 127).astype(np.int8),
        bias=bias.value - (mean / std) @ embedding_weights.value,
        output=output.value,
    )


def _presence(ngram_lists: list[list[int]], rng: np.random.Generator) -> tuple[np.ndarray, Floats]:
    """The n-grams that a batch uses, and which example has which after dropout."""
    used, columns = np.unique(np.concatenate(ngram_lists), return_inverse=True)
    rows = np.repeat(np.arange(len(ngram_lists)), list(map(len, ngram_lists)))
    presence = np.zeros((len(ngram_lists), len(used)), np.float32)
    presence[rows, columns] = _dropout(np.ones(len(rows), np.float32), rng)
    return used, presence


def _dropout(features: Floats, rng: np.random.Generator) -> Floats:
    return features * (rng.random(features.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)


@dataclass
class _Parameter:
    """Weights under RMSProp, which touches only the rows that a batch used."""

    value: Floats

    def __post_init__(self) -> None:
        self._mean_square = np.zeros_like(self.value)

    def descend(
        self, gradient: Floats, rate: float, rows: np.ndarray | slice = slice(None)
    ) -> None:
        mean_square = 0.95 * self._mean_square[rows] + 0.05 * gradient**2
        self._mean_square[rows] = mean_square
        self.value[rows] -= rate * gradient / (np.sqrt(mean_square) + 0.05)
