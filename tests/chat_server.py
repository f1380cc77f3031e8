"""A chat server on loopback with one slot, which speaks each real server's documented dialect."""

import asyncio
import json
from contextlib import asynccontextmanager


def data(**chunk):
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n"


def delta(finish=None, **fields):
    return data(choices=[{"index": 0, "delta": fields, "finish_reason": finish}])


DONE = "data: [DONE]\n\n"
HANG = object()


def saying(*pieces):
    return [*(delta(content=piece) for piece in pieces), delta("stop"), DONE]


class ChatServer:
    """`answer(request)` gives the events to stream, or a status and a body to refuse with."""

    def __init__(self):
        self.answer = lambda _: saying("Hello.")
        self.models = ["only"]
        self.requests, self.headers = [], []
        self.hanging, self.hung_up = asyncio.Queue(), asyncio.Queue()
        self._slot = asyncio.Lock()

    @asynccontextmanager
    async def running(self):
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        try:
            yield self
        finally:
            server.close()

    async def _serve(self, reader, writer):
        try:
            start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (h.split(": ", 1) for h in lines)}
            if start.startswith("GET"):
                answer = (200, {"data": [{"id": name} for name in self.models]})
            else:
                request = json.loads(await reader.readexactly(int(headers["content-length"])))
                self.requests.append(request)
                self.headers.append(headers)
                answer = self.answer(request)
            async with self._slot:
                await self._send(answer, reader, writer)
        except (ConnectionError, asyncio.IncompleteReadError):
            pass
        finally:
            writer.close()

    async def _send(self, answer, reader, writer):
        status, events = answer if isinstance(answer, tuple) else (200, answer)
        writer.write(f"HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n".encode())
        for event in events if isinstance(events, list) else [json.dumps(events)]:
            if event is HANG:
                self.hanging.put_nowait(True)
                await reader.read()
                self.hung_up.put_nowait(True)
                return
            writer.write(event.encode())
            await writer.drain()
