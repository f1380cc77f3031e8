"""Announcements that wait to be spoken, in order of expiry. Expired ones are dropped."""

import logging
from bisect import insort
from collections.abc import Container
from typing import NamedTuple

from schemas.replies import AnnouncementRequested

log = logging.getLogger(__name__)

MAX_WAITING = 200  # past this, the announcement that would expire first is dropped


class QueuedAnnouncement(NamedTuple):
    stale_at: float
    request: AnnouncementRequested


class AnnouncementQueue:
    def __init__(self) -> None:
        self.waiting: list[QueuedAnnouncement] = []

    def queue(self, request: AnnouncementRequested, now: float) -> None:
        self.put_back(QueuedAnnouncement(now + request.fresh_for_s, request))

    def put_back(self, entry: QueuedAnnouncement) -> None:
        insort(self.waiting, entry, key=lambda waiting: waiting.stale_at)
        if len(self.waiting) > MAX_WAITING:
            self._drop_first()

    def withdraw(self, causes: Container[str | None]) -> None:
        self.waiting = [entry for entry in self.waiting if entry.request.cause not in causes]

    def pop(self, now: float, urgent_only: bool) -> QueuedAnnouncement | None:
        while self.waiting and self.waiting[0].stale_at < now:
            self._drop_first()
        for index, entry in enumerate(self.waiting):
            if entry.request.urgent or not urgent_only:
                return self.waiting.pop(index)
        return None

    def _drop_first(self) -> None:
        log.info("dropped what waited too long: %r", self.waiting.pop(0).request.text)
