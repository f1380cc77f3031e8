from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.actions import Cancel, Chart, Report, Search, Timer, Translate, Watch
from services.foreground.commands.cancels import fill_cancel
from services.foreground.commands.understanding import Clarification
from tests.foreground.commands.scoring import label_of, labelled

WATCHES = {
    "Every time one of my friends enters the frame, say 'friend'.": Watch(
        when="person_enters", say="friend"
    ),
    "if anyone comes in say good morning": Watch(
        when="person_enters", say="good morning", once=True
    ),
    "Say \u201cdon\u2019t go\u201d whenever someone leaves": Watch(
        when="person_leaves", say="don't go"
    ),
    "Tell me when I start slouching.": Watch(when="slouch"),
    "Yell at me the next time I slouch.": Watch(when="slouch", once=True),
    "If I slump, tell me to straighten my back.": Watch(when="slouch", say="Straighten your back."),
    "When I raise my hand, ask what I need.": Watch(
        when="hand_raised", respond="ask what I need", once=True
    ),
    "Greet everyone who walks in.": Watch(
        when="person_enters", respond="Greet everyone who walks in"
    ),
    "Count my squats out loud.": Watch(when="repetition"),
    "Every time I say um, say ding.": Watch(when="phrase", phrase="um", say="ding"),
    "whenever i say thank you say you're welcome": Watch(
        when="phrase", phrase="thank you", say="you're welcome"
    ),
    "Say polo when I say marco": Watch(when="phrase", phrase="marco", say="polo", once=True),
    'Catch me whenever I use the word "just".': Watch(when="phrase", phrase="just"),
    "Stop me if I say like.": Watch(when="phrase", phrase="like", once=True),
}
TIMERS = {
    "Remind me in ten minutes to call my bank.": Timer(seconds=600, say="Time to call your bank."),
    "remind me to call my bank in 10 min please": Timer(seconds=600, say="Time to call your bank."),
    "In an hour, remind me to walk for ten minutes.": Timer(
        seconds=3600, say="Time to walk for ten minutes."
    ),
    "Remind me in 5 minutes about the call at 3.": Timer(
        seconds=300, say="This is your reminder about the call at 3."
    ),
    "Remind me at 5 to take a 10 minute break": Timer(
        at=time(17), say="Time to take a 10 minute break."
    ),
    "Set a timer for five minutes, no wait, six minutes.": Timer(seconds=360),
    "Set a timer for, um, twenty, uh, minutes": Timer(seconds=1200),
    "Set a 9 minute pasta timer.": Timer(seconds=540, say="Your pasta timer is done."),
    "Set a timer for 9 minutes for the eggs": Timer(seconds=540, say="Your eggs timer is done."),
    "Say 'switch' every 4 seconds.": Timer(seconds=4, repeating=True, say="switch"),
    "Every 4 seconds say next one": Timer(seconds=4, repeating=True, say="next one"),
    "Remind me to stretch twice an hour": Timer(
        seconds=1800, repeating=True, say="Time to stretch."
    ),
    "Remind me every day at 9 am to take my pills.": Timer(
        at=time(9), repeating=True, say="Time to take your pills."
    ),
    "set a time her for to minutes": Timer(seconds=120),
    "Wake me at seven tomorrow.": Timer(at=time(7)),
    "Set an alarm for 3 pm tomorrow.": Timer(seconds=25 * 3600),
}
OTHERS = {
    "Cancel the five minute timer.": Cancel(target="timer", seconds=300),
    "Stop reminding me to drink water.": Cancel(target="timer", about="drink water"),
    "Cancel the 7 am alarm.": Cancel(target="timer", at=time(7)),
    "Delete the six thirty alarm.": Cancel(target="timer", at=time(6, 30)),
    "Cancel the search.": Cancel(target="everything", about="search"),
    "Cancel all my timers.": Cancel(target="timer"),
    "Stop watching my posture.": Cancel(target="slouch"),
    "Stop telling me when people leave.": Cancel(target="person_leaves"),
    "Stop listening for pineapple.": Cancel(target="phrase", about="pineapple"),
    "Stop watching.": Cancel(target="watches"),
    "Cancel everything.": Cancel(target="everything"),
    "Cancel that.": Cancel(target="latest"),
    "What time is it?": Report(about="time"),
    "How many people do you see?": Report(about="people"),
    "I'll speak in Hindi. Can you translate to English in real time?": Translate(language="hi"),
    "Be my interpreter.": Translate(),
    "How fast do cheetahs run? Could you search?": Search(query="How fast do cheetahs run"),
    "how fast do cheetahs run look it up": Search(query="how fast do cheetahs run"),
    "Could you search for that?": Search(query=""),
    "Please search the web for binary search trees.": Search(query="binary search trees"),
    "Can you look the euro rate up for me?": Search(query="the euro rate"),
    "Plot that.": Chart(request="Plot that."),
}


@pytest.mark.parametrize(("text", "action"), (WATCHES | TIMERS | OTHERS).items())
def test_slots(understanding, text, action):
    assert understanding.understand(text) == action


