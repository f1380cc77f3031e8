"""Builds the shipped weights from the templates and the corpora."""

import argparse
import sys
from pathlib import Path

from models.store import ModelError, Store
from services.foreground.intents import corpora
from services.foreground.intents.classifier import WEIGHTS
from services.foreground.intents.corpora import CorpusError, Example, is_held_out
from services.foreground.intents.corpus_labels import our_label
from services.foreground.intents.evaluation import outcomes, table
from services.foreground.intents.features import bare_words, ngrams
from services.foreground.intents.fitting import fit
from services.foreground.intents.network import Network
from services.foreground.intents.templates import draw_examples
from services.runtime.settings_loader import load_settings
from services.text.embedding import Embedder

SEED = 0


def relabelled(corpus: list[Example], held_out: bool = False) -> list[Example]:
    """The examples under our labels, sorted so that file order does not change the weights."""
    return sorted(
        Example(text, ours)
        for text, theirs in corpus
        if is_held_out(text) == held_out and (ours := our_label(text, theirs))
    )


def train(embedder: Embedder, examples: list[Example]) -> Network:
    words = [bare_words(example.text) for example in examples]
    labels = [example.label for example in examples]
    return fit(embedder.embed(words), list(map(ngrams, words)), labels, SEED)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/train-intents", description=__doc__)
    parser.add_argument(
        "--corpus",
        type=Path,
        metavar="FOLDER",
        help=f"read {' and '.join(corpora.LOCAL_FILES)} there, and download neither",
    )
    parser.add_argument("--measure", action="store_true", help="only score the present weights")
    options = parser.parse_args()
    try:
        corpus = corpora.read(options.corpus) if options.corpus else corpora.fetch()
        embedder = Embedder(Store(load_settings().models).get("minilm"))
    except (CorpusError, ModelError) as error:
        sys.exit(str(error))
    if not options.measure:
        examples = [*draw_examples(SEED), *relabelled(corpus)]
        print(f"Training on {len(examples):,} examples. This takes a few minutes.", flush=True)
        train(embedder, examples).save(WEIGHTS)
        print(f"Wrote {WEIGHTS} ({WEIGHTS.stat().st_size:,} bytes).")
    print(f"What becomes of the held-out lines of {corpora.CREDIT}:")
    print(table(outcomes(embedder, relabelled(corpus, held_out=True))))


if __name__ == "__main__":
    main()
