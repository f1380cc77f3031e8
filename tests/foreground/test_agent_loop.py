"""The model's calls are run by the broker, and their results go back to it."""

import asyncio
import json
from itertools import count

import pytest

from services.foreground import writer
from tests.chat_server import HANG, saying
from tests.foreground.dialogue import calling

ONE, BOTH = (
    "Set a pasta timer for 9 minutes.",
    "Set a pasta timer for 9 minutes and a sauce timer for 25 minutes.",
)
PASTA = ("timer", {"when": "9 minutes", "about": "pasta"})
SAUCE = ("timer", {"when": "25 minutes", "about": "sauce"})
BAD = ("timer", {"seconds": 540})
PASTA_SET = "Okay, I'll ring your pasta timer in 9 minutes."


def results(request):
    return [json.loads(it["content"]) for it in request["messages"] if it["role"] == "tool"]


def as_text(*calls):
    written = (json.dumps({"name": name, "arguments": arguments}) for name, arguments in calls)
    return saying(*(f"<tool_call>{call}</tool_call>" for call in written))


@pytest.mark.parametrize(
    "answers",
    [[calling(PASTA, SAUCE)], [as_text(PASTA, SAUCE)], [calling(PASTA), calling(SAUCE)]],
)
async def test_two_calls_both_run(by_model, answers):
    said = await by_model.say(BOTH, *answers)
    assert said.startswith(PASTA_SET) and said.endswith("your sauce timer in 25 minutes.")
    assert by_model.timers == ["pasta", "sauce"]


async def test_a_result_goes_back_as_a_tool_message_and_the_model_goes_on(by_model, chat_server):
    said = await by_model.say(ONE, calling(PASTA), saying("Salt the water well."))
    assert said == f"{PASTA_SET} Salt the water well."
    first, second = chat_server.requests
    *start, made, told = second["messages"]
    assert (start, second["tools"]) == (first["messages"], first["tools"])
    assert told["tool_call_id"] == made["tool_calls"][0]["id"]
    assert results(second)[0]["result"]["seconds"] == 540


async def test_a_result_that_the_model_repeats_is_said_once(by_model):
    told = saying("You haven't asked me ", "to remember anything. Try it.")
    said = await by_model.say("What do you remember?", calling(("recall", {})), told)
    assert said == "You haven't asked me to remember anything. Try it."


async def test_a_refusal_goes_back_as_an_error(by_model, chat_server):
    assert await by_model.say("Undo that.", calling(("undo", {}))) == "There's nothing to undo."
    assert results(chat_server.requests[1])[0]["error"] == "There's nothing to undo."


async def test_the_loop_is_bounded(by_model, chat_server):
    topics = count()
    chat_server.requests.clear()
    chat_server.answer = lambda _: calling(("recall", {"about": f"topic {next(topics)}"}))
    by_model.type("What do you remember?")
    assert (await by_model.reply()).endswith(writer.AT_THE_LIMIT)
    assert len(chat_server.requests) == writer.MAX_ROUNDS

    assert await by_model.say(ONE, calling(*[PASTA] * (writer.MAX_CALLS + 1))) == writer.NOT_DONE
    assert by_model.timers == []


async def test_a_call_that_is_made_again_runs_once(by_model, chat_server):
    assert await by_model.say(ONE, *[calling(PASTA)] * 3) == PASTA_SET
    assert (by_model.timers, len(chat_server.requests)) == (["pasta"], 2)


@pytest.mark.parametrize(("bad", "fault"), [(BAD, "timer.seconds"), (("e mail", {}), "no tool")])
async def test_a_bad_call_is_fed_back_and_can_be_corrected(by_model, chat_server, bad, fault):
    assert await by_model.say(ONE, calling(bad), calling(PASTA)) == PASTA_SET
    assert fault in results(chat_server.requests[1])[0]["error"]


