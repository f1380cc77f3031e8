"""Runs the detector only on frames in which something moved."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike

from services.vision.body import Body
from services.vision.cameras.video_file import Frame

_THUMBNAIL = (64, 48)  # cells, each large enough to average sensor noise away
_CELL_CHANGE_THRESHOLD = 16  # levels of 255 in a cell
# The share of cells that must change. An arm moving across the room changes more than this, and a
# blink or a breath changes fewer.
_MOTION_THRESHOLD = 0.006
_REFRESH_S = 3.0  # the detector runs this often anyway, in case a change was too faint to notice


class MotionGate:
    """Repeats the last result for a still frame, so the frame still counts for debouncing."""

    def __init__(self, detect: Callable[[MatLike], list[Body]]) -> None:
        self._detect = detect
        self._bodies: list[Body] = []
        self._thumbnail: MatLike = np.zeros((*_THUMBNAIL[::-1], 3), np.uint8)
        self._due_s = -math.inf

    def __call__(self, frame: Frame) -> list[Body]:
        thumbnail = cv2.resize(frame.image, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        # Compare with the last frame that the detector saw, so that slow movement adds up.
        changed = cv2.absdiff(thumbnail, self._thumbnail).max(axis=2) > _CELL_CHANGE_THRESHOLD
        if changed.mean() > _MOTION_THRESHOLD or frame.at_s >= self._due_s:
            before, self._bodies = self._bodies, self._detect(frame.image)
            self._thumbnail = thumbnail
            # If the head count changed, run the detector on the next frame too. Otherwise one
            # wrong result would be repeated until it passed the debouncing.
            agreed = _headcount(before) == _headcount(self._bodies)
            self._due_s = frame.at_s + (_REFRESH_S if agreed else 0)
        return self._bodies


def _headcount(bodies: list[Body]) -> int:
    return sum(body.certain for body in bodies)
