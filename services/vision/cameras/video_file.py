"""Reads a video, a GIF or a photo as four frames a second, on the file's own clock."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
from cv2.typing import MatLike

from services.runtime.service import Unavailable

PERIOD_S = 0.25
_MIN_FRAMES = 4  # a photo is held for long enough to pass the debouncing of a count and a hand
_ROUNDING_S = 0.002  # containers keep time in whole milliseconds


class Frame(NamedTuple):
    at_s: float
    image: MatLike


def frames(file: Path) -> Iterator[Frame]:
    """Raises `Unavailable` at once if the file holds no picture."""
    if not file.is_file():
        raise Unavailable(f"There is no file {file}. Give the path of a video or a picture.")
    name = str(file.absolute())  # so that FFmpeg does not read a prefix of the name as a protocol
    is_photo = cv2.haveImageReader(name) and cv2.imcount(name) == 1
    images = _read_photo(name) if is_photo else _read_video(name)
    if (first := next(images, None)) is None:
        raise Unavailable(f"{file} cannot be read as a video or a picture. Try MP4, GIF or JPEG.")
    return _with_timestamps(first, images)


def _with_timestamps(image: MatLike, rest: Iterator[MatLike]) -> Iterator[Frame]:
    for n in itertools.count(1):
        yield Frame((n - 1) * PERIOD_S, image)
        if (following := next(rest, None)) is not None:
            image = following
        elif n >= _MIN_FRAMES:
            return


def _read_photo(name: str) -> Iterator[MatLike]:
    if (image := cv2.imread(name)) is not None:
        yield image


def _read_video(name: str) -> Iterator[MatLike]:
    """Yield one image per period, converting no others. A slower video's images are repeated."""
    video = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        rate = video.get(cv2.CAP_PROP_FPS)
        due_s = 0.0
        while video.grab():
            ends_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000 + 1 / rate - _ROUNDING_S
            if due_s < ends_s:
                decoded, image = video.retrieve()
                while decoded and due_s < ends_s:
                    yield image
                    due_s += PERIOD_S
    finally:
        video.release()
