"""The Kokoro voice engine, decoded in windows so that audio starts early.

As with Piper, a phrase is encoded together with its neighbours and then cut out. The decoder's
excitation signal restarts with each phrase, so phrases are joined by a crossfade.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from piper import PhonemeType, PiperConfig

from models.catalogue import KOKORO
from models.inference import onnx_session
from models.store import Store
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples
from services.tts.loudness import CALIBRATION, Loudness
from services.tts.phonemes import Phonemes
from services.tts.voice import Pace, Phrase, Sound

THREADS = 2

_HOP = 600  # samples in a frame: 25 ms
_CONTEXT = 4  # frames on each side of a window; the decoder sees no further
_FIRST_WINDOW, _LARGEST_WINDOW = 14, 60  # frames
_GROWTH = 1.5  # each window must be ready before the last has been played
_LEAD_IN = 2  # frames kept of the opening silence, because the first sound can begin there
_FADE = 240  # samples
_STYLES = (510, 1, 256)  # one for each length of text, in phonemes
_TIMBRE = np.s_[..., :128]  # the half of a style that the decoder reads

# The first letter of a voice's name. Its Japanese and Chinese voices do not read espeak's phonemes.
_ESPEAK_VOICES = {
    "a": "en-us", "b": "en", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br",
}  # fmt: skip
# Kokoro was trained with one letter for each of these.
_LETTERS = {
    "aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "əʊ": "Q", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ",  # noqa: RUF001
}  # fmt: skip
_AMERICAN_LETTERS = {"ɚ": "əɹ", "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ː": "", "ɾ": "T", "ʔ": "t"}  # noqa: RUF001


class KokoroVoice:
    sample_rate = 24_000

    def __init__(self, model: Path, styles: Path, speed: float = 1) -> None:
        if styles.stat().st_size != 4 * np.prod(_STYLES):
            raise ValueError("it is not the size of a Kokoro voice")
        self._styles = np.fromfile(styles, "<f4").reshape(_STYLES)
        self._speed = np.array([speed], np.float32)
        tokenizer = json.loads((model / "tokenizer.json").read_bytes())
        self._ids: dict[str, int] = tokenizer["model"]["vocab"]
        language = _espeak_voice(styles.stem)
        self.english = language.startswith("en")
        self.pace = Pace.heavy(speed)
        ids = {sound: [number] for sound, number in self._ids.items()}
        self._phonemes = Phonemes(
            PiperConfig(len(ids), 1, self.sample_rate, language, ids, PhonemeType.ESPEAK),
            _LETTERS | (_AMERICAN_LETTERS if language == "en-us" else {}),
        )
        # The decoder is calibrated for one timbre. In its own, a lone word is 15 dB too soft.
        calibration, _ = self._phonemes.around(CALIBRATION)
        self._styles[_TIMBRE] = self._styles[len(calibration)][_TIMBRE]
        self._encoder = onnx_session(model / "encoder.onnx", THREADS)
        self._decoder = _Decoder(model / "decoder.onnx", *self._encode(CALIBRATION)[1:])
        self._window = _FIRST_WINDOW
        # The audio past the end of the last window, for the crossfade.
        self._overlap: Samples | None = None
        self._loudness = Loudness()
        self._loudness.calibrate(self.say)

    def say(self, phrase: Phrase) -> Iterator[Sound]:
        (start, *ends, length), *tracks = self._encode(phrase)
        yield Sound(np.empty(0, np.float32))
        if not phrase.before:
            start, self._overlap = max(0, start - _LEAD_IN), None
            self._window = _FIRST_WINDOW
        until = length if phrase.words[-1].mark else ends[-1]
        pending = [(frame, word.end) for frame, word in zip(ends, phrase.words, strict=True)]
        while pending or start < until:
            stop = min(start + self._window, until)
            heard = [((frame - start) * _HOP, end) for frame, end in pending if frame <= stop]
            del pending[: len(heard)]
            yield Sound(self._window_of(tracks, start, stop), tuple(heard))
            start = stop

    def _encode(self, phrase: Phrase) -> tuple[list[int], Samples, Samples, Samples]:
        """The frames of the start, each word's end and the end, then the decoder's inputs."""
        phonemes, edges = self._phonemes.around(phrase)
        phonemes = phonemes[: len(self._styles)]  # only a number of some forty digits has more
        style = self._styles[max(0, len(phonemes) - 1)]
        ids = np.array([[0, *(self._ids[sound] for sound in phonemes), 0]])
        inputs = {"input_ids": ids, "style": style, "speed": self._speed}
        durations, frames, excitation = self._encoder.run(None, inputs)
        after_phonemes = np.cumsum(durations.ravel().astype(int))
        return (
            after_phonemes[[*np.minimum(edges, len(phonemes)), -1]].tolist(),
            frames,
            excitation,
            style,
        )

    def _window_of(self, tracks: list[Samples], start: int, stop: int) -> Samples:
        if start == stop:
            return np.empty(0, np.float32)
        self._window = min(round(_GROWTH * self._window), _LARGEST_WINDOW)
        decoded = self._decoder.decode(tracks, start, stop)
        samples, overlap = np.split(decoded, [(stop - start) * _HOP])
        if self._overlap is not None:
            samples[:_FADE] += (self._overlap - samples[:_FADE]) * np.linspace(1, 0, _FADE)
        self._overlap = overlap[:_FADE] if len(overlap) else None
        return self._loudness.level(samples)


def load(name: str, settings: Settings, store: Store) -> KokoroVoice:
    if settings.voice_speaker is not None:
        raise Unavailable("A Kokoro voice has only one speaker. Unset voice_speaker.")
    styles = store.get(name)  # first, so that a misspelt name costs no large download
    return KokoroVoice(store.get(KOKORO), styles, settings.voice_speed)


class _Decoder:
    """Normalises every window by the statistics of one whole sentence, so that windows agree."""

    def __init__(self, model: Path, *sentence: Samples) -> None:
        self._session = onnx_session(model, THREADS)
        self._names = [value.name for value in self._session.get_inputs()]
        unknown = [np.zeros((1, 1, 1), np.float32)] * (len(self._session.get_outputs()) - 1)
        inputs = dict(zip(self._names, [*sentence, np.array(False), *unknown], strict=True))
        _, *self._statistics = self._session.run(None, inputs)

    def decode(self, tracks: list[Samples], start: int, stop: int) -> Samples:
        """From `start` on, through the context that follows `stop`."""
        frames, excitation, style = tracks
        first, last = max(0, start - _CONTEXT), stop + _CONTEXT
        window = [
            frames[..., 2 * first : 2 * last],
            excitation[..., first * _HOP : last * _HOP],
            style,
        ]
        inputs = dict(zip(self._names, [*window, np.array(True), *self._statistics], strict=True))
        samples: Samples = self._session.run(["waveform"], inputs)[0].ravel()
        return samples[(start - first) * _HOP :]


def _espeak_voice(name: str) -> str:
    """A file that is not named as Kokoro's own voices are is taken for American English."""
    initial = re.match(r"(?:kokoro-)?([a-z])[fm]_", name.lower())
    if initial and initial[1] not in _ESPEAK_VOICES:
        raise ValueError("Kokoro's Japanese and Chinese voices are not supported")
    return _ESPEAK_VOICES[initial[1] if initial else "a"]
