from datetime import UTC, datetime
from itertools import pairwise

from schemas.actions import Timer
from schemas.conversation import Source, Turn
from services.foreground.prompt import Prompt
from services.runtime.chat.client import estimate_tokens


def turn(id, text, **fields):
    role = "assistant" if "." in id else "user"
    return Turn(id=id, at=datetime(2027, 1, 1, tzinfo=UTC), role=role, text=text, **fields)


def contents(*turns, question="Go on.", turn_id=None):
    prompt = Prompt("Persona.", 800)
    prompt.remember(turns)
    return [message["content"] for message in prompt.messages(question, turn_id)]


def test_faults_22_and_23_history_has_what_was_heard_and_no_more():
    cut = turn("1.1", "Let me see. The code is 4417.", interrupted=True, heard="Let me see.")
    assert contents(turn("1", "Code?"), cut) == ["Persona.", "Code?", "Let me see.\u2014", "Go on."]


def test_fault_07_a_question_that_got_no_answer_joins_the_next():
    unheard = turn("1.1", "Noted.", interrupted=True, heard="")
    assert contents(turn("1", "No nuts."), unheard)[1:] == ["No nuts. Go on."]


def test_fault_24_an_action_is_in_the_history_though_it_was_not_heard():
    done = turn("1.1", "Timer set.", interrupted=True, heard="", action=Timer(seconds=5))
    assert "Timer set." in contents(turn("1", "Time it."), done)


def test_the_first_half_of_a_turn_is_not_asked_twice():
    half = [turn("1", "Call me Ana"), turn("1.1", "Hi", interrupted=True, heard="Hi")]
    assert contents(*half, question="Call me Ana Lopez", turn_id="1")[1:] == ["Call me Ana Lopez"]


def test_fault_28_a_long_talk_is_trimmed_seldom_and_stays_well_formed():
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


def test_a_resumed_talk_is_trimmed_at_once_even_if_it_ends_in_a_question():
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
