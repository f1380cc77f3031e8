import itertools
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.times.formatting import say_moment
from services.tts.normaliser import TextNormaliser

FRAGMENTS = [
    "Dr.", "Wu", "$12.50", "million", "7:00", "p.m.", "1998", "km", "1.", "2)", "**", "`", "```",
    "[[", "]]", "{", "}", '{"a":', "[a](http://b.c/d)", "😀", "...", ",", "!", "?", ".", "-", "|",
    "#", "No.", "May", "5", "etc.", "word", "é", "&amp;", " ", " ", " ", " ", "\n", "\r\n",
    "Louis ", "Part ", "XIV", "I", "Ⅲ", "½", "⁴", "175", "C", "020 ", "+44", "1/2", "/", "tbsp",
]  # fmt: skip
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.text(max_size=60)


def words(*pieces, in_english=True):
    script = TextNormaliser(in_english)
    for piece in pieces:
        script.feed(piece)
    script.finish()
    return script.words


def spoken(*pieces):
    return " ".join(map(str, words(*pieces)))


def readings_of_every_cutting(text):
    cuttings = [(text[:at], text[at:]) for at in range(len(text))] + [tuple(text)]
    return {spoken(*pieces) for pieces in cuttings}


def test_only_the_words_of_markdown_are_spoken():
    text = "## Steps\n\n1. **Boil** the water\n2. Add *loose* `tea`\n- __Wait__\n"
    assert readings_of_every_cutting(text) == {"Steps. Boil the water. Add loose tea. Wait."}


def test_a_fence_that_is_never_closed_silences_only_the_code():
    text = "Try:\n```py\nx = f(1)\n# Set it up.\n\nThat sets it, I hope. Run it now!"
    assert readings_of_every_cutting(text) == {"Try. That sets it, I hope. Run it now!"}


def test_money_years_times_and_titles_are_read_as_a_person_would():
    assert readings_of_every_cutting("Mr Lee paid $12.50 at 7:00 in 1998.") == {
        "mister Lee paid twelve dollars fifty at seven o'clock in nineteen ninety-eight."
    }


def test_stops_inside_a_sentence_do_not_end_it():
    text = "Dr. Wu measured 37.5 degrees (that is fine.) Rest now."
    assert readings_of_every_cutting(text) == {
        "doctor Wu measured 37.5 degrees that is fine. Rest now."
    }


def test_a_sentence_goes_out_when_the_next_begins_and_the_rest_at_the_end():
    script = TextNormaliser()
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
        ("1 1/2 cups", "1 and a half cups."),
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


