import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.chat.errors import ChatError
from services.chat.stream import MAX_EVENT_BYTES, MAX_REPLY_LENGTH, ChatStream, ToolCall, events
from tests.chat_server import DONE, data, delta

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
    "parts": [
        delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]),
        delta(content=[{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Caf"}]),
        delta("stop", content=[{"type": "text", "text": "\u00e9"}, {"text": "\u2028."}]),
        data(usage=USAGE),
    ],
    "null counts": [*WORDS, data(usage=USAGE), data(usage=dict.fromkeys(USAGE)), delta("stop")],
    "no finish_reason": [*WORDS, data(usage=USAGE), DONE.strip()],
}


def read(pieces):
    async def wire():
        for piece in pieces:
            yield piece if isinstance(piece, bytes) else piece.encode()

    async def whole():
        return "".join([stream.feed(event) async for event in events(wire())])

    stream = ChatStream()
    text = asyncio.run(whole())
    stream.close()
    return text, stream


@pytest.mark.parametrize("dialect", DIALECTS)
@given(size=st.integers(1, 200), newline=st.sampled_from(["\n", "\r\n"]))
def test_each_dialect_reads_the_same_however_it_is_cut(dialect, size, newline):
    wire = "".join(DIALECTS[dialect]).replace("\n", newline).encode()
    text, stream = read(wire[at : at + size] for at in range(0, len(wire), size))
    assert (text, stream.tokens.model_dump(exclude_none=True)) == ("Caf\u00e9\u2028.", USAGE)


@pytest.mark.parametrize(
    ("pieces", "whole"), [(["a\ud83d", "\ude00b"], "a\U0001f600b"), (["a\ud83d", "b"], "a\ufffdb")]
)
def test_a_surrogate_pair_may_be_split_between_chunks(pieces, whole):
    deltas = [{"content": it, "tool_calls": [{"function": {"arguments": it}}]} for it in pieces]
    chunks = [f"data: {json.dumps({'choices': [{'delta': it}]})}\n\n" for it in deltas]
    text, stream = read([*chunks, DONE])
    assert text == stream.tool_calls[0].arguments == whole


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        ([*WORDS, data(error={"message": "out of memory"}), DONE], "out of memory"),
        ([*WORDS, data(x_groq={"error": "over capacity"})], "over capacity"),
        ([*WORDS, delta()], "broke off"),
        (['error: {"message": "overflow"}\n\n', DONE], "broke off"),
    ],
)
def test_a_failure_under_status_200_is_a_failure(wire, cause):
    with pytest.raises(ChatError, match=cause):
        read(wire)


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["delta", "content", "tool_calls", "function"]), inner)
    ),
)


@given(st.binary() | JSON.map(lambda choices: data(choices=choices)))
def test_any_other_bytes_give_a_chat_error(wire):
    with pytest.raises(ChatError):
        read([wire])


@pytest.mark.parametrize(
    ("piece", "most"),
    [
        (delta(content="a" * 1000), MAX_REPLY_LENGTH // 1000),
        (delta(reasoning="a" * 1000), MAX_REPLY_LENGTH // 1000),
        (delta(tool_calls=[{"function": {"arguments": "a" * 1000}}]), MAX_REPLY_LENGTH // 1000),
        (delta(tool_calls=[{"function": {"name": "a" * 1000}}]), MAX_REPLY_LENGTH // 1000),
        ("a" * 1024, MAX_EVENT_BYTES // 1024),
    ],
    ids=["text", "reasoning", "arguments", "calls", "event"],
)
def test_a_stream_with_no_end_is_refused_at_its_limit(piece, most):
    with pytest.raises(ChatError, match=r"ran past|over 1 MB"):
        read([piece] * (most + 1))


def piece(name, arguments, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


START, END = '{"sec', 'onds": 5}'


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("timer", START, index=0), piece("list", {}, index=1), piece(None, END, index=0)],
        [piece("timer", START, id="a"), piece("list", {}, id="b"), piece("timer", END, id="a")],
        [piece("timer", START), piece(None, END), piece("list", "{}")],
        [piece("timer", START + END, index=None, id=""), piece("list", "{}", index=None, id="")],
        [piece("timer", START + END, index=0, id="a"), piece("list", "{}", index=0, id="b")],
        [piece("timer", START, index=0), piece("timer", END, index=0), piece("list", {}, index=1)],
    ],
    ids=["index", "id", "neither", "null index", "one index", "repeated name"],
)
def test_the_pieces_of_tool_calls_are_merged(pieces):
    _, stream = read([*(delta(tool_calls=[it]) for it in pieces), DONE])
    assert stream.tool_calls == [ToolCall("timer", '{"seconds": 5}'), ToolCall("list", "{}")]
