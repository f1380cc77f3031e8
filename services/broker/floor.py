"""What waits to be said unasked. The most perishable goes first, and the stale is dropped."""

import logging
from bisect import insort

from schemas.replies import AnnouncementRequested

log = logging.getLogger(__name__)

MOST_WAITING = 200  # past this the most perishable is dropped


class Floor:
    def __init__(self) -> None:
        self._waiting: list[tuple[float, AnnouncementRequested]] = []

    @property
    def waiting(self) -> list[AnnouncementRequested]:
        return [announcement for _, announcement in self._waiting]

    def queue(self, announcement: AnnouncementRequested, now: float) -> None:
        entry = (now + announcement.fresh_for_s, announcement)
        insort(self._waiting, entry, key=lambda waiting: waiting[0])
        while self._waiting and (len(self._waiting) > MOST_WAITING or self._waiting[0][0] < now):
            self._drop_first()

    def take(self, now: float, urgent_only: bool) -> AnnouncementRequested | None:
        while self._waiting and self._waiting[0][0] < now:
            self._drop_first()
        for index, (_, announcement) in enumerate(self._waiting):
            if announcement.urgent or not urgent_only:
                del self._waiting[index]
                return announcement
        return None

    def _drop_first(self) -> None:
        log.info("dropped an announcement that waited too long: %r", self._waiting.pop(0)[1].text)
