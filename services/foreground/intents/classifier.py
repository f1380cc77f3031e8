"""How likely each label is for a turn, by the weights that `scripts/train-intents` builds.

A label is a tool's name, perhaps with a detail (`watch.slouch`), or `talk`, or `cannot.TOPIC` for
a request that no tool covers.
"""

from pathlib import Path

from services.foreground.intents.features import bare_words, ngrams
from services.foreground.intents.network import Network
from services.text.embedding import Embedder

WEIGHTS = Path(__file__).with_name("weights.npz")
TALK_ODDS = 2  # a companion hears more talk than the examples hold, which are mostly requests


class Classifier:
    def __init__(self, embedder: Embedder, weights: Path = WEIGHTS) -> None:
        self._embedder = embedder
        self._network = Network.load(weights)

    def probabilities(self, text: str) -> dict[str, float]:
        words = bare_words(text)
        odds = self._network.probabilities(self._embedder.embed([words])[0], ngrams(words))
        odds["talk"] *= TALK_ODDS
        total = sum(odds.values())
        return {label: share / total for label, share in odds.items()}
