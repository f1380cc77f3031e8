import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from services.foreground.intents import corpora
from services.foreground.intents.classifier import Classifier
from services.foreground.intents.corpora import CorpusError, Example
from services.foreground.intents.corpus_labels import our_label
from services.foreground.intents.training import relabelled, train

CLINC = {
    "train": [["wake me at dawn", "alarm"]],
    "val": [["ring the zoo", "make_call"]],
    "test": [["kept for others", "alarm"]],
    "oos_train": [["why is moss green", "oos"]],
    "oos_val": [],
    "oos_test": [["also kept for others", "oos"]],
}
SLURP = {"slurp_id": 1, "sentence": "dim the café", "scenario": "iot", "action": "hue_lightdim"}


@pytest.fixture
def publishers(tmp_path):
    """Serves both corpora on loopback, under the paths and in the formats that they have."""
    for path, content in ((corpora.CLINC, CLINC), (corpora.SLURP, SLURP)):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(json.dumps(content, ensure_ascii=False) + "\n", "utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_corpora_are_fetched_without_their_test_splits(publishers):
    assert corpora.fetch(publishers) == [
        ("wake me at dawn", "alarm"),
        ("ring the zoo", "make_call"),
        ("why is moss green", "oos"),
        ("dim the café", "iot_hue_lightdim"),
    ]


def test_a_corpus_that_has_moved_is_named(publishers, tmp_path):
    (tmp_path / corpora.SLURP).unlink()
    with pytest.raises(CorpusError, match=r"404.*devel\.jsonl"):
        corpora.fetch(publishers)


@pytest.mark.parametrize("content", ["<html>Sign in</html>", "{}", "[]"])
def test_a_corpus_in_another_format_is_refused(publishers, tmp_path, content):
    (tmp_path / corpora.CLINC).write_text(content)
    with pytest.raises(CorpusError, match="another format"):
        corpora.fetch(publishers)


def test_local_copies_are_read_if_both_are_there(tmp_path):
    for name in corpora.LOCAL_FILES:
        with pytest.raises(CorpusError, match=name):
            corpora.read(tmp_path)
        (tmp_path / name).write_text(json.dumps({"text": name, "label": "oos"}))
    assert corpora.read(tmp_path) == [(name, "oos") for name in corpora.LOCAL_FILES]


def test_a_fifth_of_the_lines_are_kept_from_training():
    corpus = [Example(f"ring number {number}", "make_call") for number in range(1000)]
    trained, held_out = set(relabelled(corpus)), set(relabelled(corpus, held_out=True))
    assert len(trained) + len(held_out) == len(trained | held_out) == len(corpus)
    assert len(held_out) == pytest.approx(200, abs=30)


@pytest.mark.parametrize(
    ("text", "theirs", "ours"),
    [
        ("ring the zoo", "make_call", "cannot.messages"),
        ("remind me of the regatta", "calendar_set", "timer"),
        ("put the regatta in my calendar", "calendar_set", "cannot.calendar"),
        ("how do i pick a new pin", "pin_change", None),
        ("look up the weather on skye", "weather", None),
        ("anything", "a_label_that_is_new", None),
    ],
)
def test_their_labels_become_ours(text, theirs, ours):
    assert our_label(text, theirs) == ours


def test_training_is_repeatable_and_what_it_saves_can_classify(embedder, tmp_path):
    things = ["lamp", "fan", "heater", "radio", "oven", "kettle", "printer", "pump"]
    examples = [
        *(Example(f"switch off the {thing}", "cannot.devices") for thing in things),
        *(Example(f"I was fond of that {thing}", "talk") for thing in things),
    ]
    network = train(embedder, examples)
    assert np.array_equal(network.meaning, train(embedder, examples).meaning)
    network.save(tmp_path / "weights.npz")
    classifier = Classifier(embedder, tmp_path / "weights.npz")
    assert classifier.probabilities("Switch off the toaster.")["talk"] < 0.5
    assert classifier.probabilities("I was fond of that toaster.")["talk"] > 0.5
