"""Refuses requests from other sites, which have a foreign Origin or (by DNS rebinding) Host."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from services.storage.page_key import LOOPBACK

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}  # which a browser leaves out

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class OriginGuard:
    def __init__(self, app: ASGIApp, port: int, secure_name: str | None = None) -> None:
        """Accepts the loopback host names, or, if `secure_name` is given, only that over TLS."""
        self._app = app
        self._scheme = "https" if secure_name else "http"
        names = (secure_name,) if secure_name else (LOOPBACK, "localhost")
        self._hosts = [
            f"{name}:{port}".removesuffix(_DEFAULT_PORTS[self._scheme]) for name in names
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app_for(scope)(scope, receive, send_with_headers)

    def _app_for(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        own_page = host in self._hosts and origin == f"{self._scheme}://{host}"
        if scope["type"] == "websocket":
            return self._app if own_page else WebSocketClose()
        if own_page or (host in self._hosts and origin is None):
            return self._app
        return PlainTextResponse(
            f"Deskmate answers only at {self._scheme}://{self._hosts[0]}/", 403
        )
