"""The chat model for jobs. It gets no tools, so no text that it reads can cause an action."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import httpx

from services.chat.client import Chat, Server
from services.chat.endpoint import BACKGROUND_SLOT
from services.chat.errors import ChatError
from services.chat.messages import Message
from services.runtime.http_errors import RetryPolicy
from services.runtime.service import Publish
from services.runtime.settings import Settings

log = logging.getLogger(__name__)

# The chat client already retries a busy server. This waits for one that is restarting.
RECONNECTS = RetryPolicy(
    waits_s=(0.5, 2.0),
    retries_error=lambda error: (
        isinstance(error, ChatError) and isinstance(error.__cause__, httpx.TransportError)
    ),
)


def job_server(settings: Settings) -> Server:
    """The conversation's key and extra fields go only to the conversation's URL."""
    model, key = settings.background_model, settings.background_api_key
    if settings.background_url and settings.background_url != settings.llm_url:
        return Server(settings.background_url, model, key, timeout_s=settings.llm_timeout_s)
    shared = Server.of(settings, slot=BACKGROUND_SLOT)
    if not shared.socket:
        return replace(shared, model=model or shared.model, key=key or shared.key)
    if model:
        log.warning("the embedded server has one model: background_model needs background_url")
    return shared


class PausableModel:
    def __init__(self, server: Server, publish: Publish) -> None:
        self._chat = Chat(server, publish)
        self._request: asyncio.Task[str] | None = None
        self._may_ask = asyncio.Event()
        self._may_ask.set()

    def pause(self) -> None:
        """Cancels the running request. The server caches the prompt, so a retry is cheap."""
        if self._request and self._may_ask.is_set():
            self._request.cancel()
        self._may_ask.clear()

    def resume(self) -> None:
        self._may_ask.set()

    async def ask(
        self, messages: Sequence[Message], max_tokens: int, schema: Mapping[str, Any] | None = None
    ) -> str:
        return await RECONNECTS.run(lambda: self._ask_between_pauses(messages, max_tokens, schema))

    async def _ask_between_pauses(
        self, messages: Sequence[Message], max_tokens: int, schema: Mapping[str, Any] | None
    ) -> str:
        while True:
            await self._may_ask.wait()
            if not self._may_ask.is_set():  # paused again before this task woke
                continue
            request = self._request = asyncio.create_task(self._ask(messages, max_tokens, schema))
            try:
                await asyncio.wait([request])
            finally:
                request.cancel()
            if not request.cancelled():
                return request.result()

    async def _ask(
        self, messages: Sequence[Message], max_tokens: int, schema: Mapping[str, Any] | None
    ) -> str:
        fields: dict[str, Any] = {"temperature": 0}
        if schema:
            form = {"name": "table", "schema": schema, "strict": True}
            fields["response_format"] = {"type": "json_schema", "json_schema": form}
        pieces: list[str] = []
        await self._chat.complete(messages, max_tokens, pieces.append, **fields)
        return "".join(pieces).strip()
