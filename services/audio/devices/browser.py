"""The page as microphone and loudspeaker.

Each frame that arrives is answered with one at once, so both directions run on the clock of the
page's microphone, and the only buffer on the way is the browser's own.
"""

import asyncio
import math
import time
from collections.abc import Callable

import av
from aiortc import RTCRtpTransceiver

from schemas.base import Event
from services.audio.devices.base import Device, Format, Step, raise_thread_priority
from services.audio.devices.opus import (
    FRAME,
    RATE,
    SHORT_PACKETS,
    Loudspeaker,
    mono_frames,
    unbuffer,
)
from services.audio.frames import FRAMES_PER_S
from services.audio.outage_buffer import OutageBuffer
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.webrtc.answerer import Answerer

OUTAGE_AFTER_S = 0.5  # a busy machine or Wi-Fi delays frames by less than this, and loses none
_IDLE_FRAMES = 5  # frames processed per step while no page is connected


class BrowserDevice(Device):
    # These latencies are what Chromium reports on the same machine. A network adds to both.
    format = Format(RATE, input_latency_s=0.03, output_latency_s=0.08)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        self._answerer = Answerer("audio", self._prepare_call, settings, publish, SHORT_PACKETS)
        self._last_frame_at = -math.inf

    @property
    def unavailable_reason(self) -> str:
        return "" if self._answerer.present else "To speak and listen, press Talk on the page."

    def handle(self, event: Event) -> None:
        self._answerer.handle(event)

    async def run(self, step: Step) -> None:
        raise_thread_priority()
        self._outage_buffer = OutageBuffer(step, FRAME)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._answerer.run())
            while True:
                await asyncio.sleep(_IDLE_FRAMES / FRAMES_PER_S)
                if time.monotonic() > self._last_frame_at + OUTAGE_AFTER_S:
                    for _ in range(_IDLE_FRAMES):
                        self._outage_buffer.wait(expected_back=self._answerer.present)

    def close(self) -> None:
        """There is nothing to close, because the call ends when `run` does."""

    def _prepare_call(self, call: RTCRtpTransceiver) -> Callable[[av.AudioFrame], None]:
        loudspeaker = Loudspeaker()
        call.direction = "sendrecv"
        call.sender.replaceTrack(loudspeaker)
        unbuffer(call.receiver)

        def exchange(sound: av.AudioFrame) -> None:
            self._last_frame_at = time.monotonic()
            if not sound.pts:  # the first frame of this call
                self._outage_buffer.interrupt()
            for count, microphone in enumerate(mono_frames(sound)):
                loudspeaker.play(
                    self._outage_buffer.exchange(microphone), (sound.pts or 0) + count * FRAME
                )

        return exchange
