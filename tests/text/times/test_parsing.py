from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from services.text.times import (
    Unclear,
    Wait,
    amended,
    corrected,
    each_time,
    find_mentions,
    find_zone,
    next_due,
    read_duration,
    read_period,
    read_when,
    say_schedule,
)
from tests.text.times.phrases import MOMENTS, NOW, UNCLEAR, WAITS

UNITS = {3600: ["hour", "hours", "hr"], 60: ["minute", "minutes", "mins"], 1: ["seconds", "sec"]}
FRAGMENTS = """a an and half quarter of the 0 1 2.5 1/2 5 12 30 31st 99 2030 0/0 7:30 24:00 one oh
twenty hundred thousand point second fifth last hour min s day weeks months years past to at in on
for by pm am noon midnight morning night tonight tomorrow today Friday Mondays weekend February May
next this every other twice times daily until from between starting except before after UTC Tokyo
time , . no, sorry not \u0130 \u017f \u0663 ²"""
TEXTS = st.lists(
    st.sampled_from([*FRAGMENTS.split(), *WAITS, *MOMENTS, *UNCLEAR]) | st.text(max_size=2),
    max_size=7,
).map(" ".join)


def said(text, **options):
    when = read_when(text, NOW, **options)
    return when if isinstance(when, Wait) else say_schedule(when, NOW)


@pytest.mark.parametrize(("text", "seconds"), WAITS.items())
def test_waits(text, seconds):
    assert read_when(text, NOW) == Wait(seconds)


@pytest.mark.parametrize(("text", "shown"), MOMENTS.items())
def test_moments(text, shown):
    due = next_due(read_when(text, NOW), NOW)
    assert due == datetime.fromisoformat(shown).replace(tzinfo=NOW.tzinfo)


@pytest.mark.parametrize("text", UNCLEAR)
def test_an_ambiguous_time_leads_to_a_question(text):
    with pytest.raises(Unclear):
        read_when(text, NOW)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("every minute", Wait(60, repeating=True)),
        ("every other hour", Wait(7200, repeating=True)),
        ("hourly", Wait(3600, repeating=True)),
        ("twice an hour", Wait(1800, repeating=True)),
        ("at ten second intervals", Wait(10, repeating=True)),
        ("every evening at 7", "every day at 7:00 PM"),
        ("Monday to Friday at 7", "every weekday at 7:00 AM"),
        ("every day except weekends at 7", "every weekday at 7:00 AM"),
        ("twice a week on Monday and Friday", "every Monday and Friday at 9:00 AM"),
        ("every Friday at midnight", "every Saturday at 12:00 AM"),
        ("on the 31st of every month", "on the 31st of every month at 9:00 AM"),
        ("every March 3rd", "every year on March 3rd at 9:00 AM"),
        ("every day at 8 until Friday", "every day at 8:00 AM, until Friday"),
        ("every hour from 9 to 5", "every hour from 3:00 PM until 5:00 PM"),
        ("every 30 minutes for 2 hours", "every 30 minutes from 2:30 PM until 4:00 PM"),
    ],
)
def test_repeats(text, meant):
    assert said(text) == meant


@pytest.mark.parametrize(
    ("text", "hint", "meant"),
    [
        ("at 7", None, "today at 7:00 PM"),
        ("at 7", "waking", "tomorrow at 7:00 AM"),
        ("at 3", "waking", "today at 3:00 PM"),
        ("tomorrow at 5", None, "tomorrow at 5:00 PM"),
        ("tomorrow at 5", "alarm", "tomorrow at 5:00 AM"),
        ("Friday at 7", "evening", "on Friday at 7:00 PM"),
    ],
)
def test_the_purpose_tells_morning_from_evening(text, hint, meant):
    assert said(text, hint=hint) == meant


def test_just_past_midnight_tonight_is_not_over_and_tomorrow_is_asked():
    now = NOW.replace(hour=0, minute=30)
    assert read_when("tonight at 2", now).start == datetime(2027, 1, 4, 2)
    with pytest.raises(Unclear, match="past midnight"):
        read_when("tomorrow at 9 am", now)


@pytest.mark.parametrize(
    "text", ["5 miles", "5 \u017f", "the second one", "a minuet", "hours", "good morning"]
)
def test_look_alikes_are_no_times(text):
    assert find_mentions(text) == ()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("at 7, sorry, I mean 8", "at 8"),
        ("at 7 pm, no, 8:30", "at 8:30 pm"),
        ("at 7 pm, sorry, am, to run", "at 7 am, to run"),
        ("for fifteen, no wait, twenty minutes", "for twenty minutes"),
        ("in 5 minutes, actually make it 10", "in 10 minutes"),
        ("on Tuesday, no, Wednesday at 3", "on Wednesday at 3"),
        ("tomorrow at 9, no, Thursday at 10", "Thursday at 10"),
        ("at 5, not 6", "at 5"),
        ("set a time her for to minutes", "set a timer for two minutes"),
        ("at 5. No, that is all", "at 5. No, that is all"),
    ],
)
def test_corrections(text, meant):
    assert corrected(text) == meant


