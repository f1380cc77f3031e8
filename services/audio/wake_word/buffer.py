"""Buffers recent audio while Deskmate is asleep, and picks what to search for the wake phrase.

Only one search runs at a time, and each overlaps the previous one. A slow machine therefore wakes
late, but misses nothing.
"""

from collections import deque
from dataclasses import dataclass
from itertools import islice

import numpy as np

from services.audio.frames import frames
from services.audio.segments import LOOK_BACK, Moment
from services.speech.pcm import Samples

BUFFERED = frames(15)  # enough to catch up once the model has loaded
OVERLAP = frames(3)  # longer than any phrase
MAX_SEARCH_LENGTH = frames(6)
MAX_ECHO_LENGTH = frames(0.6)
PAUSE = frames(0.15)  # a shorter silence may be the stop consonant inside "desk-mate"
NEW_UTTERANCE = frames(1)  # "Hey ... Deskmate" has a shorter gap
# The phrase usually begins an utterance, so the start is searched more often. Finding the phrase
# while the user is still speaking hides the time that the search takes.
FIRST_AFTER, EAGER_EVERY, EAGER_FOR, LATER_EVERY = frames(1), frames(0.3), frames(2), frames(1.5)


@dataclass(frozen=True, eq=False)
class WakeWordSearch:
    start: int  # frames since the buffer was created
    heard: Samples
    played: Samples  # all output that can have echoed into `heard`
    ends_in_pause: bool


@dataclass(frozen=True)
class WakeWordResult:
    search: WakeWordSearch
    phrase_end: int | None  # frames into the search


class WakeWordBuffer:
    def __init__(self) -> None:
        self._moments: deque[Moment] = deque(maxlen=BUFFERED)
        self._now = 0
        self._began_at = self._spoke_at = self._searched_to = -NEW_UTTERANCE
        self._running_search: WakeWordSearch | None = None

    def add(self, moment: Moment) -> None:
        self._moments.append(moment)
        self._now += 1
        if moment.speaking:
            if self._now - self._spoke_at > NEW_UTTERANCE and not self._has_unsearched_speech:
                self._began_at = self._searched_to = self._now
            self._spoke_at = self._now

    def next_search(self) -> WakeWordSearch | None:
        if self._running_search or not self._has_unsearched_speech or not self._search_is_due():
            return None
        oldest = self._now - len(self._moments)
        start = max(self._began_at - LOOK_BACK, self._searched_to - OVERLAP, oldest)
        end = min(start + MAX_SEARCH_LENGTH, self._spoke_at + PAUSE, self._now)
        self._searched_to = end
        if end <= start:
            return None  # the speech left the buffer while the previous search ran
        moments = self._between(start, end)
        self._running_search = WakeWordSearch(
            start,
            np.concatenate([moment.heard for moment in moments]),
            np.concatenate([it.played for it in self._between(start - MAX_ECHO_LENGTH, end)]),
            ends_in_pause=not any(moment.speaking for moment in moments[-PAUSE:]),
        )
        return self._running_search

    def after_phrase(self, result: WakeWordResult) -> list[Moment] | None:
        """The audio since the end of the wake phrase, or None if `result` found no phrase."""
        if result.search is not self._running_search:
            return None
        self._running_search = None
        if result.phrase_end is None:
            return None
        return self._between(result.search.start + result.phrase_end, self._now)

    @property
    def _has_unsearched_speech(self) -> bool:
        """Speech counts as searched only together with the pause that follows it."""
        return self._spoke_at > 0 and self._searched_to < self._spoke_at + PAUSE

    def _search_is_due(self) -> bool:
        lasted = self._now - self._began_at
        every = EAGER_EVERY if lasted < EAGER_FOR else LATER_EVERY
        is_due = lasted >= FIRST_AFTER and self._now - self._searched_to >= every
        return is_due or self._now - self._spoke_at >= PAUSE

    def _between(self, start: int, end: int) -> list[Moment]:
        oldest = self._now - len(self._moments)
        return list(islice(self._moments, max(0, start - oldest), end - oldest))
