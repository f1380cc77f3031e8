"""Chooses the camera frame to send with a unit: always the latest, and never the same twice."""

import math

import numpy as np

from schemas.preview import Snapshot

STALE_S = 2.0  # a new frame is requested every second
MAX_UNITS_APART = 3
# The scene has changed when this share of the thumbnail has moved by so many grey levels of 255.
CHANGED_SHARE, CHANGED_LEVELS = 0.05, 20


class PictureSelector:
    def __init__(self) -> None:
        self._latest: Snapshot | None = None
        self._latest_at = -math.inf
        self._sent_thumbnail = b""
        self._units_since = MAX_UNITS_APART

    def add(self, snapshot: Snapshot, now: float) -> None:
        self._latest, self._latest_at = snapshot, now

    def take(self, now: float, in_conversation: bool) -> bytes | None:
        """Call once for each unit."""
        latest, self._latest = self._latest, None
        self._units_since += 1
        if not latest or now - self._latest_at > STALE_S:
            return None
        if in_conversation or self._units_since >= MAX_UNITS_APART or self._has_changed(latest):
            self._sent_thumbnail, self._units_since = latest.thumbnail, 0
            return latest.jpeg
        return None

    def _has_changed(self, latest: Snapshot) -> bool:
        old, new = (np.frombuffer(it, np.uint8) for it in (self._sent_thumbnail, latest.thumbnail))
        change = new.astype(int) - old
        change -= round(np.median(change))  # a camera keeps adjusting its exposure
        return bool(np.mean(abs(change) > CHANGED_LEVELS) > CHANGED_SHARE)
