import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from services.text.numerals import in_digits
from services.text.quantities import quantities


def read(text):
    found = quantities(in_digits(text))
    return [one.low if one.low == one.high else (one.low, one.high) for one in found]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("three, twenty-one and a hundred and fifty", [3, 21, 150]),
        ("2.5 million, two point five million, two and a half million", [2.5e6] * 3),
        ("half a million, $5m, 12k, 1.1bn, 1,234,567.5", [5e5, 5e6, 12e3, 1.1e9, 1234567.5]),
        ("-4, minus five, \u22126 and 7.", [-4, -5, -6, 7]),
        ("140\u2013160ms, 3 s to 4 s, between 2 and 3 million", [(140, 160), (3, 4), (2e6, 3e6)]),
        ("from 10 in 2019 to 5,000 in 2020", [10, 2019, 5000, 2020]),
        ("Q1, COVID-19, 12:30, the 1990s, 3rd, v1.2.3, per second, the last one", []),
    ],
)
def test_numbers_are_read_as_people_give_them(text, values):
    assert read(text) == values


def test_a_unit_has_one_name():
    found = quantities("5 milliseconds, 6ms, 7 per cent, 8%, $9, 10 dollars, 11 mice")
    assert [one.unit for one in found] == ["ms", "ms", "%", "%", "$", "$", ""]


@given(st.integers(0, 10**9))
def test_any_whole_number_is_read_back(number):
    spoken = num2words(number).replace(",", "")
    assert read(f"cats {number}, dogs {number:,}, owls {spoken}.") == [number] * 3


@given(st.text("0123456789.,-$ kmto\u0663") | st.text())
def test_any_text_gives_ordered_quantities(text):
    edges = [edge for one in quantities(in_digits(text)) for edge in (one.start, one.end)]
    assert edges == sorted(edges)
