import pytest

from tests.tools.facts.stored_facts import store_facts

FACTS = (
    "my locker code is 4417",
    "my sister is Ana",
    "my sister's birthday is in May",
    "I live in Leeds",
    "my name is Sam",
    "the spare key is under the pot",
    "I have two kids",
)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What's my locker code?", "Your locker code is 4417."),
        ("What's the combination for my locker?", "Your locker code is 4417."),
        ("remind me what my locker code is", "Your locker code is 4417."),
        ("Do you remember my sister's name?", "Your sister is Ana."),
        ("Who is Ana?", "Your sister is Ana."),
        ("When is my sister's birthday?", "Your sister's birthday is in May."),
        ("Where do I live?", "You live in Leeds."),
        ("What's my name?", "Your name is Sam."),
        ("Where did I leave the spare key?", "The spare key is under the pot."),
        ("How many children do I have?", "You have two kids."),
    ],
)
def test_a_fact_that_plainly_answers_is_told_with_no_model(talk, question, answer):
    store_facts(talk, *FACTS)
    assert talk.say(question) == answer


@pytest.mark.parametrize(
    "question",
    [
        "When is my birthday?",
        "Where does my sister live?",
        "Where do you live?",
        "What's your name?",
        "How do I change my locker code?",
        "What should I get my sister?",
        "What is Leeds known for?",
        "What's the dress code?",
    ],
)
def test_a_question_that_is_only_near_a_fact_is_not_answered_with_it(talk, question):
    store_facts(talk, *FACTS)
    talk.say(question)
    assert "recall" not in [result.call.tool for result in talk.calls]


def test_a_code_that_was_never_told_is_not_left_to_the_model(talk):
    store_facts(talk, *FACTS)
    assert talk.say("What's my door code?").startswith("I don't have that")


def test_facts_are_listed_whole_or_by_topic(talk):
    assert talk.say("What do you remember?") == "You haven't asked me to remember anything."
    store_facts(talk, "my sister is Ana", "you should call me Sam")
    assert talk.say("What do you know about me?") == (
        'I remember that your sister is Ana and that you said "you should call me Sam".'
    )
    store_facts(talk, "my sister's birthday is in May")
    assert talk.say("What do you remember about my sister?") == (
        "I remember that your sister is Ana and that your sister's birthday is in May."
    )


@pytest.mark.parametrize("owner", ["his", "their", "Tom's"])
@pytest.mark.parametrize("code", ["PIN", "door code"])
def test_another_persons_code_is_not_given_as_the_users(talk, owner, code):
    store_facts(talk, f"{owner} {code} is 1234")
    assert talk.say(f"What's my {code}?").startswith("I don't have that")
