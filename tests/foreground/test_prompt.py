import re
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.conversation import Source, Turn
from schemas.tool_calls import Call, CallResult
from services.chat.messages import estimate_tokens
from services.foreground.prompt import SLOW, Prompt

TIMED = (CallResult(call=Call(tool="timer"), said="Timer set.", result={"seconds": 5}),)


def turn(id, text, **fields):
    role = "assistant" if "." in id else "user"
    return Turn(id=id, at=datetime(2027, 1, 1, tzinfo=UTC), role=role, text=text, **fields)


def contents(*turns, question="Go on.", turn_id=None, with_tools=False):
    prompt = Prompt("Persona.", 800)
    prompt.with_tools = with_tools
    prompt.remember(turns)
    return [message["content"] for message in prompt.messages(question, turn_id)]


def test_history_has_what_was_heard_and_no_more():
    cut = turn("1.1", "Let me see. The code is 4417.", interrupted=True, heard="Let me see.")
    assert contents(turn("1", "Code?"), cut) == ["Persona.", "Code?", "Let me see.\u2014", "Go on."]


def test_a_question_that_got_no_answer_joins_the_next():
    unheard = turn("1.1", "Noted.", interrupted=True, heard="")
    assert contents(turn("1", "No nuts."), unheard)[1:] == ["No nuts. Go on."]


def test_an_action_is_in_the_history_though_it_was_not_heard():
    done = turn("1.1", "Timer set.", interrupted=True, heard="", calls=TIMED)
    assert "Timer set." in contents(turn("1", "Time it."), done, with_tools=True)


def test_the_first_half_of_a_turn_is_not_asked_twice():
    half = [turn("1", "Call me Ana"), turn("1.1", "Hi", interrupted=True, heard="Hi")]
    assert contents(*half, question="Call me Ana Lopez", turn_id="1")[1:] == ["Call me Ana Lopez"]


def test_a_long_conversation_is_trimmed_seldom_and_stays_well_formed():
    prompt, turns, prompts = Prompt("Persona.", 800), [], []
    for number in range(200):
        turns += [turn(f"{number}", f"Question {number}?"), turn(f"{number}.1", "An answer. " * 4)]
        prompt.remember(turns[-200:])
        prompts.append(prompt.messages("Latest?"))
    result = Source(title="Page", url="https://example.org", text="word " * 50_000)
    prompt.remember([*turns[-199:], turn("r.1", "Found it.", sources=(result,))])
    prompts.append(prompt.messages("Latest?"))

    for messages in prompts:
        roles = [message["role"] for message in messages]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        assert messages[-1]["content"] == "Latest?"
        assert estimate_tokens(messages) < 850
    assert "Found it." in prompts[-1][-2]["content"]
    trims = sum(before[1] != after[1] for before, after in pairwise(prompts))
    assert 0 < trims < 15


def test_a_resumed_conversation_is_trimmed_at_once_even_if_it_ends_in_a_question():
    turns = [
        turn(f"{number // 2}{'.1' * (number % 2)}", "Some words. " * 4) for number in range(199)
    ]
    assert 2 < len(contents(*turns)) < 30
    prompt = Prompt("Persona.", 800, opening_tokens=100)
    prompt.remember(turns)
    assert 2 < len(prompt.messages("Latest?")) < 8


def test_an_id_from_long_ago_cuts_off_no_history():
    turns = [turn("1", "Old?"), turn("1.1", "Old."), turn("2", "Newer?"), turn("2.1", "Newer.")]
    assert "Newer." in contents(*turns, turn_id="1")


def test_a_model_that_lost_its_cache_is_given_only_the_latest_turns_and_those_to_come():
    talk = [turn(id, f"Line {id} of the talk.") for n in range(20) for id in (f"{n}", f"{n}.1")]
    prompt = Prompt("Persona.", 800)
    prompt.remember(talk[:-2])
    prompt.keep_only(60)
    prompt.remember(talk)
    history = [message["content"] for message in prompt.messages("Go on.")[1:-1]]
    assert history == [it.text for it in talk[-6:]]