@pytest.mark.parametrize(
    "text", ["", " ?! ", "stop", "Go on.", "yes", "What time is it in Tokyo?", "नमस्ते"]
)
def test_plain_talk(understanding, text):
    assert understanding.understand(text) is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Tell me when the kettle boils.", "can't notice"),
        ("Stop nagging.", "not sure what to cancel"),
        ("Pause the timer.", "can't pause"),
        ("Translate what I say into French.", "only interpret into English"),
        ("Set a timer for 900 hours.", "to a week"),
        ("Set a timer for 0 seconds.", "from a second"),
        ("Remind me on Friday at 3 to call Ann.", "no calendar"),
    ],
)
def test_what_cannot_be_done_is_admitted(understanding, text, reason):
    assert reason in understanding.understand(text).question


@pytest.mark.parametrize(
    ("first", "answer", "action"),
    [
        ("Set a timer.", "Ten minutes.", Timer(seconds=600)),
        ("Set a timer.", "ten", Timer(seconds=600)),
        ("Set an alarm.", "Six thirty.", Timer(at=time(18, 30))),
        ("Remind me to call Ann.", "At five.", Timer(at=time(17), say="Time to call Ann.")),
        ("Remind me to call Ann.", "In an hour.", Timer(seconds=3600, say="Time to call Ann.")),
        ("Remind me to call Ann.", "an hour", Timer(seconds=3600, say="Time to call Ann.")),
        ("Set a timer for 900 hours.", "9 hours", Timer(seconds=9 * 3600)),
        ("Listen for a word.", "Mango.", Watch(when="phrase", phrase="Mango", once=True)),
        ("Set a timer.", "Never mind.", None),
        ("Set a timer.", "Who wrote Emma?", None),
        ("Set a timer.", "Count my squats.", Watch(when="repetition")),
        ("Tell me when the kettle boils.", "Okay.", None),
    ],
)
def test_an_answer_completes_the_command(understanding, first, answer, action):
    assert isinstance(understanding.understand(first), Clarification)
    assert understanding.understand(answer, previous=first) == action


def test_declining_a_timer_cancels_none(understanding):
    assert understanding.understand("No, don't start a timer.") is None


def test_a_doubtful_command_waits_for_a_yes(understanding, monkeypatch):
    monkeypatch.setattr("services.foreground.commands.understanding.SURE", 1.1)
    first = "Look up otters."
    assert "search" in understanding.understand(first).question
    assert understanding.understand("Yes, please.", previous=first) == Search(query="otters")
    assert understanding.understand("No.", previous=first) is None


@pytest.mark.parametrize(
    ("text", "last", "action"),
    [
        ("Make it a pie instead.", Chart(request="x"), Chart(request="Make it a pie instead.")),
        (
            "Make it ten minutes.",
            Timer(seconds=60, say="Tea."),
            Timer(seconds=600, say="Tea.", replaces_last=True),
        ),
    ],
)
def test_some_turns_are_commands_only_after_an_action(understanding, text, last, action):
    assert understanding.understand(text, last_action=last) == action
    assert understanding.understand(text) is None


def test_never_mind_retracts_only_the_turn_just_before(understanding):
    last = Watch(when="slouch")
    retraction = understanding.understand("Never mind.", last_action=last, just_acted=True)
    assert retraction == Cancel(target="latest")
    assert understanding.understand("Never mind.", last_action=last) is None
    assert understanding.understand("Never mind.") is None


@pytest.mark.parametrize("text", ["Stop.", "wait", "Pause.", "Go on.", "No.", "No, no, stop it!"])
def test_steering_the_talk_cancels_nothing(understanding, text):
    assert understanding.understand(text, last_action=Timer(seconds=60), just_acted=True) is None


@pytest.mark.parametrize(
    "text",
    [
        "Cancel the lights order.",
        "Cancel the last order.",
        "Cancel that order.",
        "Cancel all my meetings.",
        "Cancel the door delivery.",
        "Cancel my friend's booking.",
        "Cancel my 3 pm appointment.",
        "Stop telling jokes.",
        "Never mind.",
        "Stop.",
    ],
)
def test_a_cancel_of_something_else_takes_no_trigger_even_if_misclassified(text):
    assert not isinstance(fill_cancel(text), Cancel)


def test_case_and_punctuation_change_nothing(understanding):
    for text in WATCHES | OTHERS:
        shouted = text.upper().replace(",", "").rstrip(".?")
        assert label_of(understanding.understand(shouted)) == label_of(
            understanding.understand(text)
        )


def test_a_request_at_the_end_of_a_long_turn_is_found(understanding):
    story = "We drove up the coast and the weather was lovely. " * 160
    assert understanding.understand(story) is None
    assert understanding.understand(f"{story}Set a timer for five minutes.") == Timer(seconds=300)


TURNS = [text for _, text in labelled("development")]


@given(st.sampled_from(TURNS), st.sampled_from(TURNS), st.integers(0, 40), st.text(max_size=4))
def test_any_splice_of_turns_is_understood_the_same_twice(understanding, one, other, cut, noise):
    text = one[:cut] + noise + other[cut:]
    assert understanding.understand(text, one) == understanding.understand(text, one)


def test_it_knows_what_it_can_do(understanding):
    assert "timers" in understanding.understand("So, what can you do?").question
    assert understanding.understand("What can you do with stale bread?") is None


def test_given_words_to_translate_go_to_the_model(understanding):
    assert understanding.understand("Translate 'guten Morgen' to English") is None
