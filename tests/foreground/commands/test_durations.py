from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from services.foreground.commands.clock_times import find_clock_time
from services.foreground.commands.durations import find_durations

UNITS = {3600: ["hour", "hours", "hr"], 60: ["minute", "minutes", "mins"], 1: ["seconds", "sec"]}
FRAGMENTS = (
    "a an and half quarter of 1 2.5 1/2 30 one twenty hundred point hour min s past to at pm"
)


def seconds_in(text):
    return [length.seconds for length in find_durations(text)]


@st.composite
def spoken_durations(draw):
    total, parts = 0, []
    for unit_s in sorted(draw(st.sets(st.sampled_from(list(UNITS)), min_size=1)), reverse=True):
        count = draw(st.integers(1, 999))
        said = draw(st.sampled_from([str(count), num2words(count)]))
        parts.append(said + draw(st.sampled_from(" -")) + draw(st.sampled_from(UNITS[unit_s])))
        total += count * unit_s
    text = draw(st.sampled_from([" ", ", ", " and "])).join(parts)
    return draw(st.sampled_from([str.lower, str.upper, str.title]))(text), total


@given(spoken_durations(), st.sampled_from(["{}", "Wake me in {}, please.", "a {} timer"]))
def test_any_spoken_duration_is_read_back_whole(duration, frame):
    said, total = duration
    text = frame.format(said)
    (found,) = find_durations(text)
    assert (found.seconds, text[found.start : found.end]) == (total, said)


@given(st.lists(st.sampled_from(FRAGMENTS.split()) | st.text(max_size=3), max_size=12))
def test_any_text_gives_spans_in_order(words):
    text = " ".join(words)
    edges = [edge for length in find_durations(text) for edge in (length.start, length.end)]
    assert edges == sorted(edges)
    assert all(edge <= len(text) for edge in edges)
    clock = find_clock_time(text)
    assert clock is None or clock.readings


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ("half an hour", 1800),
        ("a half hour", 1800),
        ("half a minute", 30),
        ("an hour and a half", 5400),
        ("one and a half hours", 5400),
        ("2 and a half minutes", 150),
        ("1 1/2 hours", 5400),
        ("1½ hours", 5400),
        ("two point five minutes", 150),
        (".5 hours", 1800),
        ("a quarter of an hour", 900),
        ("three quarters of an hour", 2700),
        ("an hour and a quarter", 4500),
        ("an hour fifteen", 4500),
        ("1h30", 5400),
        ("1h30m", 5400),
        ("90s", 90),
        ("2 minutes 30", 150),
        ("a couple of minutes", 120),
        ("ten more minutes", 600),
        ("every minute", 60),
        ("every other hour", 7200),
        ("hourly", 3600),
        ("1,000 seconds", 1000),
        ("a hundred and twenty seconds", 120),
        ("a second timer for 5 minutes", 300),
    ],
)
def test_idioms(said, seconds):
    assert seconds_in(said) == [seconds]


@pytest.mark.parametrize("text", ["5 miles", "the second one", "a minuet", "at 5 pm", "hours"])
def test_other_numbers_are_not_durations(text):
    assert seconds_in(text) == []


@pytest.mark.parametrize(
    ("said", "readings"),
    [
        ("at 3:30 p.m.", ["15:30"]),
        ("at 7am", ["07:00"]),
        ("at 3.30pm", ["15:30"]),
        ("at 730", ["07:30", "19:30"]),
        ("at 17:05", ["17:05"]),
        ("at 12 am", ["00:00"]),
        ("at noon", ["12:00"]),
        ("at ten to midnight", ["23:50"]),
        ("at quarter to one pm", ["12:45"]),
        ("at half past six in the morning", ["06:30"]),
        ("at seven forty-five tonight", ["19:45"]),
        ("at nine oh five", ["09:05", "21:05"]),
        ("five o'clock", ["05:00", "17:00"]),
        ("an alarm for six", ["06:00", "18:00"]),
        ("an alarm for six minutes", []),
        ("at 25:00", []),
    ],
)
def test_times_of_day(said, readings):
    found = find_clock_time(said)
    assert list(found.readings if found else []) == list(map(time.fromisoformat, readings))
