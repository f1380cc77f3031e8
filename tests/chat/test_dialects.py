import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.background.model import PausableModel
from services.chat.client import Chat, Server
from services.chat.dialect import Dialect, Request, Trial
from services.chat.errors import ChatError, Refusal
from services.chat.reasoning import Answer
from services.chat.stream import ToolCall
from services.foreground.model_tools import tool_messages
from tests import chat_dialects as dialects
from tests.chat_dialects import ANSWER, DIALECTS, capped, error, has_calls
from tests.chat_server import DONE, data, delta, saying

TOOLS = [{"type": "function", "function": {"name": "timer"}}]
QUESTION = [{"role": "user", "content": "Why?"}]
STEPS = tool_messages("t", "", [(ToolCall("timer", "{}"), {"result": "set"})])
HISTORY = [*QUESTION, *STEPS, {"role": "assistant", "content": "Set."}, *QUESTION]


@pytest.fixture
def chat(chat_server):
    return Chat(Server(chat_server.url, "model"), lambda _: None)


async def pieces(chat, messages=QUESTION, max_tokens=300, **fields):
    said = []
    await chat.complete(messages, max_tokens, said.append, tools=TOOLS, **fields)
    return said


async def ask(*arguments, **fields):
    return "".join(await pieces(*arguments, **fields)).strip()


@pytest.mark.parametrize("name", DIALECTS)
async def test_after_the_warm_up_an_answer_takes_one_request(chat, chat_server, name):
    chat_server.answer = DIALECTS[name]
    await chat.warm_up(tools=TOOLS)
    chat_server.requests.clear()
    assert (await ask(chat, HISTORY), len(chat_server.requests)) == (ANSWER, 1)


@pytest.mark.parametrize("name", DIALECTS)
async def test_with_no_warm_up_the_first_answer_is_right_too(chat, chat_server, name):
    chat_server.answer = DIALECTS[name]
    assert await ask(chat, HISTORY) == ANSWER


@pytest.mark.parametrize("name", DIALECTS)
async def test_a_job_is_answered_and_learns_once(chat_server, name):
    chat_server.answer = DIALECTS[name]
    model = PausableModel(Server(chat_server.url, "model"), lambda _: None)
    assert await model.ask(QUESTION, 50, {"type": "object"}) == ANSWER
    chat_server.requests.clear()
    assert await model.ask(QUESTION, 50, {"type": "object"}) == ANSWER
    assert ["response_format" in request for request in chat_server.requests] == [True]


@pytest.mark.parametrize(
    ("name", "effort"), [("gpt-5", "minimal"), ("gemini", "minimal"), ("gpt-oss", "low")]
)
async def test_the_least_effort_that_is_taken_is_asked_for(chat, chat_server, name, effort):
    chat_server.answer = DIALECTS[name]
    await ask(chat)
    assert chat_server.requests[-1]["reasoning_effort"] == effort and chat.takes_tools


@pytest.mark.parametrize("cause", ["Bad request", "{}", "Invalid: {body}"])
def test_only_what_is_refused_is_given_up_whatever_the_error_says(cause):
    fields = {"tools": TOOLS, "temperature": 0, "response_format": {}}
    request = Request(QUESTION, 50, fields)
    parts = Trial(Dialect({}), request).body().keys() - {"messages"}
    for count in range(len(parts) + 1):
        for refused in itertools.combinations(parts, count):
            trial = Trial(dialect := Dialect({}), request)
            while (found := (body := trial.body()).keys() & refused) or not trial.accept():
                if found:
                    trial.refuse(Refusal(400, cause.format(min(found), body=body), ""))
            assert Trial(dialect, request).body().keys() & parts == parts - set(refused)


@pytest.mark.parametrize(
    ("refusal", "most_requests", "told"),
    [
        (error(404, "model 'x' not found"), 2, "not found.*Check the model's name"),
        (error(404, "model 'x-thinking' not found"), 5, "not found.*Check the model's name"),
        (error(400, "x is not a valid model ID"), 8, "not a valid model"),
        (error(401, "No tools for you"), 1, "Check the API key"),
        (error(500, "out of memory"), 1, "out of memory"),
    ],
)
async def test_a_real_error_is_told_and_teaches_nothing(
    chat, chat_server, refusal, most_requests, told
):
    def answer(request):
        unknown = request.keys() & {"max_completion_tokens"}
        return error(400, f"Unknown fields: {unknown}") if unknown else refusal

    chat_server.answer = answer
    with pytest.raises(ChatError, match=told):
        await ask(chat)
    assert len(chat_server.requests) <= most_requests
    chat_server.answer = dialects.plain
    await ask(chat)
    assert chat_server.requests[-1] == chat_server.requests[0]


