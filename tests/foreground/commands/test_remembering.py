import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.actions import Cancel, Forget, Recall, Remember
from services.foreground.commands.facts import TOO_LONG, fill_forget, fill_remember

MEANINGS = {
    "Remember that my sister is Ana.": Remember(fact="my sister is Ana"),
    "Um, please remember that I work in the ER, thanks.": Remember(fact="I work in the ER"),
    "Can you remember that Ana works for me?": Remember(fact="Ana works for me"),
    "My locker is 12. Please remember that.": Remember(fact="my locker is 12"),
    "Don't forget that I get up at six.": Remember(fact="I get up at six"),
    "Forget that I like jazz.": Forget(about="I like jazz"),
    "Forget what I told you about my sister, please.": Forget(about="my sister"),
    "Forget everything about my sister.": Forget(about="my sister"),
    "Forget everything you know about me.": Forget(),
    "What do you remember?": Recall(),
    "What do you remember about my sister?": None,
    "Do you remember my sister's name?": None,
    "Remember when we talked about Mars?": None,
    "Forget it.": None,
}


@pytest.mark.parametrize(("text", "meant"), MEANINGS.items())
def test_facts_are_told_from_their_look_alikes(understanding, text, meant):
    assert understanding.understand(text) == meant


def test_remembering_to_do_something_is_a_timer(understanding):
    assert understanding.understand("Remember to call at five.").kind == "timer"


def test_calling_off_a_reminder_sets_none(understanding):
    assert isinstance(understanding.understand("Call off the four o'clock reminder."), Cancel)


def test_a_missing_fact_is_asked_for(understanding):
    asking = "Remember something for me."
    assert understanding.understand(asking).question == "What should I remember?"
    assert understanding.understand("My bus is the 12.", asking) == Remember(
        fact="my bus is the 12"
    )
    assert understanding.understand("Never mind.", asking) is None
    assert understanding.understand("Why is the sky blue?", asking) is None
    assert fill_remember("Remember my name.").question == "What is your name?"
    assert fill_remember("Remember my name.", "It's Sam.") == Remember(fact="my name is Sam")


@pytest.mark.parametrize("repeats", [9, 30])
def test_a_long_fact_is_refused_and_never_kept_in_part(understanding, repeats):
    text = "Remember that I like jazz. " + "My sister lives in Rome. " * repeats
    assert understanding.understand(text) == TOO_LONG


@pytest.mark.parametrize("text", ["Forget that.", "Actually, never mind.", "Cancel that."])
def test_a_fact_can_be_taken_back_at_once_but_not_later(understanding, text):
    last = Remember(fact="I like jazz")
    assert understanding.understand(text, None, last, just_acted=True) == Forget(about=last.fact)
    assert not isinstance(understanding.understand(text, None, last), Forget)


WORDS = "remember|forget|that|note|all|about|me|my|I|please|this|it|,|.|?|to|memory|tea"


@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=60).map(" ".join))
def test_a_fact_is_only_ever_the_users_own_words(text):
    if isinstance(meant := fill_remember(text), Remember):
        assert meant.fact in text
    if forget := fill_forget(text):
        assert not forget.facts
