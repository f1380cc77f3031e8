import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.tts.script import Script

FRAGMENTS = [
    "Dr.", "Wu", "$12.50", "million", "7:00", "p.m.", "1998", "km", "1.", "2)", "**", "`", "```",
    "[[", "]]", "{", "}", '{"a":', "[a](http://b.c/d)", "😀", "...", ",", "!", "?", ".", "-", "|",
    "#", "No.", "May", "5", "etc.", "word", "é", "&amp;", " ", " ", " ", " ", "\n", "\r\n",
]  # fmt: skip
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.text(max_size=60)


def words(*pieces, in_english=True):
    script = Script(in_english)
    for piece in pieces:
        script.feed(piece)
    script.finish()
    return script.words


def spoken(*pieces):
    return " ".join(map(str, words(*pieces)))


def readings_of_every_cutting(text):
    cuttings = [(text[:at], text[at:]) for at in range(len(text))] + [tuple(text)]
    return {spoken(*pieces) for pieces in cuttings}


def test_fault_16_only_the_words_of_markdown_are_spoken():
    text = "## Steps\n\n1. **Boil** the water\n2. Add *loose* `tea`\n- __Wait__\n"
    assert readings_of_every_cutting(text) == {"Steps. Boil the water. Add loose tea. Wait."}


def test_a_fence_that_is_never_closed_silences_only_the_code():
    text = "Try:\n```py\nx = f(1)\n# Set it up.\n\nThat sets it, I hope. Run it now!"
    assert readings_of_every_cutting(text) == {"Try. That sets it, I hope. Run it now!"}


def test_fault_17_money_years_times_and_titles_are_read_as_a_person_would():
    assert readings_of_every_cutting("Mr Lee paid $12.50 at 7:00 in 1998.") == {
        "mister Lee paid twelve dollars fifty at seven o'clock in nineteen ninety-eight."
    }


def test_fault_18_stops_inside_a_sentence_do_not_end_it():
    text = "Dr. Wu measured 37.5 degrees (that is fine.) Rest now."
    assert readings_of_every_cutting(text) == {
        "doctor Wu measured 37.5 degrees that is fine. Rest now."
    }


def test_fault_19_a_sentence_goes_out_when_the_next_begins_and_the_rest_at_the_end():
    script = Script()
    script.feed("It opened in 1975. I")
    assert str(script.words[-1]) == "nineteen seventy-five."
    script.feed("t costs 4.20.")
    script.finish()
    assert [str(word) for word in script.words[4:]] == ["It", "costs", "4.20."]
    assert spoken("No final stop") == "No final stop."


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("$1, $0.05, £0.50, €3k", "one dollar, five cents, fifty pence, 3 thousand euros."),
        ("$5-$10 or $2.5 billion", "5 to 10 dollars or 2.5 billion dollars."),
        ("at 7:05 p.m. on Jan. 5", "at seven oh five P-M on January fifth."),
        ("By 3 p.m. We left.", "By three P-M. We left."),
        ("9am-5pm", "nine A-M to five P-M."),
        ("the 1990s, 1914-1918", "the nineteen nineties, nineteen fourteen to nineteen eighteen."),
        ("2024-03-05", "March fifth, twenty twenty-four."),
        ("3-5 km, 1 ft, -5°C", "3 to 5 kilometers, 1 foot, minus 5 degrees Celsius."),
        ("5€ or 20 €", "5 euros or 20 euros."),
        ("Type { to begin. Then go on.", "Type to begin. Then go on."),
        ('See {\n  "a": {\n "b": 1 }\n} there', "See. there."),
        ("1500 m", "1500 meters."),
        ("10-20% on the 21st", "10 to 20% on the 21st."),
        ("1 1/2 cups", "1 and one half cups."),
        ("3 * 4 = 12", "3 times 4 equals 12."),
        ("555-0123", "5 5 5, 0 1 2 3."),
        ("J. K. Rowling, e.g. here", "J K Rowling, for example here."),
        ("the U.S. Army", "the U-S Army."),
        ("[the docs](https://a.org/b_c) help", "the docs help."),
        ("See https://www.example.com/a?b=1.", "See example dot com."),
        ("| a | b |\n|---|---|\n| c | d |", "a, b. c, d."),
        ("Run:\n```py\nx = 1\n```\nDone", "Run. Done."),
        ("Nice 👍🏽! Go 1️⃣", "Nice! Go 1."),
        ("[[hello]]", "hello."),
        ('Fine {"name": "x", "a": {"b": 1}} then {1, 2}', "Fine then 1, 2."),
        ("42. That is it.", "42. That is it."),
        ("1.", "1."),
        ("\ufeffOne\r\n\r\nTwo", "One. Two."),
    ],
)
def test_readings(text, reading):
    assert readings_of_every_cutting(text) == {reading}


def test_what_is_read_as_one_cannot_be_cut():
    assert [word.text for word in words("Dr. Wu has $12.50 million")] == [
        "doctor Wu",
        "has",
        "12.50 million dollars",
    ]


def test_other_languages_keep_their_numbers():
    assert [word.text for word in words("**seit** 1998", in_english=False)] == ["seit", "1998"]


def test_other_languages_keep_their_signs_and_end_sentences_their_own_way():
    def read(text):
        return [str(word) for word in words(*text, in_english=False)]

    assert read("5 € bei 20 °C") == ["5", "€", "bei", "20", "°C."]
    assert read("你好\uff0c朋友\u3002好吗\uff1f") == ["你好,", "朋友.", "好吗?"]
    assert read("हाँ\u0964 ठीक है") == ["हाँ.", "ठीक", "है."]


def test_an_endless_word_is_bounded():
    assert [len(word.text) for word in words("a" * 50_000, " end")] == [80, 3]


@given(texts, st.lists(st.integers(0, 120)))
def test_words_are_the_same_for_any_cutting_and_are_never_taken_back(text, cuts):
    whole, script = words(text), Script()
    for start, stop in itertools.pairwise([0, *sorted(cuts), None]):
        script.feed(text[start:stop])
        assert [w.text for w in script.words] == [w.text for w in whole[: len(script.words)]]
    script.finish()
    assert script.words == whole


@given(texts)
def test_no_markup_reaches_the_voice_and_words_end_between_raw_words(text):
    found = words(text)
    assert not re.search(r"[{}\[\]*`#|_<>😀]", " ".join(word.text for word in found))
    assert all(a.end < b.end for a, b in itertools.pairwise(found))
    assert not any(text[w.end - 1 : w.end + 1].isalnum() for w in found if w.end < len(text))
    assert all(word.ends_sentence for word in found[-1:])
