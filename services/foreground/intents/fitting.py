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
STEP = 0.004  # falling to zero
NGRAM_STEP_GAIN = 1.5  # an n-gram is in few batches, so it has to learn faster
DROPOUT = 0.3  # of single features
VIEW_DROPOUT = 0.1  # of all meaning or all wording, so that each learns to judge alone
SMOOTHING = 0.02  # of the labels, which keeps doubt visible in the probabilities
SPREAD_FLOOR = 0.01  # some of MiniLM's dimensions never vary
MEANING_DAMPING = 6  # gives 1,152 dimensions about the weight of a sentence's n-grams


def fit(meanings: Floats, wordings: list[list[int]], answers: Sequence[str], seed: int) -> Network:
    dice = np.random.default_rng(seed)
    mean, spread = meanings.mean(0), (meanings.std(0) + SPREAD_FLOOR) * MEANING_DAMPING
    meanings = (meanings - mean) / spread
    labels, columns = np.unique(answers, return_inverse=True)
    targets = np.eye(len(labels), dtype=np.float32)[columns]
    targets = targets * (1 - SMOOTHING) + SMOOTHING / len(labels)

    by_meaning = _Parameter(0.03 * dice.standard_normal((meanings.shape[1], HIDDEN), np.float32))
    by_ngram = _Parameter(np.zeros((BUCKETS, HIDDEN), np.float32))
    bias = _Parameter(np.zeros(HIDDEN, np.float32))
    output = _Parameter(0.1 * dice.standard_normal((HIDDEN, len(labels)), np.float32))
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(dice.permutation(len(targets)), len(targets) // BATCH + 1)
    ]
    for done, batch in enumerate(batches):
        step = STEP * (1 - done / len(batches))
        view = dice.random((len(batch), 1))
        meaning = _drop(meanings[batch], dice) * (view > VIEW_DROPOUT)
        used, wording = _presence([wordings[row] for row in batch], dice)
        wording *= view < 1 - VIEW_DROPOUT
        hidden = meaning @ by_meaning.value + wording @ by_ngram.value[used] + bias.value
        hidden = np.maximum(hidden, 0)
        error = softmax(hidden @ output.value) - targets[batch]
        back = (error @ output.value.T) * (hidden > 0)
        output.descend(hidden.T @ error, step)
        bias.descend(back.sum(0), step)
        by_meaning.descend(meaning.T @ back, step)
        by_ngram.descend(wording.T @ back, step * NGRAM_STEP_GAIN, used)

    # The standardising is folded into the layer, which then takes embeddings as they come.
    return Network(
        labels=labels.tolist(),
        meaning=by_meaning.value / spread[:, None],
        ngrams=np.round(by_ngram.value / NGRAM_UNIT).clip(-127, 127).astype(np.int8),
        bias=bias.value - (mean / spread) @ by_meaning.value,
        output=output.value,
    )


def _presence(wordings: list[list[int]], dice: np.random.Generator) -> tuple[np.ndarray, Floats]:
    """The n-grams that a batch uses, and which example has which after dropout."""
    used, columns = np.unique(np.concatenate(wordings), return_inverse=True)
    rows = np.repeat(np.arange(len(wordings)), list(map(len, wordings)))
    presence = np.zeros((len(wordings), len(used)), np.float32)
    presence[rows, columns] = _drop(np.ones(len(rows), np.float32), dice)
    return used, presence


def _drop(features: Floats, dice: np.random.Generator) -> Floats:
    return features * (dice.random(features.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)


@dataclass
class _Parameter:
    """Weights under RMSProp, which touches only the rows that a batch used."""

    value: Floats

    def __post_init__(self) -> None:
        self._power = np.zeros_like(self.value)

    def descend(
        self, gradient: Floats, step: float, rows: np.ndarray | slice = slice(None)
    ) -> None:
        power = 0.95 * self._power[rows] + 0.05 * gradient**2
        self._power[rows] = power
        self.value[rows] -= step * gradient / (np.sqrt(power) + 0.05)
