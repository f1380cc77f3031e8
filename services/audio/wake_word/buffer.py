"""While Deskmate sleeps: the last few seconds, and which of them to search for the wake phrase.

One search is out at a time, and each overlaps the last, so a slow machine wakes late but misses
nothing.
"""

from collections import deque
from dataclasses import dataclass
from itertools import islice

import numpy as np

from services.audio.frames import frames
from services.audio.segments import LOOK_BACK, Moment
from services.speech.pcm import Samples

KEPT = frames(15)  # enough to catch up once the model has loaded
OVERLAP = frames(3)  # longer than any phrase
LONGEST_SEARCH = frames(6)
LONGEST_ECHO = frames(0.6)
PAUSE = frames(0.15)  # a shorter one may be the stop inside "desk-mate"
NEW_UTTERANCE = frames(1)  # "Hey ... Deskmate" has a shorter gap
# The phrase mostly comes first, and finding it before the request ends hides the search's time.
FIRST_AFTER, EAGER_EVERY, EAGER_FOR, LATER_EVERY = frames(1), frames(0.3), frames(2), frames(1.5)


@dataclass(frozen=True, eq=False)
class WakeWordSearch:
    start: int  # frames since the vigil began
    heard: Samples
    played: Samples  # all that can have echoed in it
    ends_in_pause: bool


@dataclass(frozen=True)
class WakeWordResult:
    search: WakeWordSearch
    phrase_end: int | None  # frames into the search


class WakeWordBuffer:
    def __init__(self) -> None:
        self._kept: deque[Moment] = deque(maxlen=KEPT)
        self._now = 0
        self._began_at = self._spoke_at = self._searched_to = -NEW_UTTERANCE
        self._out: WakeWordSearch | None = None

    def hear(self, moment: Moment) -> None:
        self._kept.append(moment)
        self._now += 1
        if moment.speaking:
            if self._now - self._spoke_at > NEW_UTTERANCE and not self._has_unsearched_speech:
                self._began_at = self._searched_to = self._now
            self._spoke_at = self._now

    def next_search(self) -> WakeWordSearch | None:
        if self._out or not self._has_unsearched_speech or not self._is_time():
            return None
        oldest = self._now - len(self._kept)
        start = max(self._began_at - LOOK_BACK, self._searched_to - OVERLAP, oldest)
        end = min(start + LONGEST_SEARCH, self._spoke_at + PAUSE, self._now)
        self._searched_to = end
        if end <= start:
            return None  # it was forgotten while the last search was out
        moments = self._between(start, end)
        self._out = WakeWordSearch(
            start,
            np.concatenate([moment.heard for moment in moments]),
            np.concatenate([it.played for it in self._between(start - LONGEST_ECHO, end)]),
            ends_in_pause=not any(moment.speaking for moment in moments[-PAUSE:]),
        )
        return self._out

    def after_phrase(self, finding: WakeWordResult) -> list[Moment] | None:
        """All that has followed the phrase, if this finding is of one."""
        if finding.search is not self._out:
            return None
        self._out = None
        if finding.phrase_end is None:
            return None
        return self._between(finding.search.start + finding.phrase_end, self._now)

    @property
    def _has_unsearched_speech(self) -> bool:
        """Speech counts as searched only together with the pause that follows it."""
        return self._spoke_at > 0 and self._searched_to < self._spoke_at + PAUSE

    def _is_time(self) -> bool:
        lasted = self._now - self._began_at
        every = EAGER_EVERY if lasted < EAGER_FOR else LATER_EVERY
        is_due = lasted >= FIRST_AFTER and self._now - self._searched_to >= every
        return is_due or self._now - self._spoke_at >= PAUSE

    def _between(self, start: int, end: int) -> list[Moment]:
        oldest = self._now - len(self._kept)
        return list(islice(self._kept, max(0, start - oldest), end - oldest))
