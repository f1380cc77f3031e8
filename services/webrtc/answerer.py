"""Holds one medium's WebRTC connection: answers offers, and tracks whether a page is there."""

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

# A page that sends nothing for less than this is assumed to be reloading. It must be shorter than
# the 10 s for which the broker holds a paused reply.
GRACE_S = 6.0
_WATCH_S = 0.25

# Sets up a new call's transceiver, and returns the handler for each frame that it receives.
PrepareCall = Callable[[RTCRtpTransceiver], Callable[[Any], None]]


class Answerer:
    def __init__(
        self,
        medium: Medium,
        prepare: PrepareCall,
        settings: Settings,
        publish: Publish,
        extra_sdp: str = "",
    ) -> None:
        """`extra_sdp` is added to each answer: SDP attributes for how the browser should send."""
        self.present = False  # frames are coming, or were until a moment ago
        self._prepare, self._extra_sdp = prepare, extra_sdp
        self._settings, self._publish = settings, publish
        self._state = CallChanged(medium=medium)
        self._offer: CallOffered | None = None  # only the latest is worth answering
        self._call: asyncio.Task[None] | None = None
        self._last_frame_at = -math.inf
        self._changed = asyncio.Event()

    def handle(self, event: Event) -> None:
        match event:
            case StateRequested():
                self._publish(self._state)
            case CallOffered(medium=self._state.medium):
                self._offer = event
            case CallEnded(medium=self._state.medium, call_id=self._state.call_id) if self._call:
                self._call.cancel()
                self._last_frame_at = -math.inf
            case _:
                return
        self._changed.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as calls:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_WATCH_S if self.present else None):
                        await self._changed.wait()
                self._changed.clear()
                if offer := self._offer:
                    self._offer = None
                    await self._answer(offer, calls)
                if self.present != (time.monotonic() < self._last_frame_at + GRACE_S):
                    self.present = not self.present
                    self._publish(StateRequested())  # makes the heartbeat report the change at once

    async def _answer(self, offer: CallOffered, calls: asyncio.TaskGroup) -> None:
        """If the offer cannot be answered, the current call continues."""
        peer = Peer(offer, self._settings)
        try:
            transceiver = await peer.accept()
            on_frame = self._prepare(transceiver)
            sdp = await peer.answer() + self._extra_sdp
        except Exception as error:  # aiortc's parser raises errors of many types
            log.warning("refused an offer: %r", error)
            fix = "Try again from another browser, and check `page_address` and `stun_url`."
            self._publish(Notice(text=f"The page's call failed: {error!s:.200}. {fix}"))
            self._state = self._state.model_copy(update={"refused": offer.call_id})
            self._publish(self._state)
            await peer.close()
            return
        if self._call:
            self._call.cancel()
        self._set_call(offer.call_id, sdp)
        self._call = calls.create_task(self._receive(transceiver.receiver.track, on_frame))
        # Closing is a separate task, so that cancelling the call cannot interrupt it.
        calls.create_task(self._close_after(self._call, peer))

    async def _receive(self, track: MediaStreamTrack, on_frame: Callable[[Any], None]) -> None:
        with suppress(MediaStreamError, TimeoutError):
            while True:
                async with asyncio.timeout(GRACE_S):
                    frame = await track.recv()
                self._last_frame_at = time.monotonic()
                if not self.present:
                    self._changed.set()
                on_frame(frame)

    async def _close_after(self, call: asyncio.Task[None], peer: Peer) -> None:
        try:
            await asyncio.wait([call])
            if call is self._call:
                self._call = None
                self._set_call(None)
        finally:
            await peer.close()

    def _set_call(self, call_id: str | None, sdp: str = "") -> None:
        log.info("the connection is %s", f"open for {call_id}" if call_id else "closed")
        self._state = CallChanged(medium=self._state.medium, call_id=call_id, sdp=sdp)
        self._publish(self._state)
