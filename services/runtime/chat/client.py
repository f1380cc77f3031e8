"""A client for any OpenAI-compatible chat server. Cancelling a request closes its connection."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict

import httpx
from pydantic import SecretStr

from schemas.usage import Usage, UsageReported
from services.runtime.chat.endpoint import EMBEDDED_MODEL, embedded_socket
from services.runtime.chat.stream import ChatError, ChatStream, TokenCount
from services.runtime.hosts import bearer, is_loopback
from services.runtime.service import Publish
from services.runtime.settings import Settings

log = logging.getLogger(__name__)

BYTES_PER_TOKEN = 3.6  # English runs at about 4.3, so budgets err on the safe side
TOKENS_PER_MESSAGE = 5
LONGEST_RETRY_WAIT_S = 2.0  # a listener would rather hear that the server is busy
_CURES = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and the URL, which usually ends in /v1.",
    429: "Wait a moment, or check the account's quota.",
}
_TOO_LONG = re.compile(r"context[ _](size|length|window)|too many tokens", re.IGNORECASE)


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[Sequence[Mapping[str, Any]]]
    tool_call_id: NotRequired[str]


class ContextFull(ChatError):
    """The prompt is longer than the server takes."""


def estimate_tokens(messages: Sequence[Message]) -> int:
    size = sum(len(f"{it['content']}{it.get('tool_calls', '')}".encode()) for it in messages)
    return round(size / BYTES_PER_TOKEN) + TOKENS_PER_MESSAGE * len(messages)


@dataclass(frozen=True)
class Server:
    url: str
    model: str | None
    key: SecretStr | None = None
    socket: Path | None = None  # set for the embedded server
    extra: Mapping[str, Any] = field(default_factory=dict)  # added to every request
    timeout_s: float = 60  # for each chunk

    @classmethod
    def of(cls, settings: Settings, slot: int) -> Self:
        """The conversation's server. On the embedded one, each `slot` keeps its own cache."""
        extra, timeout_s = settings.llm_extra, settings.llm_timeout_s
        if settings.llm_url:
            key = settings.llm_api_key
            return cls(settings.llm_url, settings.llm_model, key, None, extra, timeout_s)
        model = Path(settings.llm_model or EMBEDDED_MODEL).name
        # Progress reports make it notice a closed connection while it reads the prompt. Reuse
        # shifts the cache over a trimmed history, where reading that again would take seconds.
        extra = {"id_slot": slot, "return_progress": True, "n_cache_reuse": 16, **extra}
        return cls("http://embedded/v1", model, None, embedded_socket(settings), extra, timeout_s)


