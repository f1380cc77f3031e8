"""A chat server that says what it is told to: answers that no real model gives on demand."""

import asyncio
import json
import re
from collections import deque
from dataclasses import dataclass, field


@dataclass
class Asked:
    head: str
    body: dict
    closed: asyncio.Event = field(default_factory=asyncio.Event)


class ChatServer:
    """Each reply is text, a status with its message, or None to stay silent until hung up on."""

    def __init__(self, *replies):
        self.replies = deque(replies)
        self.asked = asyncio.Queue()

    async def serve(self, reader, writer):
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            size = int(re.search(r"(?i)content-length: (\d+)", head)[1])
            asked = Asked(head, json.loads(await reader.readexactly(size)))
            reply = self.replies.popleft()
            self.asked.put_nowait(asked)
            if reply is None:
                await reader.read()
                asked.closed.set()
            else:
                writer.write(_response(reply))
        finally:
            writer.close()


def _response(reply):
    if isinstance(reply, str):
        chunk = {"choices": [{"delta": {"content": reply}, "finish_reason": "stop"}]}
        status, body = 200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    else:
        status, body = reply[0], json.dumps({"error": {"message": reply[1]}})
    return f"HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}".encode()
