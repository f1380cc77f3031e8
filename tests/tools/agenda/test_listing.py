import pytest

from tests.tools.timers.dialogues import play

SET = (
    "set a pasta timer for 10 minutes|remind me on Friday at 3 about the dentist|"
    "set an alarm for 7 am"
)
PASTA = "Your pasta timer has 10 minutes to go."
ALARM = "Your 7:00 AM alarm is due tomorrow at 7:00 AM."
DENTIST = "Your reminder about the dentist is due on Friday at 3:00 PM."


@pytest.mark.parametrize(
    ("dialogue", "reply"),
    [
        ("what's set", f"{PASTA} {ALARM} {DENTIST}"),
        ("How long on the pasta?", PASTA),
        ("is the pasta done yet", PASTA),
        ("what's next", PASTA),
        ("when will it go off", ALARM),
        ("What's on tomorrow?", ALARM),
        ("What's on tomorrow?|and Friday?", DENTIST),
        ("when is the dentist", DENTIST),
        ("What was it I asked you to remind me about?", DENTIST),
        ("do I have any alarms on Saturday", "You have no alarms for Saturday."),
        ("What are you watching for?", "You have no watches."),
    ],
)
def test_what_is_listed(talk, dialogue, reply):
    assert play(talk, f"{SET}|{dialogue}") == reply


@pytest.mark.parametrize("turn", ["What's on my shopping list?", "how long should I boil pasta"])
def test_other_questions_list_nothing(talk, turn):
    play(talk, f"{SET}|{turn}")
    assert talk.calls == ()


def test_a_long_list_is_cut_short(talk):
    play(talk, "|".join(f"set a timer for {minutes} minutes" for minutes in range(2, 10)))
    assert talk.say("list my timers").endswith("The page has the other 2.")
