"""uvicorn as a guest: the socket, the event loop and the signals stay ours."""

import asyncio
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from services.runtime.service import Unavailable
from services.storage.page_key import LOOPBACK

MOST_MESSAGE_BYTES = 64 * 2**10  # the longest typed turn, with every character escaped


def listen(port: int, last_port: int) -> socket.socket:
    """Port 0 picks one: the last, if it is free, as that is where an open page will look."""
    with suppress(OSError):
        if port == 0:
            return socket.create_server((LOOPBACK, last_port))
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise Unavailable(
            f"The page cannot have port {port}: {str(error.strerror).partition(' (')[0]}. "
            "Stop the program that has it, or start Deskmate with `--port 0` to pick a free one."
        ) from error


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, to see whether it should stop."""
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()


async def serve(app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None = None) -> None:
    """Until cancelled."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="warning",  # whatever ours is: at debug it logs messages, and one is the token
        ssl_context_factory=(lambda *_: tls) if tls else None,
        proxy_headers=False,
        ws_max_size=MOST_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    await _Server(config).serve([listener])
    raise asyncio.CancelledError  # held back above, so that open pages were told first
