from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.vision import PersonCountChanged
from services.tools.registry import arguments_of, tools
from services.tools.reports.arguments import Report
from services.tools.reports.clock import describe
from services.tools.state import State
from services.tools.tool import Refused
from services.tools.watches.conditions import CAMERA_OFF
from tests.tools.talk import MODEL, Talk, fast_path

CHICAGO = ZoneInfo("America/Chicago")
NOW = datetime(2027, 3, 1, 14, tzinfo=CHICAGO)
MAX_WORDS_OF_HELP = 60  # about 20 seconds


@pytest.fixture
def answers(embedder):
    """What `report` says to a question asked at `NOW`."""

    def answer(text):
        calls = fast_path(embedder).plan(text, State(NOW)).calls or ()
        try:
            return [describe(arguments_of(it), NOW)[0] for it in calls if it.tool == "report"]
        except Refused as refusal:
            return [str(refusal)]

    return answer


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("What time is it?", "It's 2:00 PM."),
        ("Is it noon yet?", "It's 2:00 PM."),
        ("I'm going to bed. What time is it?", "It's 2:00 PM."),
        ("What time is it in Nairobi right now?", "It's 11:00 PM in Nairobi."),
        ("in tokyo, what time is it", "It's 5:00 AM on Tuesday in Tokyo."),
        ("In Pacific time, what time is it?", "It's 12:00 PM in Pacific time."),
        ("What time is it in Paris, France?", "It's 9:00 PM in Paris, France."),
        ("I'm flying to Oslo. What time is it there?", "It's 9:00 PM in Oslo."),
        ("Over in Lima, where Ana lives, what time is it?", "It's 3:00 PM in Lima."),
        ("What time will it be in 3 hours?", "It will be 5:00 PM."),
        ("What's the date today?", "It's Monday, March 1, 2027."),
        ("What day is it in Auckland?", "It's Tuesday, March 2, 2027 in Auckland."),
        ("What's the day and month tomorrow?", "That's Tuesday, March 2, 2027."),
        ("What's tomorrow's date?", "That's Tuesday, March 2, 2027."),
        ("Is tomorrow Friday?", "That's Tuesday, March 2, 2027."),
        ("What was the date yesterday?", "That was Sunday, February 28, 2027."),
        ("What's the date a week from today?", "That's Monday, March 8, 2027."),
        ("What's the date in two months?", "That's Saturday, May 1, 2027."),
        ("What day of the week is July 4th?", "That's Sunday, July 4, 2027."),
    ],
)
def test_the_time_and_date_here_and_elsewhere(answers, text, said):
    assert answers(text) == [said]


def test_each_thing_asked_for_is_told(answers):
    assert answers("What's the time and the date?") == [
        "It's 2:00 PM.",
        "It's Monday, March 1, 2027.",
    ]
    assert answers("What time is it in London and Lima?") == [
        "It's 8:00 PM in London.",
        "It's 3:00 PM in Lima.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "What time is it in Narnia?",
        "In Narnia, what time is it?",
        "What time is it in London, Canada?",
        "what time is it in the us",
        "What day was March 3rd?",
        "What's the date next week?",
    ],
)
def test_what_cannot_be_placed_is_declined(answers, text):
    (said,) = answers(text)
    assert said.startswith("I can't")


@pytest.mark.parametrize(
    "text",
    [
        "What time is the match?",
        "What time is it, where Ana lives?",
        "What time is it there?",
        "What will the date be?",
        "What month and year does my passport expire?",
        "How many people are in Tokyo?",
        "How many people did you see?",
    ],
)
def test_another_question_is_not_answered_with_here_and_now(answers, text):
    assert answers(text) == []


def test_a_follow_up_keeps_the_subject(talk):
    talk.say("What time is it?")
    assert talk.say("And in Nairobi?").endswith(" in Nairobi.")
    talk.say("What's the date?")
    assert talk.say("What about tomorrow?") == "That's Tuesday, March 2, 2027."
    assert talk.say("What about cats?") == MODEL


def test_how_long_the_conversation_has_lasted(talk):
    talk.wait(90)
    said = talk.say("How long have we been talking?")
    assert said == "We've been talking for 1 minute and 30 seconds."


def test_the_people_in_view(talk, embedder):
    assert talk.say("Is anyone behind me?") == "I don't see anyone."
    talk.send(PersonCountChanged(at_s=0, age_s=0, count=2, entered=1, left=0))
    assert talk.say("How many people do you see?") == "I see 2 people."
    assert Talk(embedder, services=()).say("How many people do you see?") == CAMERA_OFF


@pytest.mark.parametrize("text", ["So, what can you do?", "Help", "How can you help me?"])
def test_help_names_every_ability_and_is_short(talk, text):
    said = talk.say(text)
    assert all(tool.ability in said for tool in tools().values())
    assert len(said.split()) <= MAX_WORDS_OF_HELP


@pytest.mark.parametrize("text", ["What can you do with stale bread?", "Help, I've lost my keys."])
def test_help_with_something_else_is_no_list_of_abilities(talk, text):
    talk.say(text)
    assert "help" not in [result.call.tool for result in talk.calls]


MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))


@given(MOMENTS, st.integers(1, 400))
def test_days_go_by_the_calendar_and_hours_by_the_clock(moment, count):
    now = moment.astimezone(CHICAGO)
    _, day = describe(Report(about="date", when=f"in {count} days"), now)
    _, hour = describe(Report(about="time", when=f"{count} hours ago"), now)
    assert day.date() - now.date() == timedelta(days=count)
    assert moment - hour.astimezone(UTC) == timedelta(hours=count)
