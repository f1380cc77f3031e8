import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from services.runtime.chat.client import Chat, ContextFull, Server
from services.runtime.chat.stream import (
    LONGEST_LINE,
    LONGEST_REPLY,
    ChatError,
    ChatStream,
    ToolCall,
)
from tests.chat_server import DONE, HANG, data, delta, saying

USAGE = {"prompt_tokens": 11, "completion_tokens": 2}
WORDS = [delta(role="assistant", content=""), delta(content="Caf\u00e9"), delta(content="\u2028.")]
DIALECTS = {
    "openai": [*WORDS, delta("stop"), data(choices=[], usage=USAGE, obfuscation="x"), DONE],
    "deepinfra": [
        *WORDS,
        data(choices=[{"delta": {}, "finish_reason": "stop"}], usage=USAGE),
        DONE,
    ],
    "ollama": [delta(reasoning="Hm."), *WORDS, delta("stop"), data(choices=[], usage=USAGE), DONE],
    "llama-server": [
        ": ping\n\n",
        delta(content=None, reasoning_content="Hm."),
        *WORDS,
        delta("stop"),
        data(usage=USAGE, timings={}),
    ],
    "groq": [*WORDS, data(choices=[{"finish_reason": "stop"}], x_groq={"usage": USAGE}), DONE],
}
QUESTION = [{"role": "user", "content": "Hi"}]


def read(pieces):
    stream = ChatStream()
    return "".join(map(stream.feed, pieces)) + stream.close(), stream


@pytest.mark.parametrize("dialect", DIALECTS)
@given(size=st.integers(1, 200), newline=st.sampled_from(["\n", "\r\n"]))
def test_each_dialect_reads_the_same_however_it_is_cut(dialect, size, newline):
    wire = "".join(DIALECTS[dialect]).replace("\n", newline).encode()
    text, stream = read(wire[at : at + size] for at in range(0, len(wire), size))
    assert (text, stream.tokens.model_dump()) == ("Caf\u00e9\u2028.", USAGE)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ([data(error={"message": "out of memory"}), DONE], "out of memory"),
        (['error: {"message": "overflow"}\n\n'], "overflow"),
        ([data(x_groq={"error": "over capacity"})], "over capacity"),
        ([delta()], "broke off"),
        ([DONE], "broke off"),
    ],
)
def test_a_failure_under_status_200_is_a_failure(ending, cause):
    with pytest.raises(ChatError, match=cause):
        read(event.encode() for event in WORDS + ending)


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["delta", "content", "tool_calls", "function"]), inner)
    ),
)


@given(st.binary() | JSON.map(lambda choices: data(choices=choices).encode()))
def test_any_other_bytes_give_a_chat_error(wire):
    with pytest.raises(ChatError):
        read([wire])


@pytest.mark.parametrize(
    ("piece", "most"),
    [
        (delta(content="a" * 1000), LONGEST_REPLY // 1000),
        (delta(tool_calls=[{"function": {"arguments": "a" * 1000}}]), LONGEST_REPLY // 1000),
        ("a" * 1024, LONGEST_LINE // 1024),
    ],
    ids=["text", "call", "line"],
)
def test_a_stream_with_no_end_is_refused_at_its_limit(piece, most):
    stream = ChatStream()
    for _ in range(most):
        stream.feed(piece.encode())
    with pytest.raises(ChatError, match="chat server"):
        stream.feed(piece.encode())


def test_tool_calls_are_merged_by_index():
    pieces = [
        delta(tool_calls=[{"index": 0, "function": {"name": "timer", "arguments": '{"sec'}}]),
        delta(tool_calls=[{"index": 1, "function": {"name": "list", "arguments": {}}}]),
        delta("tool_calls", tool_calls=[{"index": 0, "function": {"arguments": 'onds": 5}'}}]),
    ]
    _, stream = read(piece.encode() for piece in pieces)
    assert stream.tool_calls == [ToolCall("timer", '{"seconds": 5}'), ToolCall("list", "{}")]


async def ask(chat_server, chat=None, **server):
    said = []
    chat = chat or Chat(Server(chat_server.url, None, **server), lambda _: None)
    await chat.complete(QUESTION, 50, said.append)
    return "".join(said)


async def test_fields_that_a_server_refuses_are_dropped_for_good(chat_server):
    def strict(request):
        for name in ("chat_template_kwargs", "reasoning_effort", "max_tokens"):
            if name in request:
                return 400, {"error": {"message": f"Unsupported parameter: '{name}'."}}
        return saying("Fine.")

    chat_server.answer = strict
    chat = Chat(Server(chat_server.url, None), lambda _: None)
    assert await ask(chat_server, chat) == "Fine."
    chat_server.requests.clear()
    await ask(chat_server, chat)
    (request,) = chat_server.requests
    assert (request["model"], request["max_completion_tokens"]) == ("only", 50)


async def test_a_busy_server_is_tried_once_more(chat_server):
    chat_server.answer = lambda _: (429, {"error": {"code": "rate_limit_exceeded"}})
    with pytest.raises(ChatError, match=r"429.*quota"):
        await ask(chat_server)
    assert len(chat_server.requests) == 2


async def test_a_bad_key_is_named_but_not_shown(chat_server):
    chat_server.answer = lambda _: (401, {"error": {"message": "Wrong key: hunter2"}})
    with pytest.raises(ChatError, match="Check the API key") as error:
        await ask(chat_server, key=SecretStr("hunter2"))
    assert chat_server.headers[0]["authorization"] == "Bearer hunter2"
    assert "hunter2" not in str(error.value)


async def test_with_several_models_the_user_must_choose(chat_server):
    chat_server.models = ["big", "small"]
    with pytest.raises(ChatError, match=r"--llm-model.*big, small"):
        await ask(chat_server)


async def test_an_overflow_is_told_apart(chat_server):
    chat_server.answer = lambda _: (400, {"error": {"type": "exceed_context_size_error"}})
    with pytest.raises(ContextFull):
        await ask(chat_server)


async def test_a_silent_server_times_out(chat_server):
    chat_server.answer = lambda _: [": ping\n\n", HANG]
    with pytest.raises(ChatError, match="llm_timeout_s"):
        await ask(chat_server, timeout_s=0.3)
