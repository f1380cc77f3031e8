"""The seam between Deskmate and whatever sees for it. Only the newest frame is kept."""

import time
from collections.abc import Callable

from schemas.base import Event
from services.runtime.service import Unavailable
from services.vision.cameras.video_file import Frame

EXPOSURE_S = 1.0  # a webcam's first frames are dark, so whoever sits there would seem to arrive


class Camera:
    """`__init__` runs on a thread and may block. The rest runs on the event loop."""

    def __init__(self) -> None:
        self.started = 0.0  # the monotonic time that frames count from
        self._newest: Frame | Unavailable | None = None
        self._on_frame: Callable[[], object] = lambda: None

    @property
    def unavailable_reason(self) -> str:
        """Why no picture is expected for now, with the cure."""
        return ""

    def start(self, on_frame: Callable[[], object]) -> None:
        """`on_frame` is called on any thread, and also when the camera fails."""
        self.started = time.monotonic()
        self._on_frame = on_frame

    async def run(self) -> None:
        """Work of its own, from after `start` until cancelled."""

    def handle(self, event: Event) -> None:
        """Take one of `CAMERA_INPUTS`."""

    def newest(self) -> Frame | None:
        if isinstance(newest := self._newest, Unavailable):
            raise newest
        return newest

    def close(self) -> None:
        """Give back what was taken."""

    def _deliver(self, newest: Frame | Unavailable) -> None:
        """From any thread, about once in `PERIOD_S`. An image is BGR."""
        self._newest = newest
        self._on_frame()
