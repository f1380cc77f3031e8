"""Reads a streamed chat completion, in the dialect of any OpenAI-compatible server."""

import codecs
import json
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, ConfigDict

from services.chat.errors import ChatError, Refusal
from services.chat.messages import Message

MAX_EVENT_BYTES = 2**20  # bytes
MAX_REPLY_LENGTH = 100_000  # characters, tool calls included: a server may ignore `max_tokens`
_REASONING = ("reasoning", "reasoning_content", "reasoning_details")
_ECHOED = (*_REASONING, "extra_content")  # which some servers want back with a call's result


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""


@dataclass
class _Call:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    echoed: dict[str, Any] = field(default_factory=dict)


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class TokenCount(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, object] | None = None


class _CallPiece(_Open):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Delta(_Open):
    content: str | list[_Part] | None = None
    tool_calls: list[_CallPiece] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: TokenCount | None = None
    error: dict[str, object] | str | None = None
    x_groq: "_Chunk | None" = None


async def events(wire: AsyncIterable[bytes]) -> AsyncIterator[str]:
    """The data of each server-sent event, whatever content type the server gave."""
    unread = 0

    async def bounded() -> AsyncIterator[bytes]:
        nonlocal unread
        async for data in wire:
            yield data
            if (unread := unread + len(data)) > MAX_EVENT_BYTES:
                raise ChatError("The chat server sent an event of over 1 MB. Check llm_url.")
        yield b"\n\n"  # some servers do not terminate the last event

    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=bounded())
    async for event in EventSource(response).aiter_sse():
        unread = 0
        if data := event.data.strip():
            yield data


class ChatStream:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.tokens = TokenCount()
        self.chunks = 0
        self.has_reasoned = False  # the server sent reasoning in a separate field
        self._calls: list[_Call] = []
        self._echoed: dict[str, Any] = {}
        self._length = 0
        # JSON spells an emoji as two halves, and a chunk may end between them.
        self._utf16 = codecs.getincrementaldecoder("utf-16-le")("replace")

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [ToolCall(_whole(call.name), _whole(call.arguments)) for call in self._calls]

    def feed(self, data: str) -> str:
        """The text that this event completes."""
        if data == "[DONE]":
            if self._length or self._calls:
                self.finish_reason = self.finish_reason or "stop"
            return ""
        try:
            chunk = _Chunk.model_validate(json.loads(data))
        except (ValueError, RecursionError):
            raise ChatError(f"The chat server sent {data[:80]!r}. Check llm_url.") from None
        return self._utf16.decode(self._read(chunk).encode("utf-16-le", "surrogatepass"))

    def close(self) -> None:
        if self.finish_reason is None:
            raise ChatError("The chat server broke off its reply. Its log should say why.")

    def echoed_in(self, steps: Sequence[Message]) -> list[Message]:
        """A message of calls and their results, with the server's own ids and signatures.

        They go back by place, as Gemini looks for its signature on the first call.
        """
        asking, *results = steps
        calls = [dict(call) for call in asking["tool_calls"]]
        ids = [call.id for call in self._calls]
        for place, sent in enumerate(self._calls[: len(calls)]):
            calls[place] |= sent.echoed
            if sent.id and ids.count(sent.id) == 1:
                calls[place]["id"] = sent.id
                results[place] = results[place] | {"tool_call_id": sent.id}
        return [cast(Message, {**asking, **self._echoed, "tool_calls": calls}), *results]

    def _read(self, chunk: _Chunk) -> str:
        for part in filter(None, (chunk, chunk.x_groq)):
            if part.error:
                said = part.error.get("message") if isinstance(part.error, dict) else None
                cause = _whole(str(said or part.error))
                raise Refusal(500, cause, f"The chat server failed: {cause:.300}")
            if usage := part.usage:
                self.tokens = self.tokens.model_copy(update={k: v for k, v in usage if v})
        self.chunks += 1
        if (details := self.tokens.completion_tokens_details) and details.reasoning_tokens:
            self.has_reasoned = True
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        return self._read_delta(choice.delta) if choice.delta else ""

    def _read_delta(self, delta: _Delta) -> str:
        self._accumulate(delta, self._echoed)
        self.has_reasoned |= any(name in self._echoed for name in _REASONING)
        for piece in delta.tool_calls or ():
            self._read_call(piece)
        if not isinstance(delta.content, list):
            return self._counted(delta.content or "")
        texts = [part.text or "" for part in delta.content if part.type in ("text", "output_text")]
        self.has_reasoned |= any(part.type in ("thinking", "reasoning") for part in delta.content)
        return self._counted("".join(texts))

    def _read_call(self, piece: _CallPiece) -> None:
        function = piece.function or _Function()
        call = self._continued_by(piece, function.name)
        if call is None:
            self._calls.append(call := _Call(piece.index, piece.id, function.name or ""))
            self._counted(repr(call))
        call.name = function.name or call.name
        arguments = "" if function.arguments is None else function.arguments
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.arguments += self._counted(text)
        self._accumulate(piece, call.echoed)

    def _continued_by(self, piece: _CallPiece, name: str | None) -> _Call | None:
        """Some servers give no index, and some give 0 to all. A name then begins the next call."""
        calls = [call for call in reversed(self._calls) if piece.index in (None, call.index)]
        if piece.id and (same := next((it for it in calls if it.id == piece.id), None)):
            return same
        if not calls or (name and calls[0].name and (piece.id or piece.index is None)):
            return None
        return calls[0]

    def _accumulate(self, part: _Open, kept: dict[str, Any]) -> None:
        """Collects the fields to send back, joining text and lists that arrive in pieces."""
        for name, value in (part.model_extra or {}).items():
            if name in _ECHOED and value:
                self._counted(value if isinstance(value, str) else " ")
                is_piece = isinstance(value, str | list) and type(kept.get(name)) is type(value)
                kept[name] = kept[name] + value if is_piece else value

    def _counted(self, text: str) -> str:
        self._length += len(text)
        if self._length > MAX_REPLY_LENGTH:
            raise ChatError(
                f"The chat server's reply ran past {MAX_REPLY_LENGTH:,} characters. "
                "Lower reply_tokens, or check that the server keeps to it."
            )
        return text


def _whole(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
