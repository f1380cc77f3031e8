import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.runtime.clocks import in_local_zone
from services.text.times import later, next_due, read_when, say_schedule

# Zones whose clocks change by half an hour, at midnight, in the south, for Ramadan, or never.
ZONES = """Europe/Berlin Europe/London Europe/Dublin America/New_York America/Los_Angeles
America/Santiago America/Havana America/St_Johns Australia/Sydney Australia/Lord_Howe
Pacific/Chatham Africa/Casablanca Africa/Cairo Asia/Kolkata UTC"""
REPEATS = (
    "every day",
    "every weekday",
    "every other day",
    "every 3 days",
    "every weekend",
    "on Mondays and Thursdays",
    "every other Tuesday",
    "every 3 weeks on Friday",
    "on the 1st and 15th of every month",
    "on the 31st of every month",
    "on the last day of every month",
    "on the second Tuesday of every month",
    "every other month on the 5th",
    "every year on March 3rd",
    "every day for 2 weeks",
    "every day starting June 5th",
    "every Friday starting June 5th",
)
DAYS = ("", "on Friday", "the day after tomorrow", "on March 28th", "on July 4th, 2031")

zones = st.sampled_from(ZONES.split())
moments = st.datetimes(datetime(2027, 1, 1), datetime(2029, 1, 1), timezones=st.just(UTC))
clocks = st.builds(
    "at {}:{:02} {}".format,
    *(st.integers(1, 12), st.integers(0, 59)),
    st.sampled_from(["am", "pm"]),
)


@contextmanager
def zone_named(name, is_the_machines):
    """The machine's own zone is not a `ZoneInfo`, and tells skipped hours in another way."""
    if not is_the_machines:
        yield ZoneInfo(name)
        return
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(os.environ, "TZ", name)
            time.tzset()
            yield in_local_zone(datetime(2027, 1, 1, tzinfo=UTC)).tzinfo
    finally:
        time.tzset()


def eves_of_changes(name):
    """A few days before each change of the clocks in one year, or else New Year's Day."""
    days = [datetime(2027, 1, 1, 12, tzinfo=UTC) + timedelta(day) for day in range(365)]
    offset = lambda day: day.astimezone(ZoneInfo(name)).utcoffset()  # noqa: E731
    return [
        day - timedelta(2) for day, then in pairwise(days) if offset(day) != offset(then)
    ] or days[:1]


def firings(text, now, count):
    schedule, due = read_when(text, now), now
    for _ in range(count):
        due = next_due(schedule, due.astimezone(now.tzinfo))
        yield due


@pytest.mark.parametrize("is_the_machines", [False, True])
@pytest.mark.parametrize("name", ZONES.split())
def test_a_daily_time_comes_once_a_day_as_the_clocks_change(name, is_the_machines):
    with zone_named(name, is_the_machines) as zone:
        for eve in eves_of_changes(name):
            now = eve.astimezone(zone)
            evenings = [it.astimezone(ZoneInfo(name)) for it in firings("daily at 9 pm", now, 6)]
            assert {f"{it:%H:%M}" for it in evenings} == {"21:00"}
            for hour in ("11:30 pm", "12:30 am", "1:30 am", "2:15 am", "3:00 am"):
                nights = list(firings(f"daily at {hour}", now, 6))
                assert all(23 <= (b - a) / timedelta(hours=1) <= 25 for a, b in pairwise(nights))


@pytest.mark.parametrize("is_the_machines", [False, True])
@pytest.mark.parametrize(
    ("today", "text", "due"),
    [
        ("2027-03-27", "tomorrow at 9 pm", "2027-03-28T21:00+02:00"),
        ("2027-03-27", "tomorrow at 2:30 am", "2027-03-28T03:30+02:00"),
        ("2027-10-30", "tomorrow at 9 pm", "2027-10-31T21:00+01:00"),
        ("2027-10-30", "tomorrow at 2:30 am", "2027-10-31T02:30+02:00"),
        ("2027-03-20", "tomorrow at 9 am Eastern time", "2027-03-21T14:00+01:00"),
    ],
)
def test_one_time_beyond_a_change_of_the_clocks(today, text, due, is_the_machines):
    with zone_named("Europe/Berlin", is_the_machines) as zone:
        now = datetime.fromisoformat(f"{today} 14:00").replace(tzinfo=zone)
        schedule = read_when(text, now)
        assert next_due(schedule, now) == datetime.fromisoformat(due)
        assert next_due(schedule, datetime.fromisoformat(due).astimezone(zone)) is None


@settings(max_examples=150)
@given(zones, st.booleans(), st.data())
def test_the_next_time_is_later_and_never_goes_back(name, is_the_machines, data):
    eve = data.draw(st.sampled_from(eves_of_changes(name)))
    repeat = data.draw(st.sampled_from([*REPEATS, "every 45 minutes", "every 20 minutes"]))
    minutes = data.draw(st.lists(st.integers(0, 5 * 24 * 60), min_size=2, max_size=6))
    with zone_named(name, is_the_machines) as zone:
        schedule = read_when(f"{repeat} {data.draw(clocks)}", eve.astimezone(zone))
        afters = [eve + timedelta(minutes=it) for it in sorted(minutes)]
        dues = [next_due(schedule, after.astimezone(zone)) for after in afters]
    assert dues == sorted(dues)
    assert all(due > after for due, after in zip(dues, afters, strict=True))


@given(zones, st.booleans(), moments, st.integers(1, 10**7))
def test_a_wait_is_real_time(name, is_the_machines, moment, seconds):
    with zone_named(name, is_the_machines) as zone:
        assert later(moment.astimezone(zone), seconds) - moment == timedelta(seconds=seconds)


@settings(max_examples=300)
@given(
    zones, moments, st.sampled_from(REPEATS + DAYS), clocks, st.sampled_from(["", " Tokyo time"])
)
def test_what_is_said_of_a_schedule_reads_back_as_the_same(name, moment, days, clock, zone):
    now = moment.astimezone(ZoneInfo(name))
    if now.astimezone(ZoneInfo("Asia/Tokyo") if zone else now.tzinfo).hour < 4:
        now += timedelta(hours=5)  # when "tomorrow" is no longer asked about
    text = f"{days} {clock}{zone}"
    said = say_schedule(read_when(text, now), now).partition(", which is")[0]
    assert list(firings(said, now, 1 + 2 * (days in REPEATS))) == list(
        firings(text, now, 1 + 2 * (days in REPEATS))
    )
