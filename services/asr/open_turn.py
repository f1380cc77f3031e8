"""The audio of the turn in progress, and which piece of it to recognise next.

The start of a long turn is committed to text while the user is still speaking, so the piece left to
recognise at the end is never longer than a short turn.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from schemas.hearing import SPEECH_RATE, FinalTranscript, PartialTranscript
from services.speech.pcm import Samples

FIRST_PARTIAL_AT = int(0.9 * SPEECH_RATE)  # a one-word turn has ended by then, and needs no partial
COMMIT_PAST = 7 * SPEECH_RATE
# Shorter pieces are recognised less accurately.
MIN_HEAD, MIN_TAIL = 3 * SPEECH_RATE, 1 * SPEECH_RATE
MAX_HEAD = 20 * SPEECH_RATE
WORD_GAP = int(0.16 * SPEECH_RATE)  # a silence this long is between words, not inside one


class Purpose(Enum):
    PARTIAL = auto()
    COMMIT = auto()
    FINAL = auto()


@dataclass(frozen=True)
class PartialRate:
    every_s: float  # of speech, at the most often
    share: float  # of the time that partials may take, which spaces them out on slow or busy cores


@dataclass(frozen=True)
class RecognitionJob:
    purpose: Purpose
    speech: Samples
    first_segment: int
    segment: int
    committed: str  # the words before `speech`


def quietest_point(speech: Samples) -> int:
    """Where to cut a long stretch without cutting a word."""
    energy = np.cumsum(np.square(speech[:-MIN_TAIL][MIN_HEAD:MAX_HEAD], dtype=float))
    return MIN_HEAD + int(np.argmin(energy[WORD_GAP:] - energy[:-WORD_GAP])) + WORD_GAP // 2


class OpenTurn:
    def __init__(self, rate: PartialRate) -> None:
        self._rate = rate
        self._partial_every_s = rate.every_s
        self._pieces: list[tuple[int, Samples]] = []  # with the segment of each
        self._first_segment: int | None = None
        self._committed = ""
        self._closed_through = self._final_through = -1
        self._final_wanted = False
        self._speaking = False
        self._new_samples = 0  # samples since the last job

    def add(self, segment: int, samples: Samples) -> None:
        if segment <= self._closed_through:
            return
        if self._first_segment is None:
            self._first_segment = segment
        self._pieces.append((segment, samples))
        self._new_samples += len(samples)
        self._speaking, self._final_wanted = True, False

    def pause(self) -> None:
        self._speaking, self._final_wanted = False, bool(self._pieces)

    def close(self, through_segment: int) -> None:
        """Forget what the broker has dealt with. Speech that began since opens the next turn."""
        self._closed_through = through_segment
        self._partial_every_s = self._rate.every_s  # or one stall could stop partials for good
        if self._first_segment is None or self._first_segment > through_segment:
            return
        self._pieces = [piece for piece in self._pieces if piece[0] > through_segment]
        self._first_segment = self._pieces[0][0] if self._pieces else None
        self._committed = ""
        self._new_samples = self._length()

    def next_job(self, others_running: bool) -> RecognitionJob | None:
        """Only a final starts beside another job, so that one worker is always free for it."""
        length = self._length()
        if self._final_wanted and length <= MAX_HEAD:
            self._final_wanted, self._new_samples = False, 0
            return self._job(Purpose.FINAL)
        if others_running:
            return None
        if length > (COMMIT_PAST if self._speaking else MAX_HEAD):
            return self._job(Purpose.COMMIT)
        if (
            self._speaking
            and self._new_samples >= self._partial_every_s * SPEECH_RATE
            and length >= FIRST_PARTIAL_AT
        ):
            self._new_samples = 0
            return self._job(Purpose.PARTIAL)
        return None

    def finish(
        self, job: RecognitionJob, words: str, took_s: float = 0
    ) -> PartialTranscript | FinalTranscript | None:
        if job.purpose is Purpose.PARTIAL:
            self._partial_every_s = max(self._rate.every_s, took_s / self._rate.share)
        if job.first_segment != self._first_segment:
            return None
        text = f"{job.committed} {words}".strip()
        if job.purpose is Purpose.COMMIT:
            self._committed = text
            self._drop(len(job.speech))
            return None
        if job.segment <= self._final_through:
            return None  # a final transcript already covers this segment
        if job.purpose is Purpose.FINAL:
            self._final_through = job.segment
        kind = FinalTranscript if job.purpose is Purpose.FINAL else PartialTranscript
        return kind(first_segment=job.first_segment, segment=job.segment, text=text)

    def ends_with(self, job: RecognitionJob) -> bool:
        return bool(self._pieces) and self._pieces[-1][0] == job.segment

    def _job(self, purpose: Purpose) -> RecognitionJob | None:
        if self._first_segment is None:
            return None
        speech = np.concatenate([samples for _, samples in self._pieces])
        if purpose is Purpose.COMMIT:
            speech = speech[: quietest_point(speech)]
        return RecognitionJob(
            purpose, speech, self._first_segment, self._pieces[-1][0], self._committed
        )

    def _length(self) -> int:
        return sum(len(samples) for _, samples in self._pieces)

    def _drop(self, count: int) -> None:
        kept = []
        for segment, samples in self._pieces:
            if count < len(samples):
                kept.append((segment, samples[max(0, count) :]))
            count -= len(samples)
        self._pieces = kept
