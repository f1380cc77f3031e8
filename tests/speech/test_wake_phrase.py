import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.runtime.service import Unavailable
from services.speech.wake_phrase import WakePhrase


@pytest.mark.parametrize(
    ("phrase", "heard", "rest"),
    [
        ("Hey Deskmate", "Hey, desk mate, what time is it?", "what time is it?"),
        ("Hey Deskmate", "HEY DESK-MATE!", ""),
        ("Hey Deskmate", "Hay Descmade. A timer, please.", "A timer, please."),
        ("Okay, Zorblat", "OK Sorblatt stop", "stop"),
        ("Hi R2D2", "High are two dee two, hello", "hello"),
        ("Hello Zoë", "Hello Zoey, hello", "hello"),
    ],
)
def test_a_phrase_is_known_however_it_is_spelt(phrase, heard, rest):
    assert WakePhrase(phrase).removed_from(heard) == rest


@pytest.mark.parametrize(
    "heard", ["", "...", "Hey classmate", "Hey, that's great", "Hey desk", "My desk is made of oak"]
)
def test_other_words_are_not_it(heard):
    assert WakePhrase("Hey Deskmate").find(heard.split()) is None


def test_it_is_found_in_the_middle_but_removed_only_from_the_start():
    phrase, text = WakePhrase("Hey Deskmate"), "I said hey Deskmate to it"
    assert (phrase.find(text.split()), phrase.removed_from(text)) == ((0, 2, 4), text)


@pytest.mark.parametrize(
    "phrase", ["", " ?! ", "Hi", "Max", "Strength", "你好小智", "again " * 500]
)
def test_an_unusable_phrase_is_refused_with_the_fix(phrase):
    with pytest.raises(Unavailable, match="Set wake_phrase to") as refusal:
        WakePhrase(phrase)
    assert len(str(refusal.value)) < 250


@given(st.text(max_size=30), st.text(max_size=30))
def test_it_is_found_amid_any_text(before, after):
    assert WakePhrase("Hey Deskmate").find(f"{before} Hey Deskmate {after}".split())
