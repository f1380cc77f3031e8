"""Cuts speech that is being interpreted into phrases, in order. Free of I/O."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from schemas.hearing import SPEECH_RATE
from services.asr.open_turn import quietest_point
from services.speech.pcm import Samples

WORK_AHEAD_S = 0.15  # after this much silence translation starts, in case the phrase has ended
PHRASE_PAUSE_S = 0.4
# A word or two alone translate badly, so they wait longer for the rest of their phrase.
FRAGMENT, FRAGMENT_PAUSE_S = 2 * SPEECH_RATE, 0.8
# The start of a phrase is encoded while it is spoken, from this length and then at each step.
PREPARED_FROM, PREPARED_EVERY = 5 * SPEECH_RATE // 2, SPEECH_RATE
MAX_PHRASE_LENGTH = 11 * SPEECH_RATE
# Queued phrases are merged up to this length, which is cheaper to translate.
MAX_CATCH_UP = 20 * SPEECH_RATE
MAX_BACKLOG = 600 * SPEECH_RATE


@dataclass(frozen=True, eq=False)
class Phrase:
    speech: Samples
    segment: int
    ended_at: float


class Phrases:
    def __init__(self) -> None:
        self._ready: deque[Phrase] = deque()
        self._open: list[Samples] = []
        self._segment = -1
        self._paused: Phrase | None = None  # the open phrase, if the silence goes on
        self._taken_early: Phrase | None = None
        self._unprepared = 0  # samples
        self.dropped_s = 0.0

    @property
    def due(self) -> float | None:
        """The time at which there is next something to do, if the silence continues."""
        if not self._paused:
            return None
        if self._taken_early is not self._paused and not self._ready:
            return self._paused.ended_at + WORK_AHEAD_S
        return self._cut_at(self._paused)

    def add(self, segment: int, samples: Samples, now: float) -> None:
        self._paused, self._segment = None, segment
        self._open.append(samples)
        self._unprepared += len(samples)
        if sum(map(len, self._open)) > MAX_PHRASE_LENGTH:
            speech = np.concatenate(self._open)
            head = quietest_point(speech)
            self._open = [speech[head:]]
            # The phrase gets the previous segment's number, because the rest of this segment is
            # still to come.
            ended_at = now - (len(speech) - head) / SPEECH_RATE
            self._queue(Phrase(speech[:head], segment - 1, ended_at))

    def pause(self, ended_at: float) -> None:
        if self._open:
            self._paused = Phrase(np.concatenate(self._open), self._segment, ended_at)

    def tick(self, now: float) -> None:
        if self._paused and now >= self._cut_at(self._paused):
            self._queue(self._paused)
            self._open, self._paused = [], None

    def take_unfinished(self) -> Samples | None:
        """The phrase so far, if it is still being spoken and has grown enough since last time."""
        is_long_enough = sum(map(len, self._open)) >= PREPARED_FROM
        if self._paused or self._unprepared < PREPARED_EVERY or not is_long_enough:
            return None
        self._unprepared = 0
        return np.concatenate(self._open)

    def take_early(self, now: float) -> Phrase | None:
        """A phrase that may still grow. If it does not, `take` later returns the same object."""
        phrase = self._paused
        if self._ready or not phrase or phrase is self._taken_early:
            return None
        if now < phrase.ended_at + WORK_AHEAD_S:
            return None
        self._taken_early = phrase
        return phrase

    def take(self) -> Phrase | None:
        if not self._ready:
            return None
        phrase = self._ready.popleft()
        # The newest phrase is never merged, because it may be the English command that ends the
        # mode.
        while (
            len(self._ready) > 1 and len(phrase.speech) + len(self._ready[0].speech) <= MAX_CATCH_UP
        ):
            later = self._ready.popleft()
            speech = np.concatenate([phrase.speech, later.speech])
            phrase = Phrase(speech, later.segment, later.ended_at)
        return phrase

    def _cut_at(self, phrase: Phrase) -> float:
        is_fragment = len(phrase.speech) < FRAGMENT
        return phrase.ended_at + (FRAGMENT_PAUSE_S if is_fragment else PHRASE_PAUSE_S)

    def _queue(self, phrase: Phrase) -> None:
        self._ready.append(phrase)
        while sum(len(waiting.speech) for waiting in self._ready) > MAX_BACKLOG:
            self.dropped_s += len(self._ready.popleft().speech) / SPEECH_RATE
