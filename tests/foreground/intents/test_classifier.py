"""The shipped weights. After a change to the labels, run `scripts/train-intents`."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from services.foreground.intents.classifier import WEIGHTS
from services.foreground.intents.corpora import Example
from services.foreground.intents.corpus_labels import LABELS, MIXED_LABELS
from services.foreground.intents.evaluation import outcomes
from services.foreground.intents.network import Network
from services.foreground.intents.templates import sections, templates
from services.foreground.refusals import REFUSALS
from services.tools.registry import tools

SHIPPED = set(Network.load(WEIGHTS).labels)


def intent(label):
    return label.partition(".")[0]


def likeliest_intent(classifier, text):
    shares = Counter()
    for label, share in classifier.probabilities(text).items():
        shares[intent(label)] += share
    return max(shares, key=shares.get)


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 2_000_000


def test_the_weights_have_the_labels_of_the_templates():
    assert set(templates()) == SHIPPED


def test_the_corpora_bring_no_label_of_their_own():
    mixed = {label for rules in MIXED_LABELS.values() for label in rules.values()}
    assert {*LABELS.values(), *mixed} <= SHIPPED


def test_every_label_is_a_tool_or_talk_or_has_a_refusal():
    declined = {f"cannot.{topic}" for topic in REFUSALS}
    assert declined <= SHIPPED
    assert set(map(intent, SHIPPED - declined)) == {*tools(), "talk"}


@pytest.mark.parametrize(
    ("name", "text"), [(tool.name, text) for tool in tools().values() for text in tool.examples]
)
def test_a_tools_examples_are_taken_for_it(classifier, name, text):
    assert likeliest_intent(classifier, text) == name


@pytest.mark.parametrize("place", ["in Nairobi", "in Ulaanbaatar right now", "over in Quito"])
def test_the_time_elsewhere_is_not_left_to_the_model(classifier, place):
    assert likeliest_intent(classifier, f"What time is it {place}?") in ("report", "cannot")


def test_unseen_talk_is_answered_and_unseen_orders_are_declined(embedder):
    unseen = sections(Path(__file__).with_name("unseen.txt"))
    counts = outcomes(embedder, [Example(text, it) for it in unseen for text in unseen[it]])
    talk, cannot = counts["talk"], counts["cannot"]
    assert talk["to the model"] >= 0.9 * talk.total()
    assert cannot["declined"] >= 0.85 * cannot.total()
    assert talk["changes or sends"] == cannot["changes or sends"] == 0


def test_typed_and_transcribed_words_are_judged_alike(classifier):
    typed = classifier.probabilities("Um, wake me at 7 a.m., please!")
    assert typed == classifier.probabilities("wake me at seven am")


@settings(max_examples=40)
@given(st.text())
@example("")
@example("word " * 2000)
def test_any_text_gets_probabilities(classifier, text):
    shares = classifier.probabilities(text)
    assert set(shares) == SHIPPED
    assert sum(shares.values()) == pytest.approx(1)