@pytest.mark.parametrize("then", [saying(), saying("I've set both timers."), calling(PASTA)])
async def test_an_uncorrected_bad_call_ends_in_an_apology(by_model, then):
    said = await by_model.say(BOTH, calling(PASTA, BAD), then)
    assert said == f"{PASTA_SET} {writer.NOT_ALL_DONE}"


@pytest.mark.parametrize("llm_tools", [True, False])
async def test_a_claim_to_have_acted_is_not_spoken(open_talk, llm_tools):
    talk = await open_talk(fast_path=False, llm_tools=llm_tools)
    for request, claim in [
        ("Send an email to Priya.", ["Sure, I", "'ve sent ", "the email."]),
        (ONE, ["Okay, I'll tell you in 9 minutes."]),
    ]:
        assert await talk.say(request, saying(*claim)) == writer.CANNOT
    assert talk.timers == []


async def test_a_claim_yields_to_the_real_call_before_or_after_it(by_model):
    claim = "Okay, I've set a pasta timer."
    assert await by_model.say(ONE, calling(PASTA, after=claim), saying(claim)) == PASTA_SET


@pytest.mark.parametrize("llm_tools", [True, False])
async def test_the_model_answers_what_is_left_beside_a_command(open_talk, chat_server, llm_tools):
    talk = await open_talk(llm_tools=llm_tools)
    turn = f"{ONE} Why is the sky blue?"
    assert await talk.say(turn, saying("Light scatters.")) == f"{PASTA_SET} Light scatters."
    assert chat_server.requests[0]["messages"][-1]["content"] == "Why is the sky blue?"
    assert await talk.say(turn, saying("I've sent it to you.")) == f"{PASTA_SET} {writer.CANNOT}"


async def test_without_the_fast_path_only_an_answer_is_kept_from_the_model(by_model, chat_server):
    for text in (ONE, "What time is it?", "Turn off the lamp."):
        assert await by_model.say(text, saying("Bananas.")) == "Bananas."
    assert await by_model.say("Set a timer.", calling(("timer", {}))) == "For how long?"
    assert await by_model.say("Ten minutes.") == "Okay, I'll tell you in 10 minutes."
    assert chat_server.requests == []


async def test_a_command_is_completed_by_the_answer_to_its_question(open_talk):
    talk = await open_talk()
    assert await talk.say("Set a timer.") == "For how long?"
    assert await talk.say("Ten minutes.") == "Okay, I'll tell you in 10 minutes."


async def test_an_interruption_ends_the_loop_and_what_was_done_stands(by_model, chat_server):
    by_model.script(calling(PASTA), [HANG], saying("Light scatters."))
    by_model.type(BOTH)
    await asyncio.wait_for(chat_server.hanging.get(), 30)
    by_model.type("Why is the sky blue?")
    assert await by_model.reply() == "Light scatters."
    await asyncio.wait_for(chat_server.hung_up.get(), 30)
    assert by_model.timers == ["pasta"]
    assert [it["result"]["seconds"] for it in results(chat_server.requests[-1])] == [540]


@pytest.mark.parametrize(
    ("more", "answer", "timers"),
    [
        ("Please.", calling(PASTA), ["pasta"]),
        ("And a sauce timer for 25 minutes.", calling(PASTA, SAUCE), ["pasta", "sauce"]),
        ("Is what the recipe says.", saying("That sounds right."), []),
    ],
)
async def test_a_turn_that_goes_on_is_done_as_a_whole(by_model, chat_server, more, answer, timers):
    by_model.script(calling(PASTA), [HANG], answer)
    by_model.speak(ONE)
    await asyncio.wait_for(chat_server.hanging.get(), 30)
    by_model.speak(more)
    await by_model.reply()
    assert by_model.timers == timers
    assert chat_server.requests[2]["messages"][1:] == [{"role": "user", "content": f"{ONE} {more}"}]
    assert str(await by_model.next_prompt()).count("'role': 'tool'") == len(timers)
