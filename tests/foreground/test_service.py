import asyncio
from datetime import UTC, datetime

import pytest

from schemas.conversation import History, Turn
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyText
from schemas.tool_calls import Call, CallsRequested
from services.foreground import writer
from services.foreground.service import Foreground
from services.llm.service import Llm
from tests.chat_server import DONE, HANG, delta, saying

NOW = datetime.now(UTC)
CALL = {"name": "timer", "arguments": '{"when": "90 seconds"}'}

UNASKED = Call(tool="timer", arguments={"when": "90 seconds"}, consent="doubtful")


async def ask(probe, question="Why is the sky blue?", turn_id="t"):
    """What was said, and how it ended."""
    reply_id = f"{turn_id}.1"
    probe.send(ReplyOpened(reply_id=reply_id, turn_id=turn_id, question=question))
    ending = await probe.expect(ReplyFinished | CallsRequested)
    return "".join(e.text for e in probe.all(ReplyText) if e.reply_id == reply_id), ending


async def test_a_reply_is_streamed_without_its_reasoning(probe, chat_server):
    chat_server.answer = lambda _: saying("<", "thi", "nk>Hm.</think>\n\n", "Light ", "scatters.")
    said, ending = await ask(probe)
    assert (said, ending.error) == ("Light scatters.", None)
    assert chat_server.requests[0]["messages"][-1]["content"] == "Why is the sky blue?"


async def test_a_reply_of_reasoning_alone_still_ends_the_turn(probe, chat_server):
    chat_server.answer = lambda _: saying("<think>", "Hm.")
    assert (await ask(probe))[0] == writer.NO_ANSWER


@pytest.mark.parametrize("before", [[], [delta(content="Once")]])
async def test_an_interruption_closes_the_request(probe, chat_server, before):
    chat_server.answer = lambda _: [*before, HANG]
    probe.send(ReplyOpened(reply_id="old", turn_id="old", question="Tell me a story."))
    await asyncio.wait_for(chat_server.hanging.get(), 30)
    probe.send(ReplyCancelled(reply_id="old"))
    await asyncio.wait_for(chat_server.hung_up.get(), 30)
    chat_server.answer = lambda _: saying("Next.")
    assert (await ask(probe))[0] == "Next."


async def test_the_user_is_told_of_a_slow_model(probe, chat_server, monkeypatch):
    monkeypatch.setattr(writer, "SLOW_AFTER_S", 0.1)
    chat_server.answer = lambda _: [HANG]
    probe.send(ReplyOpened(reply_id="r", turn_id="t", question="Are you awake?"))
    assert (await probe.expect(ReplyText)).text == writer.SLOW


async def test_a_silent_or_absent_server_ends_in_an_apology(start, settings, chat_server):
    chat_server.answer = lambda _: [HANG]
    served = {"llm_url": chat_server.url, "llm_timeout_s": 0.5}
    probe = await start(Foreground, settings.model_copy(update=served))
    said, ending = await ask(probe)
    assert said == writer.FAILED and "was silent" in ending.error

    def reset(_):
        raise ConnectionResetError

    chat_server.answer = reset
    assert (await ask(probe, turn_id="down"))[0] == writer.FAILED


async def test_a_reply_that_breaks_off_ends_in_an_apology(probe, chat_server):
    chat_server.answer = lambda _: [delta(content="Light scatters. ")]
    said, ending = await ask(probe)
    assert said == f"Light scatters. {writer.FAILED}"
    assert "broke off" in ending.error


async def test_a_command_needs_no_model(probe, chat_server):
    _, ending = await ask(probe, "Set a timer for ten minutes.")
    assert ending.calls == (Call(tool="timer", arguments={"when": "for ten minutes"}),)
    assert (ending.final, chat_server.requests) == (True, [])


@pytest.mark.parametrize(
    "answer",
    [
        [delta("tool_calls", tool_calls=[{"index": 0, "function": CALL}]), DONE],
        saying(
            "<tool_call>", '{"name": "timer", "arguments": {"when": "90 seconds"}}', "</tool_call>"
        ),
    ],
)
async def test_a_call_is_validated_and_passed_on(probe, chat_server, answer):
    chat_server.answer = lambda _: answer
    said, ending = await ask(probe)
    assert (said, ending.calls) == ("", (UNASKED,))
    assert chat_server.requests[0]["tools"]


async def test_half_a_call_is_a_plain_failure(probe, chat_server):
    chat_server.answer = lambda _: saying('{"name": "timer", "argu')
    assert (await ask(probe))[0] == writer.NOT_DONE


async def test_a_trigger_can_cause_no_call(probe, chat_server):
    chat_server.answer = lambda _: [delta("tool_calls", tool_calls=[{"function": CALL}]), DONE]
    probe.send(ReplyOpened(reply_id="u", question="Set a timer for 90 seconds."))
    assert (await probe.expect(ReplyFinished | CallsRequested)).notice
    assert "tools" not in chat_server.requests[0]


async def test_a_prompt_that_overflows_is_shortened(probe, chat_server):
    def small_context(request):
        if len(request["messages"]) > 30:
            return 400, {"error": {"type": "exceed_context_size_error"}}
        return saying("Fits.")

    chat_server.answer = small_context
    roles = ["user", "assistant"] * 20
    turns = [Turn(id=str(n), at=NOW, role=role, text="Some words.") for n, role in enumerate(roles)]
    probe.send(History(turns=turns))
    assert (await ask(probe))[0] == "Fits."


async def test_a_question_waits_for_the_embedded_model_to_load(start, settings):
    settings = settings.model_copy(update={"llm_model": "smollm2-135m", "reply_tokens": 16})
    probe = await start(Foreground, settings)
    probe.send(ReplyOpened(reply_id="r", turn_id="t", question="Why is the sky blue?"))
    await start(Llm, settings)
    probe.beat("llm")
    assert (await probe.expect(ReplyFinished)).error is None
