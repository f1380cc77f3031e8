"""Reads a streamed chat completion, in the dialect of any OpenAI-compatible server. No I/O."""

import json
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

LONGEST_LINE = 2**20  # bytes
LONGEST_REPLY = 100_000  # characters, tool calls included: a server may ignore `max_tokens`


class ChatError(Exception):
    """The model gave no whole answer. The message has the cause and the cure."""


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""


class TokenCount(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, object] | None = None


class _CallPiece(BaseModel):
    index: int = 0
    function: _Function | None = None


class _Delta(BaseModel):
    """The reasoning fields are left out: they are never to be spoken."""

    content: str | None = None
    tool_calls: list[_CallPiece] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: TokenCount | None = None
    error: dict[str, object] | str | None = None
    x_groq: "_Chunk | None" = None


class ChatStream:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.tokens: TokenCount | None = None
        self.chunks = 0
        self._calls: dict[int, ToolCall] = {}
        self._partial_line = bytearray()
        self._length = 0

    @property
    def tool_calls(self) -> list[ToolCall]:
        return list(self._calls.values())

    def feed(self, data: bytes) -> str:
        """The text that these bytes complete."""
        # Lines are cut as bytes: as text, a U+2028 in the reply would end one.
        self._partial_line += data
        lines: list[bytearray] = []
        if b"\n" in data:
            *lines, self._partial_line = self._partial_line.split(b"\n")
        if len(self._partial_line) > LONGEST_LINE:
            raise ChatError("The chat server sent a line of over 1 MB. Check llm_url.")
        return "".join(self._read_line(line) for line in lines)

    def close(self) -> str:
        text = self.feed(b"\n")
        if self.finish_reason is None:
            raise ChatError("The chat server broke off its reply. Its log should say why.")
        return text

    def _read_line(self, line: bytearray) -> str:
        field, _, payload = line.decode(errors="replace").partition(":")
        payload = payload.strip()
        if field == "error":
            raise ChatError(f"The chat server failed: {payload[:300]}")
        if field != "data" or payload in ("", "[DONE]"):
            return ""
        try:
            return self._read_chunk(_Chunk.model_validate_json(payload))
        except ValidationError:
            raise ChatError(f"The chat server sent {payload[:80]!r}. Check llm_url.") from None

    def _read_chunk(self, chunk: _Chunk) -> str:
        self.chunks += 1
        for part in filter(None, (chunk, chunk.x_groq)):
            if part.error:
                cause = part.error.get("message") if isinstance(part.error, dict) else None
                raise ChatError(f"The chat server failed: {cause or part.error!s:.300}")
            self.tokens = part.usage or self.tokens
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        if not choice.delta:
            return ""
        for piece in choice.delta.tool_calls or ():
            if function := piece.function:
                call = self._calls.setdefault(piece.index, ToolCall())
                call.name = function.name or call.name
                arguments = "" if function.arguments is None else function.arguments
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                call.arguments += self._counted(text)
        return self._counted(choice.delta.content or "")

    def _counted(self, text: str) -> str:
        self._length += len(text)
        if self._length > LONGEST_REPLY:
            raise ChatError(
                f"The chat server's reply ran past {LONGEST_REPLY:,} characters. "
                "Lower reply_tokens, or check that the server keeps to it."
            )
        return text
