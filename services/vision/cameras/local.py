"""A camera attached to this computer, or a file played in a loop in real time."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2

from services.runtime.main_thread import on_main_thread
from services.runtime.service import Unavailable
from services.vision.cameras.base import EXPOSURE_S, Camera
from services.vision.cameras.video_file import PERIOD_S, Frame, frames

_INDEX_LIMIT = 100  # OpenCV reads the hundreds of a larger index as a driver's ID
_DEVICE_PREFIXES = ("/dev/video", "/dev/v4l/")
_FIX = (
    "Check that it is plugged in, allowed and not in use. "
    "Choose another with --camera (`browser` is the page's), or do without with --no-cam."
)
_PERMISSION_FIX = (
    "If macOS asks, allow it. If it does not, turn your terminal on in "
    "System Settings > Privacy & Security > Camera."
)


class LocalCamera(Camera):
    """Reads on a thread of its own, so that no stall leaves old frames in the driver's queue."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._device = cv2.VideoCapture()
        if (device := _device_index(source)) is not None:
            # OpenCV can show macOS's permission prompt only from the main thread. Opening the
            # device fails until the user has answered the prompt.
            if not on_main_thread(lambda: self._device.open(device)):
                fix = f"{_PERMISSION_FIX} {_FIX}" if sys.platform == "darwin" else _FIX
                raise Unavailable(f"Camera {source} cannot be opened. {fix}")
            self._frames = self._capture(source)
        else:
            file = Path(source).expanduser()
            self._frames = self._play(file, frames(file))

    def start(self, on_frame: Callable[[], object]) -> None:
        super().start(on_frame)
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            # The thread releases the device. The timeout keeps a hung driver from blocking us.
            self._thread.join(timeout=1)
        else:
            self._device.release()

    def _read(self) -> None:
        try:
            for frame in self._frames:
                self._deliver(frame)
        except Unavailable as failure:
            self._deliver(failure)
        finally:
            self._device.release()

    def _capture(self, index: str) -> Iterator[Frame]:
        due_s = EXPOSURE_S
        while not self._closed.is_set():
            if not self._device.grab():
                raise Unavailable(f"Camera {index} gives no pictures. {_FIX}")
            if (at_s := time.monotonic() - self.started) >= due_s:
                due_s = (at_s // PERIOD_S + 1) * PERIOD_S
                decoded, image = self._device.retrieve()
                if decoded:
                    yield Frame(at_s, image)

    def _play(self, file: Path, file_frames: Iterator[Frame]) -> Iterator[Frame]:
        at_s = 0.0
        while True:
            for frame in file_frames:
                if self._closed.wait(self.started + at_s - time.monotonic()):
                    return
                yield Frame(at_s, frame.image)
                at_s += PERIOD_S
            file_frames = frames(file)


def _device_index(source: str) -> int | None:
    """Return the index of the device that `source` names, or None if it names a file.

    Links are resolved, so /dev/v4l/by-id finds a camera whose index changed when it was replugged.
    """
    if source.isdecimal() and int(source) < _INDEX_LIMIT:
        return int(source)
    if not source.startswith(_DEVICE_PREFIXES):
        return None
    node = re.fullmatch(r"/dev/video(\d\d?)", os.path.realpath(source))
    if not node:
        raise Unavailable(f"There is no camera at {source}. {_FIX}")
    return int(node[1])