@pytest.mark.parametrize(
    ("old", "new", "meant"),
    [
        ("tomorrow at 7 am", "8", "tomorrow at 8:00 AM"),
        ("tomorrow at 11 am", "1", "tomorrow at 1:00 PM"),
        ("tomorrow at 7 am", "pm", "tomorrow at 7:00 PM"),
        ("tomorrow at 7 am", "in the evening", "tomorrow at 7:00 PM"),
        ("today at 5 pm", "tomorrow morning", "tomorrow at 9:00 AM"),
        ("today at 5 pm", "Friday", "on Friday at 5:00 PM"),
        ("today at 6 pm", "Friday at 10", "on Friday at 10:00 AM"),
        ("next week", "Tuesday", "on Tuesday, January 12th at 9:00 AM"),
        ("every week", "Sunday", "every Sunday at 9:00 AM"),
        ("every 30 seconds", "45", Wait(45, repeating=True)),
    ],
)
def test_a_new_part_keeps_the_rest(old, new, meant):
    assert said(amended(old, new)) == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("at 6 and 6:15 am", ["tomorrow at 6:00 AM", "tomorrow at 6:15 AM"]),
        ("at 8 am tomorrow and 9 am on Friday", ["tomorrow at 8:00 AM", "on Friday at 9:00 AM"]),
        ("at 7 am on Thursday and Friday", ["on Thursday at 7:00 AM", "on Friday at 7:00 AM"]),
        ("at 7 am tomorrow and the day after", ["tomorrow at 7:00 AM", "on Wednesday at 7:00 AM"]),
        ("every morning and evening", ["every day at 9:00 AM", "every day at 6:00 PM"]),
        ("twice a day at 9 am and 9 pm", ["every day at 9:00 AM", "every day at 9:00 PM"]),
        ("every day at 8 am and Friday at 5 pm", ["every day at 8:00 AM", "on Friday at 5:00 PM"]),
        ("for 5 and 10 seconds", [Wait(5), Wait(10)]),
        ("on Friday, January 8th, at 5 pm", ["on Friday at 5:00 PM"]),
    ],
)
def test_lists(text, meant):
    assert [said(time) for time in each_time(text, find_mentions(text))] == meant


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("tomorrow morning", "01-05 00", "01-05 12"),
        ("tonight", "01-04 18", "01-05 06"),
        ("this weekend", "01-09 00", "01-11 00"),
        ("next month", "02-01 00", "03-01 00"),
    ],
)
def test_periods(text, start, end):
    period = read_period(text, NOW)
    assert (f"{period.start:%m-%d %H}", f"{period.end:%m-%d %H}") == (start, end)


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("Nairobi", "Africa/Nairobi"),
        ("the UK", "Europe/London"),
        ("Texas", "America/Chicago"),
        ("Paris, France", "Europe/Paris"),
        ("Paris, Texas", "America/Chicago"),
        ("Sydney, Australia", "Australia/Sydney"),
        ("Chicago, USA", "America/Chicago"),
        ("Atlanta, Georgia", "America/New_York"),
        ("Tbilisi, Georgia", "Asia/Tbilisi"),
        ("Washington, D.C.", "America/New_York"),
        ("London, Canada", None),
        ("Georgia", None),
        ("Tennessee", None),
        ("Australia", None),
    ],
)
def test_zones(name, zone):
    assert find_zone(name) == zone


@st.composite
def spoken_durations(draw):
    total, parts = 0, []
    for unit_s in sorted(draw(st.sets(st.sampled_from(list(UNITS)), min_size=1)), reverse=True):
        count = draw(st.integers(1, 999))
        number = draw(st.sampled_from([str(count), num2words(count)]))
        parts.append(number + draw(st.sampled_from(" -")) + draw(st.sampled_from(UNITS[unit_s])))
        total += count * unit_s
    text = draw(st.sampled_from([" ", ", ", " and "])).join(parts)
    return draw(st.sampled_from([str.lower, str.upper, str.title]))(text), total


@given(spoken_durations(), st.sampled_from(["{}", "Wake me in {}, please.", "a {} timer"]))
def test_any_spoken_duration_is_read_back_whole(duration, frame):
    length, total = duration
    text = frame.format(length)
    (found,) = find_mentions(text)
    assert (found.meaning.seconds, text[found.body : found.end]) == (total, length)


@settings(max_examples=400)
@given(TEXTS)
def test_any_text_gives_mentions_in_order(text):
    mentions = find_mentions(text)
    assert all(0 <= it.start <= it.body < it.end <= len(text) for it in mentions)
    spans = list(dict.fromkeys((it.body, it.end) for it in mentions))
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)


@settings(max_examples=400)
@given(TEXTS, TEXTS)
def test_any_text_is_a_time_to_come_or_unclear(text, other):
    for time in (corrected(text), amended(other, text), *each_time(text, find_mentions(text))):
        for read in (read_duration, lambda it: read_period(it, NOW), said):
            try:
                read(time)
            except Unclear as unclear:
                assert str(unclear).endswith(("?", "PM."))
