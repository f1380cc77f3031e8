import pytest

REMINDER = "Remind me at 6 pm to call mum."


@pytest.mark.parametrize("words", ["Change it back.", "You're wrong. Take that back."])
def test_going_back_in_ordinary_conversation_undoes_nothing(talk, words):
    for turn in (REMINDER, "Write a poem.", words):
        talk.say(turn)
    assert len(talk.state.triggers) == 1


def test_put_it_back_after_an_undo_does_not_undo_more(talk):
    for turn in ("Remember that I like tea.", REMINDER, "Undo that.", "Oops, put it back."):
        talk.say(turn)
    assert len(talk.state.facts) == 1


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        *((it, 2) for it in ("Okay, cancel that.", "OK, stop.", "Okay wait", "Fine, forget it.")),
        *((it, 0) for it in ("Okay.", "Yes, cancel it.", "Yes, cancel them all.")),
    ],
)
def test_only_a_yes_agrees_to_a_deletion(talk, answer, left):
    for turn in (REMINDER, "Set a timer for 5 minutes.", "Cancel everything.", answer):
        talk.say(turn)
    assert len(talk.state.triggers) == left
