"""The WebSocket connection to one open page.

The page is sent the panels that differ from those it has, and nothing more until it answers
`shown`. So a slow page skips states, and at most one message is ever queued for a stuck page.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from schemas.base import Value
from schemas.call import CallEnded, CallOffered
from schemas.facts import ForgetRequested
from schemas.hearing import UserTyped
from schemas.jobs import CancelRequested
from schemas.listening import ListeningRequested
from schemas.preview import PreviewRequested
from services.web.settings.editor import SettingsOpened
from services.web.settings.proposal import SettingsSubmitted

log = logging.getLogger(__name__)

LOCKED_OUT = 4401  # the closing code that tells a page to stop trying
TOKEN_TIMEOUT_S = 10.0
DEBOUNCE_S = 0.03  # events come in bursts, and the states within a burst would flicker


class Shown(Value):
    type: Literal["shown"]


class NoticeDismissed(Value):
    type: Literal["notice_dismissed"]
    text: str


# All that a page may ask for. It cannot put any other event on the bus.
BusRequest = (
    UserTyped | CancelRequested | PreviewRequested | ForgetRequested | ListeningRequested
    | CallOffered | CallEnded
)  # fmt: skip
PageRequest = BusRequest | NoticeDismissed | SettingsOpened | SettingsSubmitted
_MESSAGE: TypeAdapter[PageRequest | Shown] = TypeAdapter(
    Annotated[PageRequest | Shown, Field(discriminator="type")]
)


def read_message(frame: bytes) -> PageRequest | Shown:
    return _MESSAGE.validate_json(frame)


class PageConnection:
    def __init__(self, socket: WebSocket, panels: Callable[[], Mapping[str, object]]) -> None:
        self.wants_frame = False
        self.holds_talk_key = False
        self._socket = socket
        self._panels = panels
        self._once: dict[str, object] = {}
        self._stale = asyncio.Event()
        self._shown = asyncio.Event()

    async def authenticate(self, token: str) -> bool:
        """Checks the token in the first message. A cookie would leak to this host's other ports."""
        await self._socket.accept()
        with suppress(TimeoutError, WebSocketDisconnect):
            async with asyncio.timeout(TOKEN_TIMEOUT_S):
                if secrets.compare_digest(await self._receive(), token.encode()):
                    return True
            await self._socket.close(LOCKED_OUT)
        return False

    def refresh(self, **once: object) -> None:
        """Schedules an update. The panels in `once` are sent one time, to this page only."""
        self._once |= once
        self._stale.set()

    async def run(self, on_request: Callable[[PageRequest], None]) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._send_updates())
                await self._receive_requests(on_request)
        except* WebSocketDisconnect:
            log.debug("a page closed")

    async def _send_updates(self) -> None:
        sent: Mapping[str, object] = {}
        while True:
            self._stale.clear()
            panels = self._panels()
            changed = {
                name: it for name, it in panels.items() if name not in sent or sent[name] != it
            }
            changed, sent, self._once = changed | self._once, panels, {}
            if changed:
                self._shown.clear()
                await self._socket.send_text(to_json(changed, inf_nan_mode="null").decode())
                await self._shown.wait()
            await self._stale.wait()
            await asyncio.sleep(DEBOUNCE_S)

    async def _receive_requests(self, on_request: Callable[[PageRequest], None]) -> None:
        while True:
            try:
                message = read_message(await self._receive())
            except ValidationError as error:
                reason = f"That was not sent on. {error.errors()[0]['msg']:.200}."
                log.warning("refused a message from a page: %r", reason)
                self.refresh(refusal=reason)
                continue
            if isinstance(message, Shown):
                self._shown.set()
            else:
                on_request(message)

    async def _receive(self) -> bytes:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return str(message.get("text") or "").encode()
