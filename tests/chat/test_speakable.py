import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.chat.speakable import Speakable


def spoken(pieces):
    speakable = Speakable()
    said = "".join(map(speakable.feed, pieces))
    rest, call = speakable.finish()
    return said + rest, call


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("<think>They want tea.</think>Tea it is.", "Tea it is."),
        ("Well. <THINK>Never closed", "Well. "),
        ("3 < 4 and <b>x</b> <", "3 < 4 and <b>x</b> <"),
        ("The set {1, 2} <think>no</think>is small.", "The set {1, 2} is small."),
        ("Both {a} and {b}.", "Both {a} and {b}."),
    ],
)
def test_reasoning_is_never_spoken(written, said):
    assert spoken(written) == spoken([written]) == (said, "")


@pytest.mark.parametrize("call", ['{"name": "timer", "argu', "<tool_call>{}</tool_call>", "{"])
def test_a_written_call_is_withheld(call):
    assert spoken(f"Sure. {call}") == ("Sure. ", call)


@given(st.lists(st.sampled_from(["<", "think>", "</", "<think>", "a ", "{", '"name"', "`"])))
def test_the_cuts_make_no_difference(pieces):
    assert spoken(pieces) == spoken(["".join(pieces)]) == spoken("".join(pieces))
