"""The camera that the web page shares over WebRTC."""

import time
from collections.abc import Callable

import av
from aiortc import RTCRtpTransceiver

from schemas.base import Event
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.vision.cameras.base import EXPOSURE_S, Camera
from services.vision.cameras.video_file import PERIOD_S, Frame
from services.webrtc.answerer import GRACE_S, Answerer

_MAX_SIDE = 640  # pixels: the largest that a pose model takes


class BrowserCamera(Camera):
    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__()
        self._answerer = Answerer("video", self._make_frame_handler, settings, publish)

    @property
    def unavailable_reason(self) -> str:
        """A connected page counts as unavailable until its first frame, after `EXPOSURE_S`."""
        frame = self.newest()
        has_recent_frame = frame and time.monotonic() < self.started + frame.at_s + GRACE_S
        fix = "To be seen, press Share camera on the page."
        return "" if has_recent_frame and self._answerer.present else fix

    def handle(self, event: Event) -> None:
        self._answerer.handle(event)

    async def run(self) -> None:
        await self._answerer.run()

    def _make_frame_handler(self, _: RTCRtpTransceiver) -> Callable[[av.VideoFrame], None]:
        due_s = time.monotonic() - self.started + EXPOSURE_S

        def handle_frame(picture: av.VideoFrame) -> None:
            nonlocal due_s
            if (at_s := time.monotonic() - self.started) >= due_s:
                due_s = (at_s // PERIOD_S + 1) * PERIOD_S
                scale = min(1, _MAX_SIDE / max(picture.width, picture.height))
                width, height = round(scale * picture.width), round(scale * picture.height)
                image = picture.reformat(width, height, "bgr24").to_ndarray()
                self._deliver(Frame(at_s, image))

        return handle_frame
