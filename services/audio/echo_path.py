"""How much of what was just played can be in the microphone now.

The path is a delay and a gain for each band. Unlike a cancelling filter it ignores phase, so it is
learnt within a syllable and outlasts drifting clocks, glitches and a distorting loudspeaker.
"""

import numpy as np

from services.audio.bands import BANDS, band_powers, shift_in
from services.audio.frames import FRAME, frames, power
from services.speech.pcm import Samples

LONGEST_DELAY = frames(0.45)
COMPARED = frames(0.25)  # of the microphone, against what was played
RINGS_FOR = LONGEST_DELAY + frames(0.35)
SOUNDING = power(-55)
# Real loudspeakers scored 10 to 50 within 80 ms of their first sound; other voices, under 7.
MATCH = 7.0
RECHECK_EVERY = frames(0.2)  # a glitch in the device moves the delay

# An echo's bands stray this far above their average. What rises higher is someone else.
MARGIN = power(8)
TAIL_SHARE, TAIL_DECAY = 0.1, 0.82  # a frame's ringing: that of a room which takes 0.7 s to die
DISTORTION = power(-32)  # of the whole sound, spilt into each band
GUESS_FOR = frames(0.12)  # a newly found echo is taken at face value while it swells
MEMORY = frames(1.5)
GONE = power(-17)  # so far under what is expected, the loudspeaker has been muted or unplugged
GONE_FOR = frames(0.25)

SPAN = 12_288  # samples, covering LONGEST_DELAY and COMPARED
_BEFORE = 3 * FRAME


def find_delay(heard: Samples, played: Samples) -> int | None:
    """The delay in frames at which `heard` holds `played`, if it does. Both end now.

    The correlation is whitened, which makes an echo a spike with next to nothing before it.
    """
    cross = np.fft.rfft(_tapered(heard), SPAN) * np.fft.rfft(_tapered(played)).conj()
    cross /= np.abs(cross) + np.float32(1e-12)
    correlation = np.abs(np.roll(np.fft.irfft(cross), _BEFORE - len(heard)))
    delay = int(correlation[_BEFORE : _BEFORE + LONGEST_DELAY * FRAME].argmax())
    before = np.sqrt(np.mean(correlation[delay : delay + _BEFORE - 8] ** 2))
    return round(delay / FRAME) if correlation[_BEFORE + delay] > MATCH * before else None


def _tapered(sound: Samples) -> Samples:
    """Two sharp edges would match each other."""
    ramp = np.linspace(0, 1, FRAME // 2, dtype=np.float32)
    tapered = sound.copy()
    tapered[: len(ramp)] *= ramp
    tapered[-len(ramp) :] *= ramp[::-1]
    return tapered


class EchoPath:
    def __init__(self) -> None:
        self._played = np.zeros(SPAN, np.float32)
        self._sources = np.zeros((LONGEST_DELAY + COMPARED + 2, BANDS), np.float32)
        self._heard = np.zeros((COMPARED, BANDS), np.float32)
        self._tail = np.zeros(BANDS, np.float32)
        self._heard_sum = self._source_sum = np.zeros(BANDS, np.float32)
        self._delay: int | None = None
        self._rings_for = 0
        self._until_search = 0
        self._guessing_for = GUESS_FOR
        self._missing_for = 0
        self._unechoed = 0  # frames that were played and never came back

    @property
    def ringing(self) -> bool:
        """The loudspeaker sounds, or did a moment ago."""
        return self._rings_for > 0

    @property
    def unknown(self) -> bool:
        """No echo has been found, but it is too early to say that these are headphones."""
        return self._delay is None and self._unechoed < LONGEST_DELAY

    def play(self, frame: Samples) -> None:
        sounding = np.vecdot(frame, frame) > SOUNDING * FRAME
        self._rings_for = RINGS_FOR if sounding else max(0, self._rings_for - 1)
        if not self.ringing:
            return
        self._unechoed = min(self._unechoed + int(sounding), LONGEST_DELAY)
        shift_in(self._played, frame)
        bands = band_powers(self._played)
        bands += np.float32(DISTORTION) * bands.sum()
        self._tail = self._tail * np.float32(TAIL_DECAY) + bands * np.float32(TAIL_SHARE)
        shift_in(self._sources, (bands + self._tail)[None])

    def expect(self, heard: Samples, bands: Samples, noise: Samples) -> Samples | None:
        """The echo's likely power in `bands`, the end of `heard`. None if there can be none."""
        if not self.ringing:
            return None
        above_noise = np.maximum(bands - noise, 0)
        shift_in(self._heard, above_noise[None])
        self._until_search -= 1
        if self._until_search <= 0 and above_noise.sum() > 3 * noise.sum():
            self._search(heard)
        if self._delay is None:
            self._guessing_for = GUESS_FOR
            return None
        if self._guessing_for:
            self._guessing_for -= 1
            self._guess(self._delay)
        source = self._source(self._delay)
        expected: Samples = source * self._heard_sum / self._source_sum
        if source.sum() > SOUNDING * power(15):
            self._learn(source, above_noise, expected)
        return expected

    def _source(self, delay: int) -> Samples:
        """What was played then, give or take a frame."""
        end = len(self._sources) - delay
        source: Samples = self._sources[end - 2 : end + 1].max(axis=0)
        return source

    def _search(self, heard: Samples) -> None:
        delay = find_delay(heard[-COMPARED * FRAME :], self._played)
        if delay is not None:
            self._delay = delay
        self._until_search = 2 if self._delay is None else RECHECK_EVERY

    def _guess(self, delay: int) -> None:
        """No band is put under the average, as it may hardly have been played yet."""
        sources = np.sum([self._source(delay + age) for age in range(COMPARED)], axis=0)
        heard = self._heard.sum(axis=0)
        self._source_sum = sources + np.float32(SOUNDING)
        self._heard_sum = np.maximum(heard, sources * heard.sum() / self._source_sum.sum())

    def _learn(self, source: Samples, heard: Samples, expected: Samples) -> None:
        keep = np.float32(1 - 1 / MEMORY)
        # Capped, so that the user's voice is not taken for a louder echo.
        self._heard_sum = self._heard_sum * keep + np.minimum(heard, np.float32(MARGIN) * expected)
        self._source_sum = self._source_sum * keep + source
        self._missing_for = self._missing_for + 1 if heard.sum() < GONE * expected.sum() else 0
        if self._missing_for >= GONE_FOR:
            self._delay, self._missing_for, self._unechoed = None, 0, 0
