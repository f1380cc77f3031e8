"""A Reachy Mini's microphone and loudspeaker.

The SDK would queue a whole reply, and could not say how much of it was heard. So it is given one
frame for each frame that the microphone gives: nothing builds up, and a barge-in has nothing to
flush. Silence is sent too, as the SDK loses the first 40 ms of a sound that follows a gap.
"""

import asyncio
import threading
import time

import numpy as np

from services.audio.devices.base import Device, Format, Step
from services.audio.frames import FRAME, FRAMES_PER_S
from services.reachy.sdk import MEDIA_CURE, open_media
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples

STALLED_S = 5.0  # a call over the network takes seconds to bring its first sound
OPENING_S = 0.3  # the first frames come in a bunch, which would make all that follows late
MOST_AHEAD_S = 0.1  # just over the lateness that the SDK's mixer absorbs


class Backlog:
    """After a stall the frames come all at once, and the SDK would stay that late for good."""

    def __init__(self, opened_at: float) -> None:
        self._opened_at = self._plays_until = opened_at

    def admits(self, frame: Samples, now: float) -> bool:
        """Only silence is left out."""
        is_bunched = now < self._opened_at + OPENING_S or self._plays_until > now + MOST_AHEAD_S
        if is_bunched and not frame.any():
            return False
        self._plays_until = max(self._plays_until, now) + 1 / FRAMES_PER_S
        return True


class RobotDevice(Device):
    format = Format(16_000, input_latency_s=0.01, output_latency_s=0.15)  # as measured

    def __init__(self, settings: Settings) -> None:
        self._media = open_media(settings)
        self._closed = threading.Event()
        self._in_use = threading.Lock()
        if not self._media.audio:
            raise Unavailable(f"The robot offers no sound. {MEDIA_CURE}")
        if self._media.camera not in (None, self._media.audio):  # a call carries both as one
            self._media.camera.close()  # or every picture would be converted, for nobody
        # There is no public way to stop it holding the microphone back by the loudspeaker's 150 ms.
        self._media.audio._appsink_audio.set_property("sync", False)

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
            backlog = Backlog(heard_at)
            while not self._closed.is_set():
                if (piece := self._media.get_audio_sample()) is not None:
                    heard, heard_at = np.concatenate((heard, piece[:, 0])), time.monotonic()
                elif time.monotonic() - heard_at > STALLED_S:
                    raise Unavailable(f"The robot's microphone gives no sound. {MEDIA_CURE}")
                while len(heard) >= FRAME:
                    frame, heard = step(heard[:FRAME]), heard[FRAME:]
                    if backlog.admits(frame, time.monotonic()):
                        self._media.push_audio_sample(frame)
