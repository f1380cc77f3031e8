"""Serves the chat model on a private Unix socket. Any web page could call a TCP port."""

import asyncio
from contextlib import suppress
from pathlib import Path

import httpx

from models.store import REFETCH_HINT, Store
from services.chat.endpoint import (
    BACKGROUND_SLOT,
    CONVERSATION_SLOT,
    EMBEDDED_CONTEXT_TOKENS,
    embedded_socket,
    system_suffix,
)
from services.llm.server import READY, Options, spawn
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings
from services.speech.engines import system_prompt

# The server answers health checks even while busy, unless memory is being swapped.
CHECK_S, FROZEN_S = 2.0, 15.0
_NO_REUSE = httpx.Limits(max_keepalive_connections=0)


class Llm(Service):
    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        model = Store(settings.models).get(settings.embedded_model)
        self._socket = embedded_socket(settings)
        self._socket.unlink(missing_ok=True)  # left by a server that was killed
        options = Options(
            model=str(model),
            socket=str(self._socket),
            slots=len((CONVERSATION_SLOT, BACKGROUND_SLOT)),
            slot_tokens=EMBEDDED_CONTEXT_TOKENS,
            threads=settings.thread_count,
            verbose=settings.log_level == "debug",
        )
        self._server = spawn(options)
        try:
            self._await_loading(model)
            self._warm_up(model)
        except Unavailable:
            self.close()
            raise

    async def run(self) -> None:
        transport = httpx.AsyncHTTPTransport(uds=str(self._socket), limits=_NO_REUSE)
        async with httpx.AsyncClient(transport=transport, timeout=FROZEN_S) as client:
            with suppress(httpx.HTTPError):
                while True:
                    await client.get("http://llm/health")
                    await asyncio.sleep(CHECK_S)
        raise Unavailable("llama.cpp stopped, perhaps for want of memory. Try a smaller model.")

    def close(self) -> None:
        with self._server:
            self._server.kill()
        self._socket.unlink(missing_ok=True)

    def _await_loading(self, model: Path) -> None:
        assert self._server.stdout
        outcome = self._server.stdout.readline().strip()
        if outcome != READY:
            raise Unavailable(
                outcome
                or f"llama.cpp cannot load {model}: it is damaged, not a GGUF file, or too big for "
                f"the memory. Download it again, or set DESKMATE_LLM_MODEL to another. "
                f"{REFETCH_HINT}"
            )

    def _warm_up(self, model: Path) -> None:
        """Proves that it answers, and leaves the persona cached for the first turn."""
        persona = system_prompt(self.settings) + system_suffix(self.settings)
        messages = [{"role": "system", "content": persona}, {"role": "user", "content": "Hello"}]
        try:
            transport = httpx.HTTPTransport(uds=str(self._socket))
            with httpx.Client(transport=transport, timeout=None) as client:
                client.post(
                    "http://llm/v1/chat/completions",
                    json={"messages": messages, "max_tokens": 1, "id_slot": CONVERSATION_SLOT},
                ).raise_for_status()
        except httpx.HTTPError as error:
            raise Unavailable(
                f"{model} loaded but cannot chat. Set DESKMATE_LLM_MODEL to an instruction-tuned "
                "model, and keep the persona short. `deskmate logs` has llama.cpp's reason."
            ) from error
