import pytest

from schemas.translation import TranslateModeChanged
from tests.tools.talk import MODEL, Talk


def started(talk):
    return [it.language for it in talk.all(TranslateModeChanged) if it.on]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("I'll speak in Hindi. Can you translate to English in real time?", "hi"),
        ("Be my interpreter.", None),
        ("I'm going to switch to Spanish, please interpret into English as I go.", "es"),
        ("Whatever I say in Urdu, say it back in English.", "ur"),
        ("Interpret from Mandarin for a few minutes.", "zh"),
    ],
)
def test_it_starts_with_the_language_named(talk, text, language):
    assert talk.say(text) == "Sure, go ahead. Speak English when you're done."
    assert started(talk) == [language]


@pytest.mark.parametrize(
    "text",
    [
        "Translate what I say into French.",
        "Translate what I say into Klingon.",
        "I'll speak English and you say it in French.",
    ],
)
def test_only_english_comes_out(talk, text):
    assert talk.say(text) == "I can only interpret into English."
    assert started(talk) == []


@pytest.mark.parametrize(
    "text", ["Translate 'guten Morgen' to English", "How do you say cat in Spanish?"]
)
def test_given_words_go_to_the_model(talk, text):
    assert talk.say(text) == MODEL


@pytest.mark.parametrize(
    "text",
    [
        "Translate this document to English.",
        "Interpret my dream.",
        "Stop translating.",
        "Translate my Hindi and email it to Bob.",
        "Start translating when I raise my hand.",
        "Interpret for me tomorrow.",
    ],
)
def test_it_does_not_start_for_another_request(talk, text):
    talk.say(text)
    assert started(talk) == []


def test_it_needs_to_hear(embedder):
    talk = Talk(embedder, services=())
    assert talk.say("Be my interpreter.").startswith("I can't interpret")
    assert started(talk) == []
