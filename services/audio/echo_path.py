"""Estimates how much of the loudspeaker's recent output is in the microphone signal.

The echo path is modelled as one delay and a gain for each band. Unlike a cancelling filter, this
model ignores phase. It therefore converges within a syllable, and survives clock drift, glitches
and a distorting loudspeaker.
"""

import numpy as np

from services.audio.bands import BANDS, band_powers, shift_in
from services.audio.frames import FRAME, frames, power
from services.speech.pcm import Samples

MAX_DELAY = frames(0.45)
COMPARED = frames(0.25)  # how much microphone signal is correlated with the output
ECHO_DURATION = MAX_DELAY + frames(0.35)
MIN_PLAYED_POWER = power(-55)
# The correlation peak must exceed the level before it by this ratio. Real loudspeakers scored 10 to
# 50 within 80 ms of their first sound, and other voices scored under 7.
MIN_PEAK_RATIO = 7.0
RECHECK_EVERY = frames(0.2)  # a glitch in the device moves the delay

# The power of an echo varies this far above its average. Anything louder is another source.
MARGIN = power(8)
# Reverberation per frame, for a room in which sound takes 0.7 s to die away.
TAIL_SHARE, TAIL_DECAY = 0.1, 0.82
DISTORTION = power(-32)  # the share of the total power that distortion adds to each band
# While a new echo builds up, its gains are measured directly instead of adapted.
INITIAL_ESTIMATE_FOR = frames(0.12)
GAIN_MEMORY = frames(1.5)
# An echo this far below the prediction means that the loudspeaker was muted or unplugged.
MISSING_RATIO = power(-17)
MISSING_FOR = frames(0.25)

SPAN = 12_288  # samples, covering MAX_DELAY and COMPARED
_BEFORE = 3 * FRAME


def find_delay(microphone: Samples, played: Samples) -> int | None:
    """The delay in frames with which `microphone` contains `played`, or None if it does not.

    Both signals end at the present moment. The correlation is whitened (GCC-PHAT), so an echo shows
    as a spike with almost nothing before it.
    """
    cross = np.fft.rfft(_tapered(microphone), SPAN) * np.fft.rfft(_tapered(played)).conj()
    cross /= np.abs(cross) + np.float32(1e-12)
    correlation = np.abs(np.roll(np.fft.irfft(cross), _BEFORE - len(microphone)))
    delay = int(correlation[_BEFORE : _BEFORE + MAX_DELAY * FRAME].argmax())
    before = np.sqrt(np.mean(correlation[delay : delay + _BEFORE - 8] ** 2))
    return round(delay / FRAME) if correlation[_BEFORE + delay] > MIN_PEAK_RATIO * before else None


def _tapered(sound: Samples) -> Samples:
    """Fades both ends, because the sharp edges of two signals would correlate with each other."""
    ramp = np.linspace(0, 1, FRAME // 2, dtype=np.float32)
    tapered = sound.copy()
    tapered[: len(ramp)] *= ramp
    tapered[-len(ramp) :] *= ramp[::-1]
    return tapered


class EchoPath:
    def __init__(self) -> None:
        self._played = np.zeros(SPAN, np.float32)
        self._sources = np.zeros((MAX_DELAY + COMPARED + 2, BANDS), np.float32)
        self._microphone_bands = np.zeros((COMPARED, BANDS), np.float32)
        self._tail = np.zeros(BANDS, np.float32)
        self._microphone_sum = self._source_sum = np.zeros(BANDS, np.float32)
        self._delay: int | None = None
        self._active_for = 0
        self._until_search = 0
        self._estimating_for = INITIAL_ESTIMATE_FOR
        self._missing_for = 0
        self._unechoed = 0  # frames played without any echo being found

    @property
    def active(self) -> bool:
        """Whether the loudspeaker played recently enough for an echo to be possible."""
        return self._active_for > 0

    @property
    def unknown(self) -> bool:
        """Whether no echo has been found yet, while it is too early to assume headphones."""
        return self._delay is None and self._unechoed < MAX_DELAY

    def play(self, frame: Samples) -> None:
        sounding = np.vecdot(frame, frame) > MIN_PLAYED_POWER * FRAME
        self._active_for = ECHO_DURATION if sounding else max(0, self._active_for - 1)
        if not self.active:
            return
        self._unechoed = min(self._unechoed + int(sounding), MAX_DELAY)
        shift_in(self._played, frame)
        bands = band_powers(self._played)
        bands += np.float32(DISTORTION) * bands.sum()
        self._tail = self._tail * np.float32(TAIL_DECAY) + bands * np.float32(TAIL_SHARE)
        shift_in(self._sources, (bands + self._tail)[None])

    def predict(self, microphone: Samples, bands: Samples, noise: Samples) -> Samples | None:
        """The expected power of the echo in each band, or None if there can be no echo.

        `bands` holds the band powers of the end of `microphone`.
        """
        if not self.active:
            return None
        above_noise = np.maximum(bands - noise, 0)
        shift_in(self._microphone_bands, above_noise[None])
        self._until_search -= 1
        if self._until_search <= 0 and above_noise.sum() > 3 * noise.sum():
            self._search(microphone)
        if self._delay is None:
            self._estimating_for = INITIAL_ESTIMATE_FOR
            return None
        if self._estimating_for:
            self._estimating_for -= 1
            self._estimate_gains(self._delay)
        source = self._source(self._delay)
        expected: Samples = source * self._microphone_sum / self._source_sum
        if source.sum() > MIN_PLAYED_POWER * power(15):
            self._adapt_gains(source, above_noise, expected)
        return expected

    def _source(self, delay: int) -> Samples:
        """The band powers that were played `delay` frames ago, give or take a frame."""
        end = len(self._sources) - delay
        source: Samples = self._sources[end - 2 : end + 1].max(axis=0)
        return source

    def _search(self, microphone: Samples) -> None:
        delay = find_delay(microphone[-COMPARED * FRAME :], self._played)
        if delay is not None:
            self._delay = delay
        self._until_search = 2 if self._delay is None else RECHECK_EVERY

    def _estimate_gains(self, delay: int) -> None:
        """No band gets less than the average gain, as little may have been played in it yet."""
        sources = np.sum([self._source(delay + age) for age in range(COMPARED)], axis=0)
        microphone = self._microphone_bands.sum(axis=0)
        self._source_sum = sources + np.float32(MIN_PLAYED_POWER)
        self._microphone_sum = np.maximum(
            microphone, sources * microphone.sum() / self._source_sum.sum()
        )

    def _adapt_gains(self, source: Samples, microphone: Samples, expected: Samples) -> None:
        decay = np.float32(1 - 1 / GAIN_MEMORY)
        # Capped, so that the user's voice is not taken for a louder echo.
        self._microphone_sum = self._microphone_sum * decay + np.minimum(
            microphone, np.float32(MARGIN) * expected
        )
        self._source_sum = self._source_sum * decay + source
        self._missing_for = (
            self._missing_for + 1 if microphone.sum() < MISSING_RATIO * expected.sum() else 0
        )
        if self._missing_for >= MISSING_FOR:
            self._delay, self._missing_for, self._unechoed = None, 0, 0
