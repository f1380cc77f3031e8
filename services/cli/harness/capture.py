"""Measures timing from captured stereo audio: microphone on the left, loudspeaker on the right."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from services.audio.devices.file import AUDIBLE, RATE
from services.cli.output import Failure
from services.speech.pcm import Samples, from_pcm, to_pcm

FRAME = RATE // 100
MAX_CLIP_S = 120
# Speech ends with its last frame that is this far above the room's noise (the quietest tenth of
# the clip), within these bounds below its loudest frame.
ABOVE_NOISE_DB = 10
BELOW_PEAK_DB = (35, 20)


def read_clip(file: Path) -> Samples:
    """Load a clip exactly as the scripted microphone will play it, without leading zeros."""
    try:
        if soundfile.info(file).duration > MAX_CLIP_S:
            raise Failure(f"{file} is over {MAX_CLIP_S} s long. Cut it to one request.")
        channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise Failure(f"{error} Remove it, or save it again as WAV or FLAC.") from None
    resampled = soxr.resample(channels.mean(axis=1), rate, RATE)
    clip = np.trim_zeros(from_pcm(to_pcm(resampled)), "f")
    if len(clip) < FRAME:
        raise Failure(f"{file} is silent. Remove it.")
    return clip


def _powers(samples: Samples) -> Samples:
    powers: Samples = (samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME) ** 2).mean(
        axis=1
    )
    return powers


def speech_end(clip: Samples) -> int:
    """Return the sample index at which speech ends.

    A recording often continues after its last word, and that time counts towards the latency.
    """
    levels = 10 * np.log10(_powers(clip) + 1e-12)
    lowest, highest = (levels.max() - db for db in BELOW_PEAK_DB)
    threshold = np.clip(np.percentile(levels, 10) + ABOVE_NOISE_DB, lowest, highest)
    return int(np.flatnonzero(levels >= threshold)[-1] + 1) * FRAME


@dataclass(frozen=True)
class Exchange:
    latency_ms: float | None  # from the end of the speech to the next sound; None if none came
    overlap_ms: float  # from the start of the speech to the last sound during it; 0 if none


class Capture:
    """Finds each clip in a capture file that is still being written.

    This relies on the microphone channel being exactly 0 between clips.
    """

    def __init__(self, file: Path, clips: Sequence[Samples]) -> None:
        self._file = file
        self._clips = clips
        self._starts: list[int] = []
        self._searched = 0

    @property
    def clips_started(self) -> int:
        """The number of clips that `all_clips_started` has found so far."""
        return len(self._starts)

    def is_in_a_clip(self) -> bool:
        return bool(soundfile.info(self._file).frames < self._searched)

    def all_clips_started(self) -> bool:
        while len(self._starts) < len(self._clips):
            microphone = self._read(self._searched)[:, 0]
            if not len(nonzero := np.flatnonzero(microphone)):
                self._searched += len(microphone)
                return False
            start = self._searched + int(nonzero[0])
            self._searched = start + len(self._clips[len(self._starts)])
            self._starts.append(start)
        return True

    def exchanges(self) -> list[Exchange]:
        """Return one exchange per clip, except for the last clip, which is only an end marker."""
        found = []
        for clip, start, stop in zip(self._clips, self._starts, self._starts[1:], strict=False):
            sounds = np.flatnonzero(_powers(self._read(start, stop)[:, 1]) > AUDIBLE) * FRAME
            end = speech_end(clip)
            during, after = sounds[sounds < end], sounds[sounds >= end]
            latency_ms = float(after[0] - end) * 1000 / RATE if len(after) else None
            overlap_ms = float(during[-1] + FRAME) * 1000 / RATE if len(during) else 0
            found.append(Exchange(latency_ms, overlap_ms))
        return found

    def _read(self, start: int, stop: int | None = None) -> Samples:
        samples: Samples = soundfile.read(self._file, start=start, stop=stop, dtype="float32")[0]
        return samples
