"""Serves the chat model on a private Unix socket. Any web page could call a TCP port."""

import httpx

from models.catalogue import find
from models.store import ModelError, Store
from services.llm.server import start_server
from services.runtime.chat_endpoint import CONVERSATION_SLOT, EMBEDDED_MODEL, embedded_socket
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings


class Llm(Service):
    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        name = settings.llm_model or EMBEDDED_MODEL
        try:
            model = Store(settings.models).get(name)
        except ModelError as error:
            raise Unavailable(str(error)) from error
        self._socket = embedded_socket(settings)
        self._socket.unlink(missing_ok=True)  # left by a server that was killed
        self._server = start_server(
            model,
            self._socket,
            # Some families of model lose quality with 8-bit keys, and some cannot load with them.
            compact_keys=find(name) is not None,
            verbose=settings.log_level == "debug",
        )
        try:
            self._warm_up()
        except httpx.HTTPError as error:
            self.close()
            raise Unavailable(
                f"{model} loaded but cannot chat. Set DESKMATE_LLM_MODEL to an instruction-tuned "
                "model, and keep the persona short. `deskmate logs` has llama.cpp's reason."
            ) from error

    def _warm_up(self) -> None:
        """Proves that it answers, and leaves the persona cached for the first turn."""
        messages = [
            {"role": "system", "content": self.settings.persona},
            {"role": "user", "content": "Hello"},
        ]
        transport = httpx.HTTPTransport(uds=str(self._socket), verify=False)  # no TLS to set up
        with httpx.Client(transport=transport, timeout=None) as client:
            client.post(
                "http://llm/v1/chat/completions",
                json={"messages": messages, "max_tokens": 1, "id_slot": CONVERSATION_SLOT},
            ).raise_for_status()

    def close(self) -> None:
        del self._server  # the binding stops only when it is collected
        self._socket.unlink(missing_ok=True)
