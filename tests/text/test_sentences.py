import pytest

from services.text.sentences import split_prose, split_sentences


@pytest.mark.parametrize(
    ("turn", "sentences"),
    [
        ("set a timer. make it five", ["set a timer.", "make it five"]),
        ("Call Dr. Lee at 5 p.m. today. Okay?", ["Call Dr. Lee at 5 p.m. today.", "Okay?"]),
        ("", [""]),
    ],
)
def test_a_turn_is_split_without_relying_on_capitals(turn, sentences):
    assert split_sentences(turn) == sentences


def test_prose_is_split_at_capitals_and_line_breaks():
    text = "Mt. Fuji is approx. as high. It is No. 1\nHeight"
    assert split_prose(text) == ["Mt. Fuji is approx. as high.", "It is No. 1", "Height"]