@pytest.mark.parametrize(
    ("heard", "shown"),
    [
        (None, ["Why?", "Light scatters.", "Go on."]),
        (f"{SLOW}Light", ["Why?", "Light\u2014", "Go on."]),
        (SLOW.strip(), ["Why? Go on."]),
        ("One moment,", ["Why? Go on."]),
    ],
)
def test_the_line_about_a_slow_model_is_left_out_however_much_was_heard(heard, shown):
    reply = turn("1.1", f"{SLOW}Light scatters.", interrupted=heard is not None, heard=heard)
    assert contents(turn("1", "Why?"), reply)[1:] == shown


def test_an_alert_is_left_out_and_the_exchange_before_it_is_not():
    talk = [turn("1", "Why?"), turn("1.1", "Light."), turn("u.1", "Time is up.", notice=True)]
    assert contents(*talk)[1:] == ["Why?", "Light.", "Go on."]


def test_calls_for_the_first_half_of_a_turn_are_not_shown_as_done():
    talk = [turn("1", "Hi."), turn("1.1", "Hello."), turn("2.1", "Timer set.", calls=TIMED)]
    talk += [turn("2", "Time it, and more.")]
    assert contents(*talk, turn_id="2", with_tools=True)[1:] == ["Hi.", "Hello.", "Go on."]
    assert "Timer set." not in str(contents(*talk, turn("2.2", "No."), with_tools=True))


REPLIES = st.sampled_from(
    [
        {},
        {"notice": True},
        {"calls": TIMED},
        {"calls": TIMED * 2, "notice": True},
        {"interrupted": True, "heard": ""},
        {"sources": (Source(title="Page", url="https://example.org", text="Words."),)},
    ]
)


@given(st.lists(st.lists(REPLIES, max_size=2), max_size=25), st.booleans())
def test_any_history_gives_messages_that_a_server_takes(exchanges, with_tools):
    prompt, turns = Prompt("Persona.", 400), []
    prompt.with_tools = with_tools
    for number, replies in enumerate(exchanges):
        turns.append(turn(f"{number}", "A question?"))
        turns += [turn(f"{number}.{n}", "An answer.", **it) for n, it in enumerate(replies)]
        prompt.remember(list(turns))
    _, *talk = prompt.messages("Latest?")
    made = [call["id"] for message in talk for call in message.get("tool_calls", ())]
    assert made == [message["tool_call_id"] for message in talk if message["role"] == "tool"]
    assert len(set(made)) == len(made) and (with_tools or not made)
    assert re.fullmatch("(u(at+)*a)*u", "".join(message["role"][0] for message in talk))


def after_leaving_out(tokens, *turns):
    prompt = Prompt("Persona.", 800)
    prompt.remember([turn("1", "Look up Lisbon."), turn("1.1", "Okay.", notice=True), *turns])
    prompt.leave_out_unread(tokens)
    return prompt.messages("Go on.")[-2]["content"]


@pytest.mark.parametrize(
    ("unread", "ending"),
    [(0, "It has 545,796 people.)"), (4, "It lies on the Tagus."), (500, "It is big.")],
)
def test_unread_quotations_are_cut_at_a_sentence_and_the_answer_stays(unread, ending):
    text = "It is a port. It lies on the Tagus. It has 545,796 people."
    source = Source(title="Lisbon", url="https://example.org", text=text)
    shown = after_leaving_out(unread, turn("u.1", "It is big.", sources=(source,)))
    assert shown.startswith("It is big.") and shown.endswith(ending)


def test_unread_translations_are_left_out_except_the_latest():
    said = [turn(f"u.{number}", f"This is phrase {number}.") for number in range(9)]
    assert re.findall(r"\d", after_leaving_out(20, *said)) == list("012348")


def test_what_the_user_asked_and_was_answered_is_never_left_out():
    exchange = [turn("2", "And Porto?"), turn("2.1", "It is smaller. It makes wine.")]
    assert after_leaving_out(500, *exchange) == "It is smaller. It makes wine."
