"""Keeps the line of one medium: answers each offer, and knows whether a page is there."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiortc import MediaStreamError, MediaStreamTrack, RTCRtpTransceiver

from schemas.base import Event
from schemas.call import CallChanged, CallEnded, CallOffered, Medium
from schemas.system import Notice, StateRequested
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.webrtc.peer import Peer

log = logging.getLogger(__name__)

# A page that is silent for less is taken to be reloading. The broker gives a held reply 10 s.
GRACE_S = 6.0
_WATCH_S = 0.25

# Readies a new call's transceiver, and gives what is to be done with each of its frames.
Attend = Callable[[RTCRtpTransceiver], Callable[[Any], None]]


class Answerer:
    def __init__(
        self, medium: Medium, attend: Attend, settings: Settings, publish: Publish, wish: str = ""
    ) -> None:
        """`wish` is added to each answer: SDP attributes for how the browser should send."""
        self.present = False  # frames are coming, or were until a moment ago
        self._attend, self._wish = attend, wish
        self._settings, self._publish = settings, publish
        self._state = CallChanged(medium=medium)
        self._offer: CallOffered | None = None  # only the latest is worth answering
        self._call: asyncio.Task[None] | None = None
        self._heard_at = -math.inf
        self._news = asyncio.Event()

    def handle(self, event: Event) -> None:
        match event:
            case StateRequested():
                self._publish(self._state)
            case CallOffered(medium=self._state.medium):
                self._offer = event
            case CallEnded(medium=self._state.medium, call_id=self._state.call_id) if self._call:
                self._call.cancel()
                self._heard_at = -math.inf
            case _:
                return
        self._news.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as calls:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_WATCH_S if self.present else None):
                        await self._news.wait()
                self._news.clear()
                if offer := self._offer:
                    self._offer = None
                    await self._pick_up(offer, calls)
                if self.present != (time.monotonic() < self._heard_at + GRACE_S):
                    self.present = not self.present
                    self._publish(StateRequested())  # so the heartbeat that says so goes out now

    async def _pick_up(self, offer: CallOffered, calls: asyncio.TaskGroup) -> None:
        """An offer that cannot be answered leaves the call under way alone."""
        peer = Peer(offer, self._settings)
        try:
            transceiver = await peer.accept()
            take = self._attend(transceiver)
            sdp = await peer.answer() + self._wish
        except Exception as error:  # aiortc's parser fails in every way there is
            log.warning("refused an offer: %r", error)
            cure = "Try again from another browser, and check `page_address` and `stun_url`."
            self._publish(Notice(text=f"The page's call failed: {error!s:.200}. {cure}"))
            self._state = self._state.model_copy(update={"refused": offer.call_id})
            self._publish(self._state)
            await peer.close()
            return
        if self._call:
            self._call.cancel()
        self._change(offer.call_id, sdp)
        self._call = calls.create_task(self._listen(transceiver.receiver.track, take))
        # Apart from the call, so that cancelling that cannot cut the closing short.
        calls.create_task(self._close_after(self._call, peer))

    async def _listen(self, track: MediaStreamTrack, take: Callable[[Any], None]) -> None:
        with suppress(MediaStreamError, TimeoutError):
            while True:
                async with asyncio.timeout(GRACE_S):
                    frame = await track.recv()
                self._heard_at = time.monotonic()
                if not self.present:
                    self._news.set()
                take(frame)

    async def _close_after(self, call: asyncio.Task[None], peer: Peer) -> None:
        try:
            await asyncio.wait([call])
            if call is self._call:
                self._call = None
                self._change(None)
        finally:
            await peer.close()

    def _change(self, call_id: str | None, sdp: str = "") -> None:
        log.info("the line is %s", f"with {call_id}" if call_id else "free")
        self._state = CallChanged(medium=self._state.medium, call_id=call_id, sdp=sdp)
        self._publish(self._state)
