from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.broker.tool_calls import FAILED
from services.tools.limits import MAX_TRIGGERS
from services.tools.timers.setting import SetTimer
from tests.tools.talk import Talk
from tests.tools.timers.dialogues import play, rows

TIMERS = {
    "want 5 minute timer": ["timer 300s"],
    "Set a timer for 1,5 hours.": ["timer 5400s"],
    "Set a timer for 2 and a 1/2 minutes.": ["timer 150s"],
    "Set a timer for five minutes, no wait, six minutes.": ["timer 360s"],
    "Set a timer for, um, twenty, uh, minutes": ["timer 1200s"],
    "set a time her for to minutes": ["timer 120s"],
    "Set a 9 minute pasta timer.": ["timer 540s pasta"],
    "Set a timer for 9 minutes for the eggs": ["timer 540s the eggs"],
    "Set a timer for the pasta, 9 minutes.": ["timer 540s the pasta"],
    "set a fish and chips timer for 20 minutes": ["timer 1200s fish and chips"],
    "I'm boiling eggs, set a timer for 6 minutes": ["timer 360s"],
    "Say 'switch' every 4 seconds.": ['timer 4s repeats "switch"'],
    "Every 4 seconds say next one": ['timer 4s repeats "next one"'],
}
ALARMS = {
    "Wake me at seven tomorrow.": ["alarm Tue 03-02 07:00"],
    "Wake me at half past six.": ["alarm Tue 03-02 06:30"],
    "Set an alarm for 3 pm tomorrow.": ["alarm Tue 03-02 15:00"],
    "set an alarm for 7 am every day except Tuesday": ["alarm Wed 03-03 07:00 repeats"],
    "I've got a flight at 9 am, wake me three hours before": ["alarm Tue 03-02 06:00 a flight"],
}
REMINDERS = {
    "remind me to call my bank in 10 min please": "600s to call my bank",
    "Remind me on March 3rd at 9 to vote.": "Wed 03-03 09:00 to vote",
    "Remind me Friday at 3 to call Ann.": "Fri 03-05 15:00 to call Ann",
    "Remind me the day after tomorrow to call Ann.": "Wed 03-03 09:00 to call Ann",
    "Remind me tonight at 2 to look up.": "Tue 03-02 02:00 to look up",
    "Remind me at 7, sorry, I mean 8 to call Bob": "Mon 03-01 20:00 to call Bob",
    "Remind me on January 15th to pay the rent": "Sat 01-15 09:00 to pay the rent",
    "Remind me to stretch twice an hour": "1800s repeats to stretch",
    "Remind me to pay rent on the first of every month": "Thu 04-01 09:00 repeats to pay rent",
    "Remind me to pick up Sam at 3:15 from school": "Mon 03-01 15:15 to pick up Sam from school",
    "Remind me the night before my flight on Friday": "Thu 03-04 20:00 about my flight",
    "My meeting is at 4. Remind me 10 minutes before.": "Mon 03-01 15:50 about My meeting",
    "I need to leave at 4:30, remind me at 4": "Mon 03-01 16:00 to leave at 4:30",
    "Remind me to take the car in tomorrow at 8": "Tue 03-02 08:00 to take the car in",
    "remind me next month to pay|The 5th.": "Mon 04-05 09:00 to pay",
    "call mom at 6 remind me": "Mon 03-01 18:00 to call mom",
    # A time in these belongs to the task.
    "Remind me at 5 to send the daily report": "Mon 03-01 17:00 to send the daily report",
    "In an hour, remind me to walk for ten minutes.": "3600s to walk for ten minutes",
    "Remind me in 5 minutes about the call at 3.": "300s about the call at 3",
    "Remind me at 5 to take a 10 minute break": "Mon 03-01 17:00 to take a 10 minute break",
    "Remind me at 4 to email Sam about Friday": "Mon 03-01 16:00 to email Sam about Friday",
    "Remind me at 4 to tell Jo it is on Friday": "Mon 03-01 16:00 to tell Jo it is on Friday",
    "Remind me at 8 that tomorrow is bin day": "Mon 03-01 20:00 that tomorrow is bin day",
    "Remind me to see Friday Night Lights at 9 pm": "Mon 03-01 21:00 to see Friday Night Lights",
    "Remind me to say good morning to Tom at 9 am": "Tue 03-02 09:00 to say good morning to Tom",
    "Remind me at 5 to buy milk and eggs": "Mon 03-01 17:00 to buy milk and eggs",
    "Remind me at 5 to cancel my subscription": "Mon 03-01 17:00 to cancel my subscription",
    "Remind me to call at 5 and ask about Friday": "Mon 03-01 17:00 to call and ask about Friday",
    "Remind me in 10 minutes to remind John": "600s to remind John",
}
SEVERAL = {
    "Set a timer for 10 minutes and an alarm for 7 am.": ["alarm Tue 03-02 07:00", "timer 600s"],
    "set two 5 minute timers": ["timer 300s", "timer 300s"],
    "set three timers for 5, 10 and 15 minutes": ["timer 300s", "timer 600s", "timer 900s"],
    "set a timer for 5 minutes for tea and 9 minutes for eggs": [
        "timer 300s tea",
        "timer 540s eggs",
    ],
    "Two timers: 4 minutes for tea and 9 for toast.": ["timer 240s tea", "timer 540s toast"],
    "set alarms for 6 and 6:30 am": ["alarm Tue 03-02 06:00", "alarm Tue 03-02 06:30"],
    "set an alarm for 6 am on Friday and another for 7": [
        "alarm Fri 03-05 06:00",
        "alarm Fri 03-05 07:00",
    ],
    "Remind me to call mum at 5 and dad at 6": [
        "reminder Mon 03-01 17:00 to call mum",
        "reminder Mon 03-01 18:00 to call dad",
    ],
    "Remind me at 5 to call mum and at 6 to feed the cat": [
        "reminder Mon 03-01 17:00 to call mum",
        "reminder Mon 03-01 18:00 to feed the cat",
    ],
    "remind me at 5 to stretch|and at 8": [
        "reminder Mon 03-01 17:00 to stretch",
        "reminder Mon 03-01 20:00 to stretch",
    ],
}
ANSWERS = {
    "Set a timer.|ten": ["timer 600s"],
    "set a timer|for the eggs|6 minutes": ["timer 360s the eggs"],
    "Set a timer for 0 seconds.|9 hours": ["timer 32400s"],
    "Set an alarm.|Six thirty.": ["alarm Mon 03-01 18:30"],
    "set two alarms|6 and 6:30 am": ["alarm Tue 03-02 06:00", "alarm Tue 03-02 06:30"],
    "Remind me to call Ann.|an hour": ["reminder 3600s to call Ann"],
    "Remind me to call Ann.|how about 4?": ["reminder Mon 03-01 16:00 to call Ann"],
    "Remind me to call Ann.|tomorrow": ["reminder Tue 03-02 09:00 to call Ann"],
    "Remind me to call Ann.|tomorrow|at 3": ["reminder Tue 03-02 15:00 to call Ann"],
    "Remind me tomorrow at 6 to run|PM": ["reminder Tue 03-02 18:00 to run"],
    "remind me next week to call Bob|Tuesday": ["reminder Tue 03-09 09:00 to call Bob"],
    "remind me every week to mop|Sunday": ["reminder Sun 03-07 09:00 repeats to mop"],
    "set a reminder|call the vet|tomorrow at 10": ["reminder Tue 03-02 10:00 to call the vet"],
    "remind me at 5|to call Ann": ["reminder Mon 03-01 17:00 to call Ann"],
    "remind me to eat twice a day|8 am and 8 pm": [
        "reminder Mon 03-01 20:00 repeats to eat",
        "reminder Tue 03-02 08:00 repeats to eat",
    ],
    "Remind me to call Ann.|set a timer for 5 minutes": ["timer 300s"],
    "Remind me to call Ann.|not tomorrow": [],
    "Set a timer.|Never mind.": [],
    "Set a timer.|Who wrote Emma?": [],
}
CASES = TIMERS | ALARMS | SEVERAL | ANSWERS | {k: [f"reminder {v}"] for k, v in REMINDERS.items()}


