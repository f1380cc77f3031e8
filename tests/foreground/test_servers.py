"""The whole service against the servers that users name."""

import json

import pytest

from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.tool_calls import CallResult, CallsFinished, CallsRequested
from services.foreground.service import Foreground
from tests.chat_dialects import ANSWER, DIALECTS
from tests.chat_server import DONE, delta, saying

QUESTION = ReplyOpened(reply_id="r", turn_id="t", question="Why is the sky blue?")


@pytest.mark.parametrize("name", ["gpt-5", "qwen3 on ollama", "openrouter"])
async def test_a_question_asked_at_once_gets_its_answer_alone(start, settings, chat_server, name):
    chat_server.answer = DIALECTS[name]
    probe = await start(Foreground, settings.model_copy(update={"llm_url": chat_server.url}))
    probe.send(QUESTION)
    assert (await probe.expect(ReplyFinished)).error is None
    assert "".join(it.text for it in probe.all(ReplyText)) == ANSWER


async def test_what_came_with_a_call_goes_back_with_its_result(probe, chat_server):
    function = {"name": "help", "arguments": "{}"}
    signed = {"id": "c1", "extra_content": {"google": {"thought_signature": "c2ln"}}}
    details = [{"type": "reasoning.encrypted", "id": "c1"}]
    calling = [
        delta(reasoning_content="Let me "),
        delta(reasoning_content="see.", reasoning_details=details),
        delta("stop", tool_calls=[{"function": function, **signed}]),
        DONE,
    ]
    answers = iter([calling, saying(ANSWER)])
    chat_server.answer = lambda _: next(answers)
    probe.send(QUESTION)
    (call,) = (await probe.expect(CallsRequested)).calls
    probe.send(CallsFinished(reply_id="r", results=[CallResult(call=call, said="Ok.", result={})]))
    await probe.expect(ReplyFinished)
    *_, asking, result = chat_server.requests[-1]["messages"]
    assert asking["tool_calls"] == [{"type": "function", "function": function, **signed}]
    assert (asking["reasoning_content"], asking["reasoning_details"]) == ("Let me see.", details)
    assert (result["tool_call_id"], json.loads(result["content"])["result"]) == ("c1", {})
