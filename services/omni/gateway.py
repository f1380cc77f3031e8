"""The WebSocket connection to the gateway. Every failure is raised as a `GatewayError`."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from services.omni.protocol import GatewayError, GatewayMessage, read, session_close
from services.omni.tls import WRONG_NAME, pinning, trusting
from services.runtime.hosts import is_loopback
from services.runtime.http_errors import cannot_be_reached
from services.runtime.service import Unavailable

USUAL_PATH = "/v1/realtime"
MAX_GATEWAY_MESSAGE_BYTES = 32 * 2**20
CLOSING_S = 1.0  # for each of the two closing handshakes, well within a service's time to stop


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Refuse redirects, so that audio goes only to the address that the user set."""
        return exc


class GatewayConnection:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._has_sent = False

    async def send(self, text: str) -> None:
        self._has_sent = True
        with suppress(ConnectionClosed):  # `receive` reports why the gateway closed
            await self._socket.send(text)

    async def receive(self, within_s: float | None) -> GatewayMessage:
        try:
            async with asyncio.timeout(within_s):
                message = read(await self._socket.recv())
        except TimeoutError:
            raise GatewayError(f"it has been silent for {within_s:.0f} s") from None
        except ConnectionClosed as closed:
            code = f" with code {closed.rcvd.code}" if closed.rcvd else ""
            raise GatewayError(f"the connection was closed{code}") from None
        if failure := message.failure:
            raise failure
        return message

    async def close(self) -> None:
        """Without `session.close`, the worker can keep the next session waiting."""
        with suppress(GatewayError, TimeoutError):
            async with asyncio.timeout(CLOSING_S):
                if self._has_sent:
                    await self.send(session_close())
                    while True:
                        await self.receive(None)
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSING_S):
                await self._socket.close()
        self._socket.transport.abort()  # a stalled network would keep the socket open


class Gateway:
    def __init__(self, url: str, mode: str, ca_file: Path | None) -> None:
        parts = urlsplit(url)
        self.host = parts.hostname
        self._is_local = is_loopback(url)
        if parts.scheme != "wss" and not self._is_local:
            raise Unavailable(
                f"omni_url would send your voice to {self.host} unencrypted. Use wss://, with "
                "omni_ca_file if its certificate is your own."
            )
        query = urlencode(dict(parse_qsl(parts.query)) | {"mode": mode})
        path = USUAL_PATH if parts.path in ("", "/") else parts.path
        self._url = parts._replace(path=path, query=query, fragment="").geturl()
        self._tls = trusting(ca_file) if parts.scheme == "wss" else None
        self._pinned_tls = pinning(ca_file) if self._tls and ca_file else None

    @asynccontextmanager
    async def call(self) -> AsyncIterator[GatewayConnection]:
        connection = GatewayConnection(await self._connect())
        try:
            yield connection
        finally:
            await connection.close()

    async def _connect(self) -> ClientConnection:
        try:
            try:
                return await self._open_socket(self._tls)
            except ssl.SSLCertVerificationError as error:
                if self._pinned_tls and error.verify_code in WRONG_NAME:
                    with suppress(ssl.SSLCertVerificationError):
                        return await self._open_socket(self._pinned_tls)
                raise
        except ssl.SSLCertVerificationError as error:
            raise GatewayError(
                f"its certificate is not trusted ({error.verify_message}). If it is your own, "
                "set omni_ca_file to the certificate that signed it"
            ) from None
        except InvalidStatus as error:
            status = error.response.status_code
            raise GatewayError(f"it answered with HTTP {status}. Check omni_url") from None
        # ImportError comes from a SOCKS proxy.
        except (OSError, WebSocketException, ImportError) as error:
            raise GatewayError(f"it {cannot_be_reached(error)}. Check omni_url") from None

    async def _open_socket(self, tls: ssl.SSLContext | None) -> ClientConnection:
        proxy: Literal[True] | None = None if self._is_local else True
        return await _Connect(self._url, ssl=tls, proxy=proxy, max_size=MAX_GATEWAY_MESSAGE_BYTES)