@pytest.mark.parametrize(("dialogue", "expected"), CASES.items())
def test_what_is_set(talk, dialogue, expected):
    play(talk, dialogue)
    assert rows(talk) == expected


def test_the_whole_call_and_its_confirmation(talk):
    reply = talk.say("Remind me on Friday at 3 to call my bank.")
    (result,) = talk.calls
    assert (result.call.tool, result.call.consent) == ("timer", "requested")
    assert SetTimer(**result.call.arguments) == SetTimer(
        type="reminder", when="on Friday at 3", about="to call my bank"
    )
    assert reply == "Okay, I'll remind you on Friday at 3:00 PM to call your bank."


def test_a_time_in_another_zone(talk):
    talk.say("Remind me on Friday at 3 pm Pacific time to join the call")
    assert [it.due for it in talk.state.triggers] == [datetime(2027, 3, 5, 23, tzinfo=UTC)]


def test_a_second_request_reaches_the_model(talk):
    talk.say("Set a timer for 10 minutes and tell me a joke.")
    assert (rows(talk), talk.plan.for_model) == (["timer 600s"], "tell me a joke.")


@pytest.mark.parametrize(
    "text",
    [
        "set a timer for 5 or 6 minutes",
        "set a reminder for tomorrow",
        "Remind me to call the bank at 3 or 4",
        "Remind me to move the meeting to 4 pm",
        "Remind me to book a table for 7 pm",
        "Remind me to call mum before 5 pm tomorrow",
        "Remind me at 6 pm to prepare for the meeting tomorrow",
        "Remind me to call Ann because she leaves on Friday",
        "Remind me to stretch every hour from 9 to 5 on weekdays",
        "remind my wife to call at 5",
    ],
)
def test_what_could_mean_two_things_is_asked(talk, text):
    assert talk.say(text).endswith("?")
    assert rows(talk) == []