ROMAN = {
    "Louis XIV's court": "Louis the fourteenth's court",
    "Henry V. He won": "Henry the fifth. He won",
    "Henry VII and VIII": "Henry the seventh and the eighth",
    "Elizabeth I was queen": "Elizabeth the first was queen",
    "It was Charles I, then": "It was Charles the first, then",
    "Then King Zog I ruled": "Then King Zog the first ruled",
    "Pope John Paul II": "Pope John Paul the second",
    "John D. Rockefeller III": "John D Rockefeller the third",
    "Part Ⅲ, chapter ⅻ, Louis ⅩⅣ": "Part three, chapter twelve, Louis the fourteenth",
    "World War I and World War II": "World War one and World War two",
    "Parts I, II and V": "Parts one, two and five",
    "Chapters IV-X": "Chapters four to ten",
    "World War I-era": "World War one-era",
    "Act I Scene V": "Act one Scene five",
    "Super Bowl XL": "Super Bowl forty",
    "stage IV, Type I": "stage four, Type one",
    "Rocky IV, the XII tables": "Rocky four, the twelve tables",
    "an IV drip": "an I-V drip",
    "John V. Smith": "John V Smith",
}  # fmt: skip
MEASURES = {
    "175C": "175 degrees Celsius",
    "Bake at 350 F (175C)": "Bake at 350 degrees Fahrenheit 175 degrees Celsius",
    "180C/350F": "180 degrees Celsius or 350 degrees Fahrenheit",
    "a high of 18-22C": "a high of 18 to 22 degrees Celsius",
    "Keep the fridge at 4C": "Keep the fridge at 4 degrees Celsius",
    "-5C": "minus 5 degrees Celsius",
    "Heat to 60C-70C": "Heat to 60 degrees Celsius to 70 degrees Celsius",
    "98.6F, 20℃": "98.6 degrees Fahrenheit, 20 degrees Celsius",
    "350 degrees F": "350 degrees Fahrenheit",
    "1 1/2 tbsp": "1 and a half tablespoons",
    "2¾ cups, 1 ⅓ cup": "2 and three quarters cups, 1 and a third cups",
    "1-1/2 lb": "1 and a half pounds",
    "½ tsp, 1/4 cup, 5/8 inch": "half a teaspoon, a quarter of a cup, five eighths of an inch",
    "1/2-3/4 oz": "one half to three quarters of an ounce",
    "⅕ of it, 7/8 of it": "one fifth of it, seven eighths of it",
    "step ③, CO₂, \uff11\uff12": "step 3, CO 2, 12",
    "10⁶, 10⁻³, 5²": "10 to the power of 6, 10 to the power of minus 3, 5 squared",
}  # fmt: skip
DIGITS = {
    "020 7946 0018": "0 2 0, 7 9 4 6, 0 0 1 8",
    "+44 (0)20 7946 0018": "plus 4 4, 0, 2 0, 7 9 4 6, 0 0 1 8",
    "+33 1 99 00 12 34": "plus 3 3, 1, 9 9, 0 0, 1 2, 3 4",
    "(202) 555-0143 or 202.555.0143": "2 0 2, 5 5 5, 0 1 4 3 or 2 0 2, 5 5 5, 0 1 4 3",
    "202 555 1999 today": "2 0 2, 5 5 5, 1 9 9 9 today",
    "Call her on 98765 43210": "Call her on 9 8 7 6 5, 4 3 2 1 0",
    "01 99 00 12 34": "0 1, 9 9, 0 0, 1 2, 3 4",
    "Call 911": "Call 9 1 1",
    "3/14/2027": "March fourteenth, twenty twenty-seven",
    "14.03.2027": "March fourteenth, twenty twenty-seven",
    "2027/3/14": "March fourteenth, twenty twenty-seven",
    "3/4/2027": "three, four, twenty twenty-seven",
    "12/25/09": "December twenty-fifth, oh 9",
    "due on 3/14": "due on March fourteenth",
}  # fmt: skip


@pytest.mark.parametrize(("text", "reading"), (ROMAN | MEASURES | DIGITS).items())
def test_numerals_measures_and_groups_of_digits(text, reading):
    assert readings_of_every_cutting(text) == {f"{reading}."}


@pytest.mark.parametrize(
    "text",
    [
        *("Tell Henry I called", "the part I like", "In part, I agree", "Mary and I"),
        *("Henry, I think so", "Louis I'm here", "the book you and I", "Malcolm X", "vitamin C"),
        *("size XL", "Size XXL", "Medicare Part D", "Type X to quit", "an X-ray", "Washington DC"),
        *("seat 12C", "4C", "It is cold in seat 12C", "room 200C", "rows 12C and 14F"),
        *("Thanks, Mary I will", "The section shows x and X", "100 C-sections", "about 2 C flour"),
        *("100 200 300", "Call 100 people", "911 people", "1.2.3", "3.14159265", "0.00000125"),
    ],
)
def test_what_only_looks_like_them_is_left_alone(text):
    assert readings_of_every_cutting(text) == {f"{text}."}


@pytest.mark.parametrize("opening", ["I", "Louis", "Louis XIV", "Part I", "Bake at 175C", "Call"])
def test_no_word_waits_to_see_whether_a_numeral_follows(opening):
    script = TextNormaliser()
    script.feed(f"{opening} ")
    assert script.words[-1].end == len(opening)


@pytest.mark.parametrize(
    ("moment", "reading"),
    [
        ((2028, 3, 3, 9), "on Friday, March third, twenty twenty-eight at nine A-M."),
        ((2027, 1, 4, 12, 5), "today at twelve oh five P-M."),
        ((2027, 5, 21, 0, 30), "on Friday, May twenty-first at twelve thirty A-M."),
    ],
)
def test_deskmates_own_confirmations(moment, reading):
    said = say_moment(datetime(*moment, tzinfo=UTC), datetime(2027, 1, 4, 8, tzinfo=UTC))
    assert readings_of_every_cutting(f"{said}.") == {reading}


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
    whole, script = words(text), TextNormaliser()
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
