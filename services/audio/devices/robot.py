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
from services.reachy.sdk import MEDIA_FIX, open_media
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples

STALLED_S = 5.0  # a call over the network takes seconds to bring its first sound
OPENING_S = 0.3  # the first frames arrive in a burst, which would delay all later audio
MAX_AHEAD_S = 0.1  # just over the lateness that the SDK's mixer absorbs


class Backlog:
    """Drops silent frames from a burst.

    After a stall the frames arrive all at once. If all were queued, the SDK would lag by that much
    from then on.
    """

    def __init__(self, opened_at: float) -> None:
        self._opened_at = self._plays_until = opened_at

    def admits(self, frame: Samples, now: float) -> bool:
        """Whether to send the frame. A frame with sound in it is always sent."""
        is_burst = now < self._opened_at + OPENING_S or self._plays_until > now + MAX_AHEAD_S
        if is_burst and not frame.any():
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
            raise Unavailable(f"The robot offers no sound. {MEDIA_FIX}")
        # Over WebRTC, one object carries both.
        if self._media.camera not in (None, self._media.audio):
            self._media.camera.close()  # otherwise every picture would be converted and never used
        # The SDK delays the microphone by the loudspeaker's 150 ms, and has no public option to
        # turn that off.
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
                    raise Unavailable(f"The robot's microphone gives no sound. {MEDIA_FIX}")
                while len(heard) >= FRAME:
                    frame, heard = step(heard[:FRAME]), heard[FRAME:]
                    if backlog.admits(frame, time.monotonic()):
                        self._media.push_audio_sample(frame)
