"""A client for any OpenAI-compatible chat server. Cancelling a request closes its connection."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic import SecretStr

from schemas.usage import Usage, UsageReported
from services.chat.dialect import REASONING_TOKENS, Dialect, Request, Trial
from services.chat.endpoint import embedded_socket, shifts_cache
from services.chat.errors import ChatError, ContextFull, Refusal
from services.chat.messages import Message, estimate_tokens
from services.chat.reasoning import Answer, Opening
from services.chat.stream import ChatStream, events
from services.runtime.hosts import bearer, is_loopback
from services.runtime.http_errors import (
    TRANSIENT_STATUSES,
    RetryPolicy,
    cannot_be_reached,
    fix_for_status,
    redact,
)
from services.runtime.service import Publish
from services.runtime.settings import Settings

GREETING = (Message(role="user", content="Hello."),)
GREETING_TOKENS = 100
RETRIES = RetryPolicy(
    waits_s=(0.3,),
    statuses=TRANSIENT_STATUSES - {500},  # a 500 may mean that the request needs another form
    longest_wait_s=2.0,  # rather than wait longer, the user would hear that the server is busy
)
_fix_for = partial(fix_for_status, key="the API key", model="the model's name", url="the URL")
_TOO_LONG = re.compile(r"context[ _](size|length|window)|too many tokens", re.IGNORECASE)
_CUT_OFF = ("length", "content_filter")
_CAP_REACHED = "output limit was reached"  # OpenAI's 400, where others send an empty reply

OnText = Callable[[str], None]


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
        model = Path(settings.embedded_model).name
        # Progress reports make llama.cpp notice a closed connection while it reads the prompt.
        # Cache reuse lets it shift its cache when the history is trimmed, instead of spending
        # seconds on reading the history again.
        reuse = 16 if shifts_cache(settings) else 0
        extra = {"id_slot": slot, "return_progress": True, "n_cache_reuse": reuse, **extra}
        return cls("http://embedded/v1", model, None, embedded_socket(settings), extra, timeout_s)


@dataclass
class _Reply:
    answer: Answer
    stream: ChatStream = field(default_factory=ChatStream)

    @property
    def ran_out(self) -> bool:
        """Whether the reply reached the token limit without any words or tool calls."""
        has_something = self.answer.has_words or self.stream.tool_calls
        return self.stream.finish_reason == "length" and not has_something


class Chat:
    def __init__(self, server: Server, publish: Publish) -> None:
        self.server = server
        self._publish = publish
        self._model = server.model
        self._dialect = Dialect(server.extra)
        # llama.cpp reads the chat template, so it separates the reasoning from the answer itself.
        self._opening: Opening = "answer" if server.socket else "unknown"
        self._http = httpx.AsyncClient(
            base_url=server.url,
            headers={"Content-Type": "application/json", **bearer(server.key)},
            transport=direct_transport(server),
            limits=httpx.Limits(keepalive_expiry=120),  # spares most turns a TLS handshake
            timeout=httpx.Timeout(None, connect=5),
        )

    @property
    def takes_tools(self) -> bool:
        """Whether the server accepts tools. This is assumed until it refuses them."""
        return self._dialect.takes_tools

    @property
    def reasons(self) -> bool:
        """Whether the model is known to reason even though it is asked not to."""
        return self._dialect.reasoning_tokens(self._dialect.choice) > 0

    async def warm_up(self, messages: Sequence[Message] = GREETING, **fields: Any) -> None:
        """Makes the server load the model and cache the prompt.

        It is asked for a whole reply, which shows whether and how its model reasons.
        """
        for max_tokens in (GREETING_TOKENS, REASONING_TOKENS):
            reply = await self._ask(Request(messages, max_tokens, fields))
            self._dialect.reasons |= reply.ran_out and not reply.answer.held
            if not reply.answer.held or self._opening != "unknown":
                return
        # No model reasons this long about a greeting, so the text was an answer.
        self._opening = "answer"

    async def complete(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        on_text: OnText = lambda _: None,
        **fields: Any,
    ) -> ChatStream:
        """Streams one reply into `on_text`, without its reasoning."""
        had_reasoning_budget = self.reasons
        reply = await self._ask(Request(messages, max_tokens, fields), on_text)
        if reply.answer.held and await self._begins_with_answers():
            on_text(reply.answer.held)
            return reply.stream
        if reply.ran_out and not had_reasoning_budget:
            # Ollama also sends nothing for half a call, so this is no proof of reasoning.
            extra_tokens = 0 if self.reasons else REASONING_TOKENS
            reply = await self._ask(Request(messages, max_tokens + extra_tokens, fields), on_text)
        if reply.ran_out:
            raise ChatError(
                "The model used up its tokens before it began to answer. "
                "Raise reply_tokens, or choose a model that does not reason."
            )
        return reply.stream

    async def _begins_with_answers(self) -> bool:
        if self._opening == "unknown":
            await self.warm_up()
        return self._opening == "answer"

    async def _ask(self, request: Request, on_text: OnText = lambda _: None) -> _Reply:
        try:
            async with asyncio.timeout(self.server.timeout_s) as deadline:
                reply = await self._try_forms(request, on_text, deadline)
        except TimeoutError:
            raise ChatError(
                f"The chat server was silent for {self.server.timeout_s:g} s. "
                "Try a smaller model, or raise llm_timeout_s."
            ) from None
        except httpx.HTTPError as error:
            where = "The embedded model" if self.server.socket else httpx.URL(self.server.url).host
            raise ChatError(
                f"{where} {cannot_be_reached(error)}. Check that the chat server is running."
            ) from error
        if text := reply.answer.finish(is_whole=reply.stream.finish_reason not in _CUT_OFF):
            on_text(text)
        self._opening = reply.answer.opening(self._opening)
        self._dialect.reasons |= reply.stream.has_reasoned or reply.answer.has_tag
        return reply

    async def _try_forms(
        self, request: Request, on_text: OnText, deadline: asyncio.Timeout
    ) -> _Reply:
        self._model = self._model or await self._only_model()
        trial = Trial(self._dialect, request)
        while True:
            reply = _Reply(Answer(self._opening))
            try:
                response = await self._post(trial.body())
                try:
                    async with aclosing(response):
                        if await self._read(response, trial, reply, on_text, deadline):
                            return reply
                finally:
                    self._report_usage(request.messages, reply.stream)
            except Refusal as refusal:
                if reply.stream.chunks:
                    raise
                if refusal.status != 429 and _TOO_LONG.search(refusal.cause):
                    fix = "The prompt is too long for the model. Lower history_tokens."
                    raise ContextFull(fix) from None
                if _CAP_REACHED in refusal.cause:
                    reply.stream.finish_reason = "length"
                    return reply
                trial.refuse(refusal)

    async def _read(
        self,
        response: httpx.Response,
        trial: Trial,
        reply: _Reply,
        on_text: OnText,
        deadline: asyncio.Timeout,
    ) -> bool:
        """Streams the response into `reply`. Returns False if the request must be sent again.

        The first event of the stream shows that the server accepted this form of the request.
        """
        is_first = True
        async for data in events(response.aiter_bytes()):
            deadline.reschedule(asyncio.get_running_loop().time() + self.server.timeout_s)
            text = reply.stream.feed(data)
            if is_first and not trial.accept():
                return False
            is_first = False
            if text := reply.answer.feed(text):
                on_text(text)
        reply.stream.close()
        return True

    async def _post(self, fields: Mapping[str, Any]) -> httpx.Response:
        # JSON is escaped to ASCII, so that half of a surrogate pair from the server can be sent
        # back.
        body = json.dumps({"model": self._model, "stream": True, **fields})
        request = self._http.build_request("POST", "chat/completions", content=body)
        response = await RETRIES.run(lambda: self._http.send(request, stream=True))
        if not response.is_success:
            await response.aread()
            raise self._refusal(response)
        return response

    async def _only_model(self) -> str:
        response = await self._http.get("models")
        if not response.is_success:
            raise self._refusal(response)
        if (names := model_names(response)) is None:
            raise ChatError(f"{self.server.url} is not a chat server. {_fix_for(404)}")
        if len(names) != 1:
            choice = ", ".join(names[:8]) or "none"
            raise ChatError(f"Name a model with --llm-model. The chat server has: {choice}.")
        return names[0]

    def _refusal(self, response: httpx.Response) -> Refusal:
        status, cause = response.status_code, redact(response.text, self.server.key)
        message = f"The chat server answered {status}: {cause:.200} {_fix_for(status)}"
        return Refusal(status, cause, message)

    def _report_usage(self, messages: Sequence[Message], stream: ChatStream) -> None:
        usage = Usage(
            name=self._model or "",
            prompt_tokens=stream.tokens.prompt_tokens or estimate_tokens(messages),
            completion_tokens=stream.tokens.completion_tokens or stream.chunks,
        )
        self._publish(UsageReported(usage=usage))


def model_names(response: httpx.Response) -> list[str] | None:
    """None if the answer to `/models` is not a list of models."""
    try:
        return [str(model["id"]) for model in response.json()["data"] or ()]
    except (ValueError, LookupError, TypeError):
        return None


def direct_transport(server: Server) -> httpx.AsyncHTTPTransport | None:
    """A local server gets no proxy, and no connection reuse, which llama.cpp mishandles."""
    if not server.socket and not is_loopback(server.url):
        return None
    socket = str(server.socket) if server.socket else None
    return httpx.AsyncHTTPTransport(uds=socket, limits=httpx.Limits(max_keepalive_connections=0))
