"""Separates the user's voice from background noise and from the echo of Deskmate's voice.

AEC3 removes echo well, but also removes much of the user's speech: on headphones it erased a whole
"stop" four seconds into a reply. So its output is used only in the bands that the echo can fill,
and the other bands pass through unchanged.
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

MIN_LEVEL = power(-62)  # a word 20 dB under a normal level still peaks far above this
NOISE_MARGIN = power(9)  # the noise floor is a minimum, and steady noise varies this far above it
# Excess power below this share of the echo is the loudspeaker's own rattle in a weak band.
MIN_SHARE_OF_ECHO = power(-18)
SIGNIFICANT_ECHO = power(-15)  # as a share of the microphone's power
# Relative to the total echo; residual echo in a reverberant room stayed below it.
CLEAR_OF_ECHO = power(3)
MIN_AEC_RESIDUAL = power(-15)  # the share of a band's excess power that must remain after AEC3
_HISS = EDGES_HZ[:-1] > 3000


@dataclass(frozen=True, slots=True)
class CleanFrame:
    """One frame, with the echo taken out."""

    samples: Samples
    speech: float  # the probability of speech
    level: float  # the power that neither noise nor echo explains
    hissing: bool = False  # most of `level` is at high frequencies, as in an "s"
    playback_active: bool = False  # the loudspeaker is playing, or was a moment ago
    maybe_echo: bool = False
    echo_unknown: bool = False  # the sound may be an echo whose delay has not been found yet


class AudioFrontEnd:
    def __init__(self, vad: Path) -> None:
        self._silero = Silero(vad)
        self._canceller = rtc.AudioProcessingModule(echo_cancellation=True)
        self._echo_path = EchoPath()
        self._noise_floor = NoiseFloor()
        self._raw = np.zeros(COMPARED * FRAME, np.float32)
        self._cancelled = np.zeros(2 * FRAME, np.float32)

    def step(self, microphone: Samples, played: Samples) -> CleanFrame:
        """`played` is the frame that was last handed to the loudspeaker."""
        shift_in(self._raw, microphone)
        self._echo_path.play(played)
        if self._echo_path.active:
            self._cancel(microphone, played)
        bands = band_powers(self._raw)
        noise = self._noise_floor.step(bands)
        echo = self._echo_path.predict(self._raw, bands, noise)
        excess = bands - np.float32(NOISE_MARGIN) * noise
        samples, echoing = microphone, False
        if echo is not None:
            samples = self._blend(bands + noise > np.float32(MARGIN) * echo)
            excess = self._beyond_echo(excess, echo)
            echoing = bool(echo.sum() > SIGNIFICANT_ECHO * bands.sum())
        excess = np.maximum(excess, 0)
        level = float(excess.sum())
        level = level if level > MIN_LEVEL else 0
        unknown = self._echo_path.active and self._echo_path.unknown
        return CleanFrame(
            samples,
            speech=self._silero.step(samples, audible=level > 0),
            level=level,
            hissing=level > 0 and float(excess[_HISS].sum()) > level / 2,
            playback_active=self._echo_path.active,
            maybe_echo=echoing or unknown,
            echo_unknown=unknown,
        )

    def _cancel(self, microphone: Samples, played: Samples) -> None:
        frame = _aec_frame(microphone)
        self._canceller.process_reverse_stream(_aec_frame(played))
        self._canceller.process_stream(frame)
        shift_in(self._cancelled, from_pcm(bytes(frame.data)))

    def _beyond_echo(self, excess: Samples, echo: Samples) -> Samples:
        """The part of `excess` that the echo does not explain.

        Power well above the echo counts at once. Power barely above it counts only in the bands
        where it also survives AEC3.
        """
        excess = np.maximum(excess - np.float32(MARGIN) * echo, 0)
        if excess.sum() < CLEAR_OF_ECHO * echo.sum():
            passed = band_powers(self._cancelled) > np.float32(MIN_AEC_RESIDUAL) * excess
            excess *= passed | _HISS  # AEC3 removes an "s", such as the start of "stop"
        return excess if excess.sum() > MIN_SHARE_OF_ECHO * echo.sum() else np.zeros_like(excess)

    def _blend(self, untouched: NDArray[np.bool]) -> Samples:
        removed = self._raw[-len(self._cancelled) :] - self._cancelled
        return self._cancelled[-FRAME:] + keep_bands(removed, untouched.astype(np.float32))


def _aec_frame(samples: Samples) -> rtc.AudioFrame:
    return rtc.AudioFrame(bytearray(to_pcm(samples)), SPEECH_RATE, 1, FRAME)
