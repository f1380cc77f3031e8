"""Has the embedded server read the start of a prompt, so that little is left when it is asked."""

import json
from collections.abc import Sequence
from typing import Any

import httpx

from services.chat.client import Server, direct_transport
from services.chat.messages import Message
from services.chat.stream import events

_END = "\ue000"  # a private-use character, which marks where the user's words stop


class PromptCache:
    def __init__(self, server: Server) -> None:
        self.unread_tokens = 0  # of the prompt that is being read
        self._read = ""
        self._fields = server.extra
        self._http = httpx.AsyncClient(
            base_url="http://embedded", transport=direct_transport(server), timeout=server.timeout_s
        )

    def invalidate(self) -> None:
        """Call when anything else has used the slot, or the server has restarted."""
        self._read, self.unread_tokens = "", 0

    async def read(self, messages: Sequence[Message], tools: Sequence[Any] | None) -> None:
        """Reads as far as the end of the last message, which the user has not finished.

        The chat route would also read the tokens that close a message, only to discard them.
        """
        *history, last = messages
        request = {"messages": [*history, {**last, "content": last["content"] + _END}]}
        request |= {"tools": list(tools)} if tools else {}
        rendered = await self._http.post("apply-template", json={**self._fields, **request})
        prompt = rendered.raise_for_status().json()["prompt"].rpartition(_END)[0]
        if self._read.startswith(prompt):  # the server would read its last token again
            return
        self._read = ""
        body = {**self._fields, "prompt": prompt, "n_predict": 0, "stream": True}
        async with self._http.stream("POST", "completion", json=body) as response:
            async for data in events(response.raise_for_status().aiter_bytes()):
                if progress := json.loads(data).get("prompt_progress"):
                    self.unread_tokens = progress["total"] - progress["processed"]
        self._read, self.unread_tokens = prompt, 0
