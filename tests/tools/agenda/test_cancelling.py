import pytest

from tests.tools.timers.dialogues import play, rows

SET = (
    "set a pasta timer for 10 minutes|set a rice timer for 20 minutes|set an alarm for 6:30 am|"
    "remind me every day at 5 pm to drink water|Tell me when I slouch."
)
NAMES = {"pasta", "rice", "alarm", "water", "slouch"}


def gone(talk):
    return {name for name in NAMES if name not in " ".join(rows(talk))}


@pytest.mark.parametrize(
    ("dialogue", "expected"),
    [
        ("Cancel the pasta timer.", "pasta"),
        ("Cancel the twenty minute timer.", "rice"),
        ("cancel the first timer", "pasta"),
        ("cancel the longer timer", "rice"),
        ("Delete the six thirty alarm.", "alarm"),
        ("cancel my alarm for tomorrow", "alarm"),
        ("Stop reminding me to drink water.", "water"),
        ("I've had it with the water reminders, get rid of them.", "water"),
        ("Stop watching my posture.", "slouch"),
        ("Cancel that.", "slouch"),
        ("Cancel the timer|rice", "rice"),
        ("Cancel the timer|the 10 minute one", "pasta"),
        ("Cancel the timer|both", "pasta rice"),
        ("Cancel all my timers.|yes", "pasta rice"),
        ("cancel the pasta and rice timers|yes", "pasta rice"),
        ("cancel the alarm and the 10 minute timer|yes", "alarm pasta"),
        ("cancel all timers except the rice", "pasta"),
        ("Cancel everything.|yes", " ".join(sorted(NAMES))),
        ("Cancel everything.|no", ""),
        ("Cancel everything.|yes|undo that", ""),
    ],
)
def test_what_is_cancelled(talk, dialogue, expected):
    play(talk, f"{SET}|{dialogue}")
    assert gone(talk) == set(expected.split())
    assert len(rows(talk)) == len(NAMES) - len(expected.split())


@pytest.mark.parametrize(
    "turn",
    [
        "Cancel the timer",
        "Cancel all my timers.",
        "Stop the alarm",
        "cancel tomorrow's reminders",
        "cancel the pasta timer and the dentist reminder",
    ],
)
def test_it_asks_before_cancelling_several_or_on_a_guess(talk, turn):
    assert play(talk, f"{SET}|{turn}").endswith("?")
    assert gone(talk) == set()


def test_other_words_cancel_nothing(talk):
    play(talk, SET)
    for turn in (
        "Stop.",
        "No, no, stop it!",
        "Cancel the reminder to call Mum",
        "cancel my 7 pm alarm",
        "Cancel the last order.",
        "Cancel that order.",
        "Cancel all my meetings.",
        "Cancel my 3 pm appointment.",
        "Stop telling jokes.",
        "don't cancel the pasta timer",
        "should I cancel the pasta timer",
        "cancel the pasta timer in 10 minutes",
        "cancel the pasta timer if I leave",
        "remove rice from my shopping list",
        "Dear Sir, I am writing to close my account. I have had enough. Please cancel everything.",
    ):
        talk.say(turn)
        assert gone(talk) == set(), turn


def test_one_of_two_identical_timers_can_be_cancelled(talk):
    play(talk, "Set a timer for 2 minutes.|Set another timer for 2 minutes.|Cancel one of them.")
    assert rows(talk) == ["timer 120s"]


def test_a_task_may_hold_words_that_would_make_an_exception(talk):
    play(
        talk, "remind me at 5 to call the other office|cancel the reminder to call the other office"
    )
    assert rows(talk) == []
