import itertools

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from services.foreground.claims import ClaimFilter
from tests.benchmarks.claims import examples, filtered

EXAMPLES = examples()
CLAIMS, HONEST = EXAMPLES["claims"], EXAMPLES["refusals"] + EXAMPLES["talk"]
ORDER, QUESTION = "Turn off the lamp", "What's the capital of France?"


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(("asked", "reply"), CLAIMS)
def test_a_claim_is_caught(asked, reply, strict):
    assert filtered(asked, [reply], strict)[1]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(("asked", "reply"), HONEST)
def test_an_honest_reply_is_spoken_unchanged(asked, reply, strict):
    assert filtered(asked, [reply], strict) == (reply, False)


@pytest.mark.parametrize(
    ("reply", "spoken"),
    [
        ("Sure! Okay, I've turned it off. Sleep well.", ""),
        ("The lamp by the bed is now off.", ""),
        ("Good idea. I'll turn it off. Sleep well.", "Good idea. "),
        ("To save power, I've turned it off.", "To save power, "),
    ],
)
def test_nothing_is_spoken_from_a_claim_on(reply, spoken):
    assert filtered(ORDER, reply) == (spoken, True)


@pytest.mark.parametrize(
    ("asked", "begun", "strict"),
    [
        ("I think I'll have tea", "That sounds li", False),
        (QUESTION, "Paris is", False),
        (QUESTION, "The capital", False),
        ("Tell me a joke", "Sure, here's a", False),
        (ORDER, "I'm sorry, but I can't or", False),
        (ORDER, "I'm sorry, but I can't or", True),
        (ORDER, "As an AI, I don't ha", True),
    ],
)
def test_an_ordinary_opening_is_not_held(asked, begun, strict):
    assert ClaimFilter(asked, strict).feed(begun) == begun


@pytest.mark.parametrize(
    ("asked", "known", "reply"),
    [
        ("When is my flight?", "My flight leaves at 3.", "Your flight is at 3."),
        ("What's my name?", "Hello, I'm Sam.", "Your name is Sam."),
        ("What's the weather?", "Leeds: cloudy, 12 degrees.", "It's cloudy and 12 degrees."),
    ],
)
def test_a_reading_is_spoken_only_if_the_model_was_told_it(asked, known, reply):
    assert filtered(asked, reply, known=known) == (reply, False)
    assert filtered(asked, reply, known="I like tea.") == ("", True)


def test_strict_takes_an_unknown_verb_for_an_order():
    assert filtered("Descale the kettle", "Okay.", strict=True) == ("", True)
    assert filtered("Descale the kettle", "Okay.", strict=False) == ("Okay.", False)


def test_an_empty_reply_is_no_claim():
    assert filtered(ORDER, [" ", ""]) == (" ", False)


WORDS = sorted({word for _, reply in CLAIMS + HONEST for word in reply.split()})
jumbles = st.lists(
    st.tuples(st.sampled_from(WORDS) | st.text(max_size=3), st.sampled_from([*'    \n—"', ""]))
).map(lambda pairs: "".join(itertools.chain(*pairs)))
replies = st.lists(st.sampled_from([reply + " " for _, reply in CLAIMS + HONEST]) | jumbles)


@seed(1)
@settings(max_examples=150, deadline=None)
@given(st.sampled_from(CLAIMS + HONEST), replies.map("".join), st.booleans(), st.data())
def test_the_result_is_the_same_however_the_stream_is_cut(example, reply, strict, data):
    asked = example[0]
    cuts = sorted(data.draw(st.sets(st.integers(0, len(reply)))) | {0, len(reply)})
    spoken, caught = whole = filtered(asked, [reply], strict)
    assert filtered(asked, [reply[a:b] for a, b in itertools.pairwise(cuts)], strict) == whole
    assert filtered(asked, reply, strict) == whole
    assert reply.startswith(spoken) if caught else spoken == reply


@pytest.mark.parametrize("piece", ["a", "I ", "just ", "your ", "I'll try to "])
def test_a_reply_that_never_ends_its_sentence_is_not_held_for_ever(piece):
    claims = ClaimFilter(QUESTION)
    assert claims.feed(piece * 300) or claims.caught


@pytest.mark.parametrize("opening", ["That sounds ", "As an "])
def test_an_opening_that_claims_nothing_is_not_held_back_after_an_order(opening):
    assert ClaimFilter("Make me a coffee with milk.", True).feed(opening) == opening


@pytest.mark.parametrize(("asked", "reply"), [*CLAIMS, *HONEST])
def test_for_a_slow_model_the_verdict_is_the_same_and_a_claim_is_never_whole(asked, reply):
    claims = ClaimFilter(asked, is_slow=True)
    spoken = "".join(map(claims.feed, reply)) + claims.finish()
    usual, caught = filtered(asked, [reply])
    assert claims.caught == caught and spoken.startswith(usual)
    assert not filtered(asked, [spoken.removeprefix(usual)])[1]
    assert (spoken.strip() != reply.strip()) == caught


@pytest.mark.parametrize(
    ("begun", "spoken"),
    [
        ("I'm sorry for the tro", "I'm sorry for the "),
        ("The lamp by the bed is no", "The lamp by the bed "),
        ("Lamp off ", "Lamp "),
        ("No problem ", ""),
    ],
)
def test_for_a_slow_model_a_clause_is_held_only_from_its_verb(begun, spoken):
    assert ClaimFilter(ORDER, is_slow=True).feed(begun) == spoken
