"""Runs uvicorn inside the service, which keeps control of the socket, event loop and signals."""

import asyncio
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from services.runtime.service import Unavailable
from services.storage.page_key import LOOPBACK

MAX_MESSAGE_BYTES = 64 * 2**10  # the longest typed turn, with every character escaped


def listen(port: int, last_port: int) -> socket.socket:
    """Port 0 picks a free port, preferring `last_port` so that open pages can reconnect."""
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
        """Sleeps until cancelled. uvicorn's own loop wakes ten times a second to poll."""
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()


async def serve(app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None = None) -> None:
    """Serves until cancelled."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="warning",  # fixed, because at debug level uvicorn would log the token
        ssl_context_factory=(lambda *_: tls) if tls else None,
        proxy_headers=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    await _Server(config).serve([listener])
    raise asyncio.CancelledError  # `main_loop` suppressed it, so that pages were closed first
