"""Separates the user from the room's noise and from Deskmate's own voice.

AEC3 removes echo well, but much of the user with it: on headphones it erased a whole "stop" four
seconds into a reply. So it gets only the bands that the echo can fill, and the rest pass untouched.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from livekit import rtc
from numpy.typing import NDArray

from schemas.hearing import SPEECH_RATE
from services.audio.bands import EDGES_HZ, NoiseFloor, band_powers, keep_bands, shift_in
from services.audio.echo_path import COMPARED, MARGIN, EchoPath
from services.audio.frames import FRAME, power
from services.audio.silero import Silero
from services.speech.pcm import Samples, from_pcm, to_pcm

FAINTEST = power(-62)  # a word 20 dB under a normal level still peaks far above this
NOISE_MARGIN = power(9)  # the floor is a minimum, and steady noise flickers this far above it
# Under this share of the echo, what sticks out of a weak band is the loudspeaker's own rattle.
RATTLE = power(-18)
ECHO_MATTERS = power(-15)  # of what is heard
CLEAR = power(3)  # over the whole echo; a ringing room's leftovers stayed under it
AGREES = power(-15)  # of a band's excess, left by AEC3
_HISS = EDGES_HZ[:-1] > 3000


@dataclass(frozen=True, slots=True)
class CleanFrame:
    """One frame, with the echo taken out."""

    samples: Samples
    speech: float  # probability
    level: float  # the power that neither noise nor echo explains
    hissing: bool = False  # most of that is high, as in an "s"
    ringing: bool = False  # the loudspeaker sounds, or just did
    maybe_echo: bool = False
    echo_unknown: bool = False  # it may be an echo that has not been found yet


class AudioFrontEnd:
    def __init__(self, vad: Path) -> None:
        self._silero = Silero(vad)
        self._canceller = rtc.AudioProcessingModule(echo_cancellation=True)
        self._path = EchoPath()
        self._floor = NoiseFloor()
        self._raw = np.zeros(COMPARED * FRAME, np.float32)
        self._cancelled = np.zeros(2 * FRAME, np.float32)

    def step(self, microphone: Samples, played: Samples) -> CleanFrame:
        """`played` is the frame that was last handed to the loudspeaker."""
        shift_in(self._raw, microphone)
        self._path.play(played)
        if self._path.ringing:
            self._cancel(microphone, played)
        bands = band_powers(self._raw)
        noise = self._floor.step(bands)
        echo = self._path.expect(self._raw, bands, noise)
        excess = bands - np.float32(NOISE_MARGIN) * noise
        samples, echoing = microphone, False
        if echo is not None:
            samples = self._blend(bands + noise > np.float32(MARGIN) * echo)
            excess = self._beyond_echo(excess, echo)
            echoing = bool(echo.sum() > ECHO_MATTERS * bands.sum())
        excess = np.maximum(excess, 0)
        level = float(excess.sum())
        level = level if level > FAINTEST else 0
        unknown = self._path.ringing and self._path.unknown
        return CleanFrame(
            samples,
            speech=self._silero.step(samples, audible=level > 0),
            level=level,
            hissing=level > 0 and float(excess[_HISS].sum()) > level / 2,
            ringing=self._path.ringing,
            maybe_echo=echoing or unknown,
            echo_unknown=unknown,
        )

    def _cancel(self, microphone: Samples, played: Samples) -> None:
        frame = _aec_frame(microphone)
        self._canceller.process_reverse_stream(_aec_frame(played))
        self._canceller.process_stream(frame)
        shift_in(self._cancelled, from_pcm(bytes(frame.data)))

    def _beyond_echo(self, excess: Samples, echo: Samples) -> Samples:
        """What stands clear of the echo counts at once. What barely does needs AEC3 to agree."""
        excess = np.maximum(excess - np.float32(MARGIN) * echo, 0)
        if excess.sum() < CLEAR * echo.sum():
            passed = band_powers(self._cancelled) > np.float32(AGREES) * excess
            excess *= passed | _HISS  # AEC3 is deaf to an "s", which starts many a "stop"
        return excess if excess.sum() > RATTLE * echo.sum() else np.zeros_like(excess)

    def _blend(self, untouched: NDArray[np.bool]) -> Samples:
        removed = self._raw[-len(self._cancelled) :] - self._cancelled
        return self._cancelled[-FRAME:] + keep_bands(removed, untouched.astype(np.float32))


def _aec_frame(samples: Samples) -> rtc.AudioFrame:
    return rtc.AudioFrame(bytearray(to_pcm(samples)), SPEECH_RATE, 1, FRAME)
