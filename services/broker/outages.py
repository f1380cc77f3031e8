"""Announces that hearing or sight is lost, and that it is back. Free of I/O.

This is for a user who is listening and not reading the page. An outage is announced only if the
sense worked before, only if the outage lasts, and at most once in `QUIET_S`.
"""

import math
from dataclasses import dataclass

from schemas.replies import AnnouncementRequested
from services.runtime.service import Publish

LOST_S = 10.0  # a restarted service, or a sound card after sleep, is back sooner than this
STEADY_S = 3.0  # a dead sound card opens without error, and takes 2 s to show that it is dead
QUIET_S = 300.0  # between two outage announcements, as a loose plug can come and go
FRESH_S = 30.0

DEAF = "I can't hear you right now. You can still type, and the page says what is wrong."
HEARS_AGAIN = "I can hear you again."
BLIND = "I've lost the camera, so I can't keep watch. I'll tell you when it's back."
SEES_AGAIN = "I can see again."


@dataclass
class OutageAnnouncer:
    lost_text: str
    restored_text: str
    emit: Publish

    _has_worked: bool = False
    _works_since: float | None = None
    _lost_since: float | None = None
    _outage_is_known: bool = False  # the user knows of the outage, so its end is announced
    _quiet_until: float = -math.inf

    def update(self, works: bool, now: float, matters: bool = True, can_say: bool = True) -> None:
        if not works:
            self._works_since = None
            self._lost_since = now if self._lost_since is None else self._lost_since
            if (
                self._has_worked
                and matters
                and now >= max(self._lost_since + LOST_S, self._quiet_until)
            ):
                self._report_outage(now, can_say)
        elif self._works_since is None:
            self._works_since = now
        elif now >= self._works_since + STEADY_S:
            if self._outage_is_known and matters:
                self._say(self.restored_text)
            self._has_worked, self._outage_is_known, self._lost_since = True, False, None

    def _report_outage(self, now: float, can_say: bool) -> None:
        if not self._outage_is_known:
            self._outage_is_known, self._quiet_until = True, now + QUIET_S
            if can_say:
                self._say(self.lost_text)

    def _say(self, text: str) -> None:
        self.emit(AnnouncementRequested(text=text, fresh_for_s=FRESH_S, notice=True))
