"""A Reachy Mini's microphone and loudspeaker.

The SDK would queue a whole reply, and could not say how much of it was heard. So it is given one
frame for each frame that the microphone gives: nothing builds up, and a barge-in has nothing to
flush.
"""

import asyncio
import threading
import time

import numpy as np

from services.audio.device import Device, Format, Step
from services.audio.frames import FRAME, frames
from services.runtime.pcm import Samples
from services.runtime.robot import MEDIA_CURE, open_media
from services.runtime.service import Unavailable
from services.runtime.settings import Settings

STALLED_S = 5.0  # a call over the network takes seconds to bring its first sound
# The SDK plays frames end to end, so any lateness or backlog lasts until a gap makes it start
# afresh. Hence the silence between replies is not sent.
LINGER = frames(1)
FRESH_START = frames(0.3)  # its own threshold is 0.2 s; a shorter gap has to be filled in


class RobotDevice(Device):
    format = Format(16_000, input_latency_s=0.01, output_latency_s=0.12)

    def __init__(self, settings: Settings) -> None:
        self._media = open_media(settings)
        self._closed = threading.Event()
        self._in_use = threading.Lock()
        self._silent_for = LINGER + FRESH_START
        if not self._media.audio:
            raise Unavailable(f"The robot offers no sound. {MEDIA_CURE}")
        if self._media.camera not in (None, self._media.audio):  # a call carries both as one
            self._media.camera.close()  # or every picture would be converted, for nobody

    async def run(self, step: Step) -> None:
        await asyncio.to_thread(self._exchange, step)

    def close(self) -> None:
        self._closed.set()
        with self._in_use:  # a read returns within 20 ms
            self._media.close()

    def _exchange(self, step: Step) -> None:
        with self._in_use:
            self._media.start_playing()
            self._media.start_recording()
            heard, heard_at = np.zeros(0, np.float32), time.monotonic()
            while not self._closed.is_set():
                if (piece := self._media.get_audio_sample()) is not None:
                    heard, heard_at = np.concatenate((heard, piece[:, 0])), time.monotonic()
                elif time.monotonic() - heard_at > STALLED_S:
                    raise Unavailable(f"The robot's microphone gives no sound. {MEDIA_CURE}")
                while len(heard) >= FRAME:
                    self._play(step(heard[:FRAME]))
                    heard = heard[FRAME:]

    def _play(self, frame: Samples) -> None:
        unsent = self._silent_for - LINGER
        self._silent_for = 0 if frame.any() else self._silent_for + 1
        if self._silent_for <= LINGER:
            gap = unsent if 0 < unsent < FRESH_START else 0
            self._media.push_audio_sample(np.pad(frame, (gap * FRAME, 0)))
