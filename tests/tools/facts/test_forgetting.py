import pytest

from schemas.conversation import History
from schemas.facts import FactsForgotten, ForgetRequested
from services.tools.facts.arguments import Forget, Remember
from tests.tools.facts.stored_facts import facts, store_facts

SISTER, BIRTHDAY = "my sister is Ana", "my sister's birthday is in May"
HOME, ALLERGY, DOOR = "I live in Leeds", "I'm allergic to peanuts", "the door code is 4417"
FACTS = [SISTER, BIRTHDAY, HOME, ALLERGY, DOOR]


@pytest.fixture
def talk(talk):
    store_facts(talk, *FACTS)
    talk.say("Why is the sky blue?")
    return talk


def gone(talk):
    return [fact for fact in FACTS if fact not in facts(talk)]


def record(talk):
    return talk.all(History)[-1].model_dump_json()


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Forget the door code.", DOOR),
        ("Please delete the door code.", DOOR),
        ("Take the door code out of your memory.", DOOR),
        ("forget that my sister is ana", SISTER),
        ("Can you forget my sister's name?", SISTER),
        ("Forget where I live.", HOME),
        ("Forget what I told you about peanuts.", ALLERGY),
    ],
)
def test_a_fact_that_is_named_is_forgotten(talk, text, fact):
    assert talk.say(text).startswith("Okay, I've forgotten that")
    assert gone(talk) == [fact]


@pytest.mark.parametrize(
    "text",
    [
        "Forget my birthday.",
        "Forget my name.",
        "Forget my brother.",
        "Forget that I live in York.",
        "Forget that I live in",
        "Forget about May.",
        "Forget the code.",
        "Forget the diet.",
        "Forget the door code, let's eat.",
        "Forget it.",
    ],
)
def test_a_fact_that_is_only_like_it_is_not(talk, text):
    talk.say(text)
    assert gone(talk) == []


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget the door code.",
        "I always forget the door code.",
        "Never delete the door code.",
    ],
)
def test_the_opposite_of_a_request_is_not_even_offered(talk, text):
    talk.say(text)
    talk.say("Yes.")
    assert gone(talk) == []


@pytest.mark.parametrize(
    ("text", "answer", "forgotten"),
    [
        ("Forget about my sister.", "The second one.", [BIRTHDAY]),
        ("Forget about my sister.", "The one about Ana.", [SISTER]),
        ("Forget about my sister.", "Both.", [SISTER, BIRTHDAY]),
        ("Forget about my sister.", "Yes.", []),
        ("Forget about my sister.", "Who is Ana?", []),
        ("Forget my allergy.", "Yes, forget it.", [ALLERGY]),
        ("Forget my allergy.", "No.", []),
        ("Forget everything you know about me.", "Yes please.", FACTS),
        ("Forget everything you know about me.", "Okay, what's the time?", []),
        ("Wipe your memory.", "Please don't.", []),
    ],
)
def test_only_a_plain_answer_settles_a_doubt(talk, text, answer, forgotten):
    assert talk.say(text).endswith("?") and not gone(talk)
    talk.say(answer)
    assert gone(talk) == forgotten


def test_forget_that_means_the_fact_just_told(talk):
    talk.say("What's the door code?")
    assert talk.say("Forget that.") == f"Should I forget that {DOOR}?"


def test_a_model_cannot_delete_by_ids_or_all_without_a_yes(talk):
    ids = tuple(fact.id for fact in talk.state.facts[:2])
    for call in (Forget(ids=ids), Forget(everything=True), Forget()):
        talk.command(call)
        talk.wait(2)
    assert gone(talk) == []


def test_it_leaves_the_history_with_its_earlier_values_and_nothing_else_does(talk):
    talk.say("Remember that the door code is 9021.")
    talk.say("What's the door code?")
    talk.say("What do you remember?")
    talk.ask("Write a note for the cleaner.")
    talk.write("Hello! Type 9021 to get in. Thanks.")
    talk.play()
    assert talk.say("Forget the door code.") == "Okay, I've forgotten that the door code is 9021."
    assert "9021" not in record(talk) and "4417" not in record(talk)
    assert ("assistant", "Hello! [forgotten] Thanks.") in talk.history
    assert ("user", f"Remember that {SISTER}.") in talk.history


def test_undo_brings_back_what_was_forgotten(talk):
    talk.say("Forget that my sister is Ana.")
    talk.say("Undo that.")
    assert facts(talk) == FACTS


def test_undo_does_not_put_a_forgotten_fact_back_on_record(talk):
    talk.send(ForgetRequested(id=talk.state.facts[-1].id))
    assert "4417" in talk.say("Undo that.")
    assert gone(talk) == [DOOR] and "4417" not in record(talk)


def test_never_mind_takes_a_fact_back_and_erases_only_since_it_was_told(talk):
    talk.say("I'm vegan, so what can I cook?")
    talk.say("Remember that I'm vegan.")
    talk.say("Never mind.")
    assert facts(talk) == FACTS
    assert [text for _, text in talk.history if "vegan" in text] == [
        "I'm vegan, so what can I cook?"
    ]


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        (Remember(fact="I like tea"), Remember(fact="I like tea a lot"), ["I like tea a lot"]),
        (Forget(about="the door code"), Forget(about="the door code"), None),
    ],
)
def test_a_turn_that_goes_on_takes_the_place_of_its_first_half(talk, first, then, left):
    talk.ask("The first half")
    talk.call(first)
    talk.ask("and the rest.")
    talk.call(then)
    assert talk.play().startswith("Okay")
    assert facts(talk) == ([*FACTS, *left] if left else FACTS[:-1])
    assert len(talk.all(FactsForgotten)) == (0 if left else 1)
    assert ("4417" in record(talk)) == bool(left)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Forget everything except the door code.", [DOOR]),
        ("Forget everything. Except the door code.", [DOOR]),
        ("Forget all you know about me, but not the door code and Leeds.", [HOME, DOOR]),
        ("Forget everything but the moon.", FACTS),
    ],
)
def test_an_exception_is_kept(talk, text, kept):
    talk.say(text)
    assert facts(talk) == FACTS
    talk.say("Yes.")
    assert facts(talk) == kept


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        ("I owe Tom 20 dollars", "Forget that Tom owes me 20 dollars."),
        ("Tom owes me 20 dollars", "Forget that I owe Tom."),
        ("Tom owes Bea 20 dollars", "Forget that Bea owes Tom 20 dollars."),
        ("Tom is taller than Bea", "Forget that Bea is taller than Tom."),
        ("his PIN is 1234", "Forget my PIN."),
    ],
)
def test_the_same_words_about_someone_else_delete_nothing(talk, fact, text):
    store_facts(talk, fact)
    talk.say(text)
    assert fact in facts(talk)
