import pytest

from services.text.yes_no import has_assent, is_bare_yes_or_no, is_no, is_yes


@pytest.mark.parametrize(
    ("text", "yes", "no"),
    [
        ("Yep.", True, False),
        ("Yes, cancel it.", True, False),
        ("Nah, leave it.", False, True),
        ("Okay, cancel that.", False, True),
        ("Okay, what's the time?", False, False),
    ],
)
def test_an_answer_is_judged_by_all_of_its_words(text, yes, no):
    assert (is_yes(text), is_no(text)) == (yes, no)


def test_a_sound_of_assent_steers_turn_taking_but_confirms_nothing():
    assert has_assent("Uh-huh.") and not is_yes("Uh-huh.")


def test_a_bare_yes_or_no_is_one_word():
    assert is_bare_yes_or_no("Nope!") and not is_bare_yes_or_no("No, the other one.")