async def test_a_field_of_the_users_own_is_never_dropped(chat_server):
    chat_server.answer = dialects.gpt_5
    chat = Chat(Server(chat_server.url, "model", extra={"temperature": 0}), lambda _: None)
    with pytest.raises(ChatError):
        await ask(chat)
    assert all("temperature" in request for request in chat_server.requests)


async def test_one_failure_does_not_cost_the_tools(chat, chat_server):
    await chat.warm_up(tools=TOOLS)
    chat_server.answer = dialects.without_tools(500, "error parsing tool call")
    assert await ask(chat) == ANSWER and chat.takes_tools


async def test_a_refusal_may_come_as_the_first_event(chat, chat_server):
    failure = [data(error={"message": "Cannot compile the grammar"}), DONE]
    chat_server.answer = lambda it: failure if "response_format" in it else saying(ANSWER)
    assert await ask(chat, response_format={"type": "json_schema"}) == ANSWER


async def test_calls_that_a_server_did_not_sign_are_retold_as_text(chat, chat_server):
    refusal = error(400, "The `reasoning_content` in the thinking mode must be passed back.")
    chat_server.answer = lambda request: refusal if has_calls(request) else saying(ANSWER)
    assert await ask(chat, HISTORY) == ANSWER
    request = chat_server.requests[-1]
    assert (request["tools"], request["reasoning_effort"]) == (TOOLS, "none")
    assert [it["content"] for it in request["messages"]] == [
        'Why? (Result of timer: {"result": "set"})',
        "Set.",
        "Why?",
    ]


async def test_a_plain_server_is_streamed_once_it_is_known(chat, chat_server):
    chat_server.answer = lambda _: saying("Light ", "scatters.")
    assert await pieces(chat) == [ANSWER]
    assert await pieces(chat) == ["Light ", "scatters."]


@pytest.mark.parametrize("greeting_tokens", [5, 500, 5000])
async def test_a_first_answer_that_is_cut_off_is_not_taken_for_reasoning(
    chat, chat_server, greeting_tokens
):
    def answer(request):
        tokens = 500 if request["messages"] == QUESTION else greeting_tokens
        return capped(request, [delta(content="a")] * tokens)

    chat_server.answer = answer
    assert await ask(chat, max_tokens=20) == "a" * 20 and not chat.reasons


@pytest.mark.parametrize(
    "thought",
    [[delta(content="Hm")], [delta(content="<think>")], [delta(reasoning="Hm")], [delta()]],
)
async def test_a_reply_that_runs_out_while_reasoning_names_the_setting(chat, chat_server, thought):
    def answer(request):
        if request["messages"] != QUESTION:
            return dialects.qwen3_on_ollama(request)
        return [*thought, delta("length"), DONE]

    chat_server.answer, said = answer, []
    with pytest.raises(ChatError, match="Raise reply_tokens"):
        await chat.complete(QUESTION, 300, said.append)
    assert not said


async def test_one_empty_reply_does_not_lift_the_cap_for_good(chat, chat_server):
    answers = iter([[delta("length"), DONE], saying(ANSWER), saying(ANSWER)])
    chat_server.answer = lambda _: next(answers)
    assert await ask(chat) == await ask(chat) == ANSWER
    assert [request["max_tokens"] for request in chat_server.requests] == [300, 2300, 300]


async def test_a_model_that_reasons_at_times_is_always_held(chat, chat_server):
    for written in (["Hm.</think>", ANSWER], [ANSWER], ["Hm.", "</think>", ANSWER]):
        chat_server.answer = lambda _, written=written: saying(*written)
        assert await ask(chat) == ANSWER


@given(st.lists(st.sampled_from(["<", "think>", "</", "<think>", "</think>", "a "])))
def test_the_cuts_make_no_difference_to_what_is_held(written):
    def spoken(pieces):
        answer = Answer("unknown")
        return "".join(map(answer.feed, pieces)) + answer.finish(is_whole=True)

    assert spoken(written) == spoken(["".join(written)]) == spoken("".join(written))
