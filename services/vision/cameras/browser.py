"""The page's camera."""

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

_LONGEST_SIDE = 640  # pixels: the largest that a pose model takes


class BrowserCamera(Camera):
    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__()
        self._answerer = Answerer("video", self._attend, settings, publish)

    @property
    def unavailable_reason(self) -> str:
        """Until the exposure has settled, a page that is there has still shown nothing."""
        frame = self.newest()
        seeing = frame and time.monotonic() < self.started + frame.at_s + GRACE_S
        cure = "To be seen, press Share camera on the page."
        return "" if seeing and self._answerer.present else cure

    def handle(self, event: Event) -> None:
        self._answerer.handle(event)

    async def run(self) -> None:
        await self._answerer.run()

    def _attend(self, _: RTCRtpTransceiver) -> Callable[[av.VideoFrame], None]:
        due_s = time.monotonic() - self.started + EXPOSURE_S

        def look(picture: av.VideoFrame) -> None:
            nonlocal due_s
            if (at_s := time.monotonic() - self.started) >= due_s:
                due_s = (at_s // PERIOD_S + 1) * PERIOD_S
                scale = min(1, _LONGEST_SIDE / max(picture.width, picture.height))
                width, height = round(scale * picture.width), round(scale * picture.height)
                image = picture.reformat(width, height, "bgr24").to_ndarray()
                self._deliver(Frame(at_s, image))

        return look