class Chat:
    def __init__(self, server: Server, publish: Publish) -> None:
        self.server = server
        self._publish = publish
        self._model = server.model
        self._refused: set[str] = set()
        self._http = httpx.AsyncClient(
            base_url=server.url,
            headers=bearer(server.key),
            transport=_direct_transport(server),
            limits=httpx.Limits(keepalive_expiry=120),  # spares most turns a TLS handshake
            timeout=httpx.Timeout(None, connect=5),
        )

    @property
    def takes_tools(self) -> bool:
        """As far as is known."""
        return "tools" not in self._refused

    async def complete(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        on_text: Callable[[str], None] = lambda _: None,
        **fields: Any,
    ) -> ChatStream:
        """Stream one reply into `on_text`. Of `fields`, only `tools` is dropped if refused."""
        stream = ChatStream()
        try:
            async with asyncio.timeout(self.server.timeout_s) as deadline:
                response = await self._open(messages, max_tokens, fields)
                try:
                    await self._read(response, stream, on_text, deadline)
                finally:
                    self._report_usage(messages, stream)
                    await response.aclose()
        except TimeoutError:
            raise ChatError(
                f"The chat server was silent for {self.server.timeout_s:g} s. "
                "Try a smaller model, or raise llm_timeout_s."
            ) from None
        except httpx.HTTPError as error:
            where = "The embedded model" if self.server.socket else httpx.URL(self.server.url).host
            raise ChatError(
                f"{where} does not answer ({error or type(error).__name__}). "
                "Check that the chat server is running."
            ) from error
        return stream

    async def _read(
        self,
        response: httpx.Response,
        stream: ChatStream,
        on_text: Callable[[str], None],
        deadline: asyncio.Timeout,
    ) -> None:
        async for data in response.aiter_bytes():
            chunks = stream.chunks
            if text := stream.feed(data):
                on_text(text)
            if stream.chunks > chunks:  # keep-alive comments are no progress
                deadline.reschedule(asyncio.get_running_loop().time() + self.server.timeout_s)
        if text := stream.close():
            on_text(text)

    async def _open(
        self, messages: Sequence[Message], max_tokens: int, fields: Mapping[str, Any]
    ) -> httpx.Response:
        self._model = self._model or await self._only_model()
        may_wait = True
        while True:
            optional = self._optional_fields(max_tokens, fields)
            body = {"model": self._model, "messages": messages, "stream": True}
            body |= {name: value for name, value in fields.items() if name != "tools"}
            body |= {**optional, **self.server.extra}
            request = self._http.build_request("POST", "chat/completions", json=body)
            response = await self._http.send(request, stream=True)
            if response.is_success:
                return response
            cause = (await response.aread()).decode(errors="replace")
            if response.status_code != 429 and _TOO_LONG.search(cause):
                raise ContextFull("The prompt is too long for the model. Lower history_tokens.")
            if named := _fields_named(response, cause, optional):
                log.info("the chat server refuses %s: %.200s", ", ".join(named), cause)
                self._refused.update(named)
            elif may_wait and (wait_s := _retry_wait(response)) is not None:
                may_wait = False
                await asyncio.sleep(wait_s)
            else:
                raise self._refusal(response, cause)

    def _optional_fields(self, max_tokens: int, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Each is needed by some server and refused by another. A refusal is remembered."""
        optional = {
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": max_tokens,
            "stream_options": {"include_usage": True},
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False},
            "tools": fields.get("tools"),
        }
        return {
            name: value
            for name, value in optional.items()
            if value is not None and name not in self._refused
        }

    async def _only_model(self) -> str:
        response = await self._http.get("models")
        if not response.is_success:
            raise self._refusal(response, response.text)
        try:
            names = [str(model["id"]) for model in response.json()["data"] or ()]
        except (ValueError, LookupError, TypeError):
            raise ChatError(f"{self.server.url} is not a chat server. {_CURES[404]}") from None
        if len(names) != 1:
            choice = ", ".join(names[:8]) or "none"
            raise ChatError(f"Name a model with --llm-model. The chat server has: {choice}.")
        return names[0]

    def _refusal(self, response: httpx.Response, cause: str) -> ChatError:
        if key := self.server.key:
            cause = cause.replace(key.get_secret_value(), "***")
        cure = _CURES.get(response.status_code, "The server's log should say why.")
        cause = " ".join(cause.split())
        return ChatError(f"The chat server answered {response.status_code}: {cause:.200} {cure}")

    def _report_usage(self, messages: Sequence[Message], stream: ChatStream) -> None:
        tokens = stream.tokens or TokenCount(
            prompt_tokens=estimate_tokens(messages), completion_tokens=stream.chunks
        )
        self._publish(UsageReported(usage=Usage(name=self._model or "", **tokens.model_dump())))


def _direct_transport(server: Server) -> httpx.AsyncHTTPTransport | None:
    """For a server on this machine: no proxy, and no reuse, which llama.cpp fails at."""
    if not server.socket and not is_loopback(server.url):
        return None
    socket = str(server.socket) if server.socket else None
    return httpx.AsyncHTTPTransport(uds=socket, limits=httpx.Limits(max_keepalive_connections=0))


def _fields_named(response: httpx.Response, cause: str, optional: Mapping[str, Any]) -> list[str]:
    if response.status_code not in (400, 422, 500):
        return []
    also = {"tools": "tool", "reasoning_effort": "reasoning|think"}
    return [name for name in optional if re.search(also.get(name, name), cause, re.IGNORECASE)]


def _retry_wait(response: httpx.Response) -> float | None:
    after = response.headers.get("retry-after", "0.3")
    passing = response.status_code in (408, 429, 502, 503, 504)
    brief = re.fullmatch(r"\d+(\.\d+)?", after) and float(after) <= LONGEST_RETRY_WAIT_S
    return float(after) if passing and brief else None
