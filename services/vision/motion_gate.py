"""Runs the detector only on frames in which something moved."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike

from services.vision.body import Body
from services.vision.cameras.video_file import Frame

_THUMBNAIL = (64, 48)  # cells, each large enough to average sensor noise away
_CHANGED = 16  # levels of 255 in a cell
_MOVED = 0.006  # share of cells: an arm across the room changes more, a blink or a breath fewer
_REFRESH_S = 3.0  # for a change too faint to notice


class MotionGate:
    """A still frame gets the last answer again, so it counts towards every streak."""

    def __init__(self, detect: Callable[[MatLike], list[Body]]) -> None:
        self._detect = detect
        self._bodies: list[Body] = []
        self._thumbnail: MatLike = np.zeros((*_THUMBNAIL[::-1], 3), np.uint8)
        self._due_s = -math.inf

    def __call__(self, frame: Frame) -> list[Body]:
        thumbnail = cv2.resize(frame.image, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        # Against the last frame looked at, so that slow movement adds up.
        changed = cv2.absdiff(thumbnail, self._thumbnail).max(axis=2) > _CHANGED
        if changed.mean() > _MOVED or frame.at_s >= self._due_s:
            before, self._bodies = self._bodies, self._detect(frame.image)
            self._thumbnail = thumbnail
            # One mistaken answer must not confirm itself by being repeated.
            agreed = _headcount(before) == _headcount(self._bodies)
            self._due_s = frame.at_s + (_REFRESH_S if agreed else 0)
        return self._bodies


def _headcount(bodies: list[Body]) -> int:
    return sum(body.certain for body in bodies)
