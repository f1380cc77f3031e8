"""The interface that every camera implements. A camera keeps only its newest frame."""

import time
from collections.abc import Callable

from schemas.base import Event
from services.runtime.service import Unavailable
from services.vision.cameras.video_file import Frame

# A webcam's first frames are dark and are skipped, or a seated person would seem to arrive.
EXPOSURE_S = 1.0


class Camera:
    """`__init__` runs on a thread and may block. The rest runs on the event loop."""

    def __init__(self) -> None:
        self.started = 0.0  # the monotonic time that frames count from
        self._newest: Frame | Unavailable | None = None
        self._on_frame: Callable[[], object] = lambda: None

    @property
    def unavailable_reason(self) -> str:
        """Why no picture is expected for now, and how the user can fix that."""
        return ""

    def start(self, on_frame: Callable[[], object]) -> None:
        """`on_frame` is called on any thread, and also when the camera fails."""
        self.started = time.monotonic()
        self._on_frame = on_frame

    async def run(self) -> None:
        """Run the camera's background work, if any, from after `start` until cancelled."""

    def handle(self, event: Event) -> None:
        """Handle one of `CAMERA_INPUTS`."""

    def newest(self) -> Frame | None:
        if isinstance(newest := self._newest, Unavailable):
            raise newest
        return newest

    def close(self) -> None:
        """Release the device and any other resources."""

    def _deliver(self, newest: Frame | Unavailable) -> None:
        """Store a BGR frame or a failure. Call from any thread, about once per `PERIOD_S`."""
        self._newest = newest
        self._on_frame()
