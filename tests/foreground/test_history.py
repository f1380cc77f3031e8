"""What the model is shown of the conversation so far, as it arrives at the server."""

from itertools import pairwise

import pytest

from services.foreground import writer
from tests.chat_server import delta, saying

COMMAND, CONFIRMATION = "Set a timer for 9 minutes.", "Okay, I'll tell you in 9 minutes."
QUESTION, ANSWER = "Why is the sky blue?", "Light scatters."
TALK = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
DOWN = (401, {"error": "No such key."})


@pytest.mark.parametrize("llm_tools", [True, False])
async def test_apologies_and_refusals_are_left_out(open_talk, llm_tools):
    talk = await open_talk(llm_tools=llm_tools)
    await talk.say(QUESTION, saying(ANSWER))
    assert await talk.say("Who wrote Emma?", DOWN) == writer.FAILED
    assert await talk.say("Who wrote Emma?", [delta(content="Jane ")]) == f"Jane {writer.FAILED}"
    assert await talk.say("Who wrote Emma?", saying()) == writer.NO_ANSWER
    assert await talk.say("Who wrote Emma?", saying("I've sent it to you.")) == writer.CANNOT
    assert "can't" in await talk.say("Turn off the lamp.")
    assert "left that alone" in await talk.say("Set a timer for 9 minutes. Never mind.")
    assert await talk.next_prompt() == TALK


async def test_an_apology_or_a_refusal_beside_a_call_is_left_out(open_talk):
    talk = await open_talk()
    assert await talk.say(f"{COMMAND} {QUESTION}", DOWN) == f"{CONFIRMATION} {writer.FAILED}"
    assert "can't" in await talk.say("Set a timer for 5 minutes and turn off the lamp.")
    replies = [it["content"] for it in await talk.next_prompt() if it["role"] == "assistant"]
    assert replies == ["", CONFIRMATION, "", "Should I tell you in 5 minutes?"]


async def test_the_line_about_a_slow_model_is_left_out(open_talk, monkeypatch):
    talk = await open_talk()
    with monkeypatch.context() as patch:
        patch.setattr(writer, "SLOW_AFTER_S", 0)
        assert await talk.say(QUESTION, saying(ANSWER)) == writer.SLOW + ANSWER
    assert await talk.next_prompt() == TALK


async def test_a_command_is_tool_messages_to_a_model_with_tools(open_talk):
    talk = await open_talk()
    await talk.say(COMMAND)
    asked, made, told, said = await talk.next_prompt()
    assert (asked["content"], said["content"]) == (COMMAND, CONFIRMATION)
    (call,) = made["tool_calls"]
    assert (call["function"]["name"], call["id"]) == ("timer", told["tool_call_id"])
    assert '"seconds": 540' in told["content"]


async def test_a_command_is_not_shown_to_a_model_without_tools(open_talk, chat_server):
    talk = await open_talk(llm_tools=False)
    await talk.say(COMMAND)
    await talk.say(QUESTION, saying(ANSWER))
    await talk.say("Cancel the timer.")
    assert await talk.next_prompt() == TALK
    assert "tools" not in chat_server.requests[-1]


@pytest.mark.parametrize("llm_tools", [True, False])
async def test_each_prompt_begins_with_the_one_before(open_talk, chat_server, llm_tools):
    talk, requests = await open_talk(llm_tools=llm_tools), []
    for between in (
        COMMAND,
        "Turn off the lamp.",
        "Set a timer.",
        "Undo that.",
        "What time is it?",
    ):
        await talk.next_prompt()
        requests.append(chat_server.requests[-1])
        await talk.say(between)
    for earlier, later in pairwise(requests):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later.get("tools") == earlier.get("tools")


@pytest.mark.parametrize("is_down_at_first", [False, True])
async def test_a_server_that_refuses_tools_is_used_without(
    open_talk, chat_server, is_down_at_first
):
    def refusing(request):
        if "tools" in request or any(it["role"] == "tool" for it in request["messages"]):
            return 400, {"error": {"message": "This model does not support tools."}}
        return saying(ANSWER)

    chat_server.answer = (lambda _: DOWN) if is_down_at_first else refusing
    talk = await open_talk()
    assert await talk.say(COMMAND) == CONFIRMATION
    chat_server.answer = refusing
    talk.type(QUESTION)
    assert await talk.reply() == ANSWER
    assert await talk.next_prompt() == TALK
    assert ["tools" in request for request in chat_server.requests] == [False]
