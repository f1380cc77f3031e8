"""Which label a turn has: one hidden layer over both views of it, trained here on first use."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.store import Store
from services.foreground.commands.corpus import draw_examples, fingerprint
from services.foreground.commands.features import BUCKETS, Embedder, Floats, bare_words, ngrams

SEED = 0
HIDDEN = 192
EPOCHS = 8
BATCH = 128
STEP = 0.004  # Adam's, falling to zero
NGRAM_STEP_GAIN = 1.5  # an n-gram is in few batches, so it has to learn faster
DROPOUT = 0.4  # of single features
VIEW_DROPOUT = 0.25  # of a whole view, so that each learns to judge without the other
SMOOTHING = 0.02  # of the labels, which keeps doubt visible in the probabilities
SPREAD_FLOOR = 0.01  # some of MiniLM's dimensions never vary
MEANING_DAMPING = 6  # gives 1,152 dimensions about the weight of a sentence's 35 n-grams
TRAINING_THREADS = 2

Weights = dict[str, Floats]


class Classifier:
    def __init__(self, store: Store) -> None:
        minilm = store.get("minilm")
        folder = store.derived(f"commands-{fingerprint()}", lambda folder: train(minilm, folder))
        self.embedder = Embedder(minilm)
        with np.load(folder / "weights.npz") as saved:
            self._weights = dict(saved)
        self._labels: list[str] = self._weights.pop("labels").tolist()

    def probabilities(self, text: str) -> dict[str, float]:
        words, weights = bare_words(text), self._weights
        meaning = (self.embedder.embed([words]) - weights["mean"]) / weights["spread"]
        wording = weights["ngrams"][ngrams(words)].sum(0, np.float32)
        scores = _forward(weights, meaning, wording)[1][0]
        return dict(zip(self._labels, scores.tolist(), strict=True))


def train(minilm: Path, folder: Path) -> None:
    texts, names = zip(*draw_examples(SEED), strict=True)
    words = [bare_words(text) for text in texts]
    labels, answers = np.unique(names, return_inverse=True)
    meanings = Embedder(minilm, TRAINING_THREADS).embed(words)
    targets = np.eye(len(labels), dtype=np.float32)[answers]
    weights = fit(meanings, [ngrams(text) for text in words], targets)
    weights["ngrams"] = weights["ngrams"].astype(np.float16)  # 25 MB less to keep in memory
    np.savez(folder / "weights.npz", labels=labels, allow_pickle=False, **weights)


def fit(meanings: Floats, wordings: list[list[int]], targets: Floats) -> Weights:
    dice = np.random.default_rng(SEED)
    mean, spread = meanings.mean(0), (meanings.std(0) + SPREAD_FLOOR) * MEANING_DAMPING
    meanings = (meanings - mean) / spread
    targets = targets * (1 - SMOOTHING) + SMOOTHING / targets.shape[1]
    weights = {
        "meaning": 0.03 * dice.standard_normal((meanings.shape[1], HIDDEN), np.float32),
        "ngrams": np.zeros((BUCKETS, HIDDEN), np.float32),
        "bias": np.zeros(HIDDEN, np.float32),
        "output": 0.1 * dice.standard_normal((HIDDEN, targets.shape[1]), np.float32),
    }
    optimisers = {name: _Optimiser(value, np.zeros_like(value)) for name, value in weights.items()}
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(dice.permutation(len(targets)), len(targets) // BATCH)
    ]
    for done, batch in enumerate(batches):
        step = STEP * (1 - done / len(batches))
        used, wording = _presence([wordings[row] for row in batch])
        view = dice.random((len(batch), 1))
        meaning = _drop(meanings[batch], dice) * (view > VIEW_DROPOUT)
        wording = _drop(wording, dice) * (view < 1 - VIEW_DROPOUT)
        hidden, scores = _forward(weights, meaning, wording @ weights["ngrams"][used])
        error = scores - targets[batch]
        back = (error @ weights["output"].T) * (hidden > 0)
        optimisers["output"].descend(hidden.T @ error, step)
        optimisers["bias"].descend(back.sum(0), step)
        optimisers["meaning"].descend(meaning.T @ back, step)
        optimisers["ngrams"].descend(wording.T @ back, step * NGRAM_STEP_GAIN, used)
    return weights | {"mean": mean, "spread": spread}


def _forward(weights: Weights, meaning: Floats, wording: Floats) -> tuple[Floats, Floats]:
    hidden = np.maximum(meaning @ weights["meaning"] + wording + weights["bias"], 0)
    logits = hidden @ weights["output"]
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return hidden, odds / odds.sum(1, keepdims=True)


def _presence(wordings: list[list[int]]) -> tuple[np.ndarray, Floats]:
    """The n-grams that a batch uses, and which example has which."""
    used, columns = np.unique(np.concatenate(wordings), return_inverse=True)
    presence = np.zeros((len(wordings), len(used)), np.float32)
    presence[np.repeat(np.arange(len(wordings)), list(map(len, wordings))), columns] = 1
    return used, presence


def _drop(features: Floats, dice: np.random.Generator) -> Floats:
    return features * (dice.random(features.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)


@dataclass
class _Optimiser:
    """RMSProp that touches only the rows a batch used."""

    value: Floats
    power: Floats

    def descend(
        self, gradient: Floats, step: float, rows: np.ndarray | slice = slice(None)
    ) -> None:
        power = 0.95 * self.power[rows] + 0.05 * gradient**2
        self.power[rows] = power
        self.value[rows] -= step * gradient / (np.sqrt(power) + 0.05)
