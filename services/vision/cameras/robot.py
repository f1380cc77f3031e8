"""A Reachy Mini's camera. The SDK keeps only its newest picture."""

import threading
import time
from collections.abc import Callable

from services.reachy.sdk import MEDIA_FIX, open_media
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.vision.cameras.base import Camera
from services.vision.cameras.video_file import PERIOD_S, Frame

STALLED_S = 5.0  # a call over the network takes seconds to bring its first picture


class RobotCamera(Camera):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._media = open_media(settings)
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        if not self._media.camera:
            self._media.close()
            raise Unavailable(f"The robot offers no camera. {MEDIA_FIX}")

    def start(self, on_frame: Callable[[], object]) -> None:
        super().start(on_frame)
        self._reader.start()

    def close(self) -> None:
        self._closed.set()
        if self._reader.is_alive():
            self._reader.join()  # a read returns within 20 ms
        self._media.close()

    def _read(self) -> None:
        last_frame_s = 0.0
        while not self._closed.wait(PERIOD_S - (time.monotonic() - self.started) % PERIOD_S):
            image, at_s = self._media.get_frame(), time.monotonic() - self.started
            if image is not None:
                last_frame_s = at_s
                self._deliver(Frame(at_s, image))
            elif at_s - last_frame_s > STALLED_S:
                self._deliver(Unavailable(f"The robot's camera gives no pictures. {MEDIA_FIX}"))
                return