@pytest.mark.parametrize(
    "text",
    [
        "Increase my credit limit by 500 dollars",
        "Be quiet for an hour",
        "Increase the timer by 5 minutes",
        "No, don't start a timer.",
        "Don't set a timer for 5 minutes",
        "I set a timer for 5 minutes yesterday",
        "I'll set an alarm for 6",
        "Should I set an alarm for 6?",
        "my wife said set an alarm for 6",
        "I usually wake up at 7",
        "that reminds me of a story from 5 years ago",
        "remind me how to boil an egg in 5 minutes",
        "tell me about the 5 second rule",
        "set the thermostat to 70 at 5 pm",
        "start the dishwasher in an hour",
    ],
)
def test_look_alikes_set_nothing(talk, text):
    talk.say(text)
    assert rows(talk) == []


def test_the_table_has_a_limit(talk):
    for _ in range(MAX_TRIGGERS - 1):
        talk.command(SetTimer(when="5 hours"))
    assert "at most" in talk.command(SetTimer(when="5 hours and 6 hours"))
    assert len(rows(talk)) == MAX_TRIGGERS - 1


TURNS = [turn for dialogue in CASES for turn in dialogue.split("|")]


@settings(max_examples=60)
@given(st.sampled_from(TURNS), st.sampled_from(TURNS), st.integers(0, 40), st.text(max_size=2))
def test_any_splice_of_requests_is_confirmed_only_if_done(embedder, one, other, cut, noise):
    talk = Talk(embedder)
    reply = talk.say(one[:cut] + noise + other[cut:])
    assert FAILED not in reply
    assert ("Okay, I'll" in reply) == bool(rows(talk))
