from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.conversation import Turn
from services.tools.facts.traces import ERASED, Trace, erased

AT = datetime(2027, 1, 1, tzinfo=UTC)


def talk(*texts):
    roles = ("user", "assistant")
    return [Turn(id=f"{n}", at=AT, role=roles[n % 2], text=it) for n, it in enumerate(texts)]


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("my sister is Ana", "What's my sister called?", "Ana."),
        ("my sister is Ana", "A gift for my sister?", "Ana might like a scarf."),
        ("the door code is 4417", "How do I get in?", "Try 4-4-1-7."),
        ("the door code is 4417", "And the door?", "It is four four one seven."),
        ("the wifi password is sunflower", "Get me online.", "Type sunflower."),
        ("my password is bluefish42", "A rhyme for my password?", "Bluefish, new dish."),
        ("I live in Leeds", "Where's home?", "You live in Leeds."),
        ("I live in Leeds", "Where do I live?", "Leeds."),
        ("I like tea", "A drink?", "You really like green tea."),
        ("I'm allergic to peanuts", "Satay?", "No, you are allergic to peanuts."),
        ("my name is Sam", "Hello.", "Hello, Sam!"),
        ("my locker is 12", "Which is my locker?", "Number twelve."),
        ("cats make me sneeze", "A pet?", "Cats make you sneeze."),
        ("my sister is Zoë", "Who is my sister?", "ZOË."),
    ],
)
def test_an_answer_that_gives_it_away_goes(fact, question, answer):
    assert [it.text for it in erased(talk(question, answer), [Trace(fact)])] == [question, ERASED]


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("I live in Leeds", "Where is Leeds?", "Leeds is in England. Many people live there."),
        ("I like tea", "I would like to know how tea is grown", "Tea is grown on hills."),
        ("I like tea", "Do you like tea?", "I like tea, yes. Do you like tea?"),
        ("I'm vegan", "Are you vegan?", "Nobody here is vegan."),
        ("I like jazz", "Who began jazz?", "Jazz came from New Orleans."),
        ("my locker is 12", "Set a timer for 12 minutes.", "Okay, I'll tell you in 12 minutes."),
        ("I was born in 1990", "When did Germany reunite?", "In 1990."),
        ("my rent is 1200 euros", "How far is Rome?", "About 1200 km."),
        ("the door code is 4417", "Is a door code safe?", "Quite."),
    ],
)
def test_a_word_in_common_is_not_enough(fact, question, answer):
    turns = talk(question, answer)
    assert erased(turns, [Trace(fact)]) == turns


def test_what_was_heard_of_an_interrupted_reply_goes_too():
    question, answer = talk("The code?", "Let me see. It is 4417.")
    cut = answer.model_copy(update={"interrupted": True, "heard": "Let me see. It is 44"})
    assert erased([question, cut], [Trace("the code is 4417")])[1].heard == "Let me see. "


WORDS = st.sampled_from(["the", "door", "code", "is", "4417", "12", ".", "?", "\n", "Dr.", "tea"])


@given(st.lists(st.lists(WORDS, max_size=8).map(" ".join), max_size=6))
def test_a_code_never_survives_and_erasing_again_changes_nothing(texts):
    traces = [Trace("the door code is 4417")]
    after = erased(talk(*texts), traces)
    for text, turn in zip(texts, after, strict=True):
        assert "4417" not in turn.text and ("4417" in text or turn.text == text)
    assert erased(after, traces) == after
