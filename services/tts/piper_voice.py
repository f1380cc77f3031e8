"""Piper, decoded in windows.

Phrases are joined as latent frames, before the decoder, which therefore draws one unbroken
waveform through the join, in phase on both sides.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from piper import PhonemeType, PiperConfig
from piper.phoneme_ids import phonemes_to_ids

from models.store import Store
from services.runtime.inference import onnx_session
from services.runtime.pcm import Samples
from services.tts import piper_graph
from services.tts.phonemes import Phonemes
from services.tts.voice import Phrase, Sound, Word

THREADS = 1  # a second one brings the first sound only 1 ms sooner

# In frames of 256 samples, about 12 ms.
_CONTEXT = 12  # on each side of a window; with this many its samples equal a whole run's
_FIRST_WINDOW = 16
_LARGEST_WINDOW = 64
_HELD = 5  # of an unfinished clause, until what really follows them is known
# Frames further off than that still sway a window's last samples, at up to -16 dB.
_BLEND = 128  # samples

# Encoded after an unfinished clause and thrown away, so that it does not sound finished.
_CONTINUATION = "then"

_CALIBRATION = Phrase((Word("Hello, this is how loudly I speak", 0, "."),))
_LEVEL_DB = -20  # RMS of the calibration sentence
_KNEE = 0.8  # louder peaks are rounded off


@dataclass
class _Tape:
    """The latent frames of the phrases that are being joined."""

    frames: Samples  # [1, channels, time], from the decoder's left context on
    position: int = 0  # in `frames`, of the first that has not been sounded
    window: int = _FIRST_WINDOW
    overhang: Samples | None = None  # how the last window would have gone on
    word_ends: list[tuple[int, int]] = field(default_factory=list)  # (in `frames`, `Word.end`)


class PiperVoice:
    def __init__(self, model: Path, store: Store, threads: int = THREADS) -> None:
        described = Path(f"{model}.json").read_text(encoding="utf-8-sig")
        self._config = config = PiperConfig.from_dict(json.loads(described))
        if config.phoneme_type != PhonemeType.ESPEAK:
            raise ValueError("it does not use espeak phonemes")
        self.sample_rate = config.sample_rate
        self.english = config.espeak_voice.startswith("en")
        folder = piper_graph.halves(model, store)
        self._encoder = onnx_session(folder / piper_graph.ENCODER, threads)
        self._decoder = onnx_session(folder / piper_graph.DECODER, threads)
        self._phonemes = Phonemes(config)
        several = config.num_speakers > 1
        self._speaker = {"sid": np.array([config.default_speaker_id])} if several else {}
        self._tape: _Tape | None = None
        # One gain for the voice's life, so loudness never jumps. This also warms the model up.
        self._gain = 1.0
        sample = np.concatenate([sound.samples for sound in self.say(_CALIBRATION)])
        self._gain = 10 ** (_LEVEL_DB / 20) / float(sample.std())

    def say(self, phrase: Phrase) -> Iterator[Sound]:
        frames, begin, ends = self._encode(phrase)
        yield Sound(np.empty(0, np.float32))
        earlier = self._tape if phrase.before else None
        self._tape = tape = earlier or _Tape(frames[..., :0])
        shift = tape.frames.shape[-1] - begin
        tape.frames = np.concatenate([tape.frames, frames[..., begin:]], axis=-1)
        tape.word_ends += [
            (shift + frame, word.end) for frame, word in zip(ends, phrase.words, strict=True)
        ]
        if phrase.words[-1].mark:
            yield from self._sound(tape, tape.frames.shape[-1])
        else:
            yield from self._sound(tape, shift + ends[-1] - _HELD)
            used = max(0, tape.position - _CONTEXT)
            tape.frames = tape.frames[..., used : shift + ends[-1]]
            tape.position -= used
            tape.word_ends = [(frame - used, end) for frame, end in tape.word_ends]

    def _encode(self, phrase: Phrase) -> tuple[Samples, int, list[int]]:
        """The frames of a phrase amid its neighbours, where it begins, and where its words end."""
        texts = [str(word) for word in (*phrase.before, *phrase.words)]
        spoken = len(texts)
        if not phrase.words[-1].mark:
            texts += phrase.after.split()
            if len(texts) - spoken < 2 and not phrase.after.endswith((".", "?", "!")):
                texts.append(_CONTINUATION)
        phonemes, word_ends = self._phonemes.of(texts)
        config = self._config
        ids = phonemes_to_ids(phonemes, config.phoneme_id_map)
        scales = [config.noise_scale, config.length_scale, config.noise_w_scale]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
        }
        frames, durations = self._encoder.run(None, inputs | self._speaker)
        # The ids are a start mark and then the phonemes, each of them followed by a blank.
        after_phonemes = np.cumsum(durations.ravel().astype(int))[1::2]
        edges = [0, *after_phonemes[word_ends[:spoken]].tolist()][len(phrase.before) :]
        return frames, edges[0], edges[1:]

    def _sound(self, tape: _Tape, until: int) -> Iterator[Sound]:
        hop = self._config.hop_length
        while (start := tape.position) < until:
            stop = min(start + tape.window, until)
            decoded = self._decode(tape.frames, start, stop)
            samples, overhang = np.split(decoded, [(stop - start) * hop])
            if tape.overhang is not None:
                samples[:_BLEND] += (tape.overhang - samples[:_BLEND]) * np.linspace(1, 0, _BLEND)
            tape.overhang = overhang[:_BLEND]
            ends = [((frame - start) * hop, end) for frame, end in tape.word_ends if frame <= stop]
            del tape.word_ends[: len(ends)]
            tape.position = stop
            tape.window = min(2 * tape.window, _LARGEST_WINDOW)
            yield Sound(_round_peaks(samples * np.float32(self._gain)), tuple(ends))

    def _decode(self, frames: Samples, start: int, stop: int) -> Samples:
        """From `start` on, through the context that follows `stop`."""
        hop, first = self._config.hop_length, max(0, start - _CONTEXT)
        inputs = {self._decoder.get_inputs()[0].name: frames[..., first : stop + _CONTEXT]}
        samples: Samples = self._decoder.run(None, inputs | self._speaker)[0].ravel()
        return samples[(start - first) * hop :]


def _round_peaks(samples: Samples) -> Samples:
    within = np.clip(samples, -_KNEE, _KNEE)
    room = 0.99 - _KNEE
    return (within + room * np.tanh((samples - within) / room)).astype(np.float32)
