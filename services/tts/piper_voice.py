"""The Piper voice engine, decoded in windows so that audio starts early.

Phrases are joined as latent frames, before the decoder. The waveform is therefore continuous and in
phase across a join.
"""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from piper import PiperConfig
from piper.phoneme_ids import phonemes_to_ids

from models.inference import onnx_session
from models.store import Store
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples
from services.tts import piper_graph
from services.tts.loudness import Loudness
from services.tts.phonemes import Phonemes
from services.tts.voice import Pace, Phrase, Sound

THREADS = 2  # on a slow laptop, the second brings the first sound a third sooner

# In frames of 256 samples, about 12 ms.
_CONTEXT = 12  # on each side of a window; with this many its samples equal a whole run's
_FIRST_WINDOW = 16
_LARGEST_WINDOW = 64
_HELD = 5  # frames held back from an unfinished clause until the next words are known
# Frames beyond those still affect a window's last samples, by up to -16 dB, so windows are
# crossfaded.
_CROSSFADE = 128  # samples


@dataclass
class _Latents:
    """The latent frames of the phrases that are being joined."""

    frames: Samples  # [1, channels, time], from the decoder's left context on
    position: int = 0  # the index in `frames` of the first frame not yet decoded
    window: int = _FIRST_WINDOW
    overlap: Samples | None = None  # the audio past the end of the last window, for the crossfade
    word_ends: list[tuple[int, int]] = field(default_factory=list)  # (in `frames`, `Word.end`)


class PiperVoice:
    def __init__(
        self, model: Path, store: Store, speed: float = 1, speaker: str | None = None
    ) -> None:
        described = json.loads(Path(f"{model}.json").read_text(encoding="utf-8-sig"))
        self._config = config = PiperConfig.from_dict(described)
        self._phonemes = Phonemes(config)
        number = _speaker_number(config, speaker)
        self._speaker = {"sid": np.array([number])} if config.num_speakers > 1 else {}
        scales = [config.noise_scale, config.length_scale / speed, config.noise_w_scale]
        self._scales = np.array(scales, np.float32)
        is_heavy = described["audio"].get("quality") == "high"
        self.pace = Pace.heavy(speed) if is_heavy else Pace(speed)
        self.sample_rate = config.sample_rate
        self.english = config.espeak_voice.startswith("en")
        folder = piper_graph.halves(model, store)
        self._encoder = onnx_session(folder / piper_graph.ENCODER, THREADS)
        self._decoder = onnx_session(folder / piper_graph.DECODER, THREADS)
        self._latents: _Latents | None = None
        self._loudness = Loudness()
        self._loudness.calibrate(self.say)

    def say(self, phrase: Phrase) -> Iterator[Sound]:
        frames, begin, ends = self._encode(phrase)
        yield Sound(np.empty(0, np.float32))
        earlier = self._latents if phrase.before else None
        self._latents = latents = earlier or _Latents(frames[..., :0])
        shift = latents.frames.shape[-1] - begin
        latents.frames = np.concatenate([latents.frames, frames[..., begin:]], axis=-1)
        latents.word_ends += [
            (shift + frame, word.end) for frame, word in zip(ends, phrase.words, strict=True)
        ]
        if phrase.words[-1].mark:
            yield from self._decode_until(latents, latents.frames.shape[-1])
        else:
            yield from self._decode_until(latents, shift + ends[-1] - _HELD)
            used = max(0, latents.position - _CONTEXT)
            latents.frames = latents.frames[..., used : shift + ends[-1]]
            latents.position -= used
            latents.word_ends = [(frame - used, end) for frame, end in latents.word_ends]

    def _encode(self, phrase: Phrase) -> tuple[Samples, int, list[int]]:
        """The frames of a phrase amid its neighbours, where it begins, and where its words end."""
        phonemes, edges = self._phonemes.around(phrase)
        ids = phonemes_to_ids(phonemes, self._config.phoneme_id_map)
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": self._scales,
        }
        frames, durations = self._encoder.run(None, inputs | self._speaker)
        # The ids are a start mark and then the phonemes, each of them followed by a blank.
        after_phonemes = np.cumsum(durations.ravel().astype(int))[1::2]
        begin, *ends = after_phonemes[edges].tolist()
        return frames, begin if phrase.before else 0, ends

    def _decode_until(self, latents: _Latents, until: int) -> Iterator[Sound]:
        hop = self._config.hop_length
        while (start := latents.position) < until:
            stop = min(start + latents.window, until)
            decoded = self._decode(latents.frames, start, stop)
            samples, overlap = np.split(decoded, [(stop - start) * hop])
            if latents.overlap is not None:
                samples[:_CROSSFADE] += (latents.overlap - samples[:_CROSSFADE]) * np.linspace(
                    1, 0, _CROSSFADE
                )
            latents.overlap = overlap[:_CROSSFADE]
            ends = [
                ((frame - start) * hop, end) for frame, end in latents.word_ends if frame <= stop
            ]
            del latents.word_ends[: len(ends)]
            latents.position = stop
            latents.window = min(2 * latents.window, _LARGEST_WINDOW)
            yield Sound(self._loudness.level(samples), tuple(ends))

    def _decode(self, frames: Samples, start: int, stop: int) -> Samples:
        """From `start` on, through the context that follows `stop`."""
        hop, first = self._config.hop_length, max(0, start - _CONTEXT)
        inputs = {self._decoder.get_inputs()[0].name: frames[..., first : stop + _CONTEXT]}
        samples: Samples = self._decoder.run(None, inputs | self._speaker)[0].ravel()
        return samples[(start - first) * hop :]


def load(name: str, settings: Settings, store: Store) -> PiperVoice:
    return PiperVoice(store.get(name), store, settings.voice_speed, settings.voice_speaker)


def _speaker_number(config: PiperConfig, speaker: str | None) -> int:
    """A name comes first, as some voices name their speakers by numbers of their own."""
    if speaker is None:
        return config.default_speaker_id
    wanted = speaker.strip().lower()
    names = {name.lower(): number for name, number in config.speaker_id_map.items()}
    if wanted in names:
        return names[wanted]
    if wanted.isdecimal() and int(wanted) < config.num_speakers:
        return int(wanted)
    if config.num_speakers == 1:
        raise Unavailable("This voice has only one speaker. Unset voice_speaker.")
    nearest = ", ".join(difflib.get_close_matches(wanted, names, n=8, cutoff=0))
    raise Unavailable(
        f"This voice has no speaker {speaker!r}. Set voice_speaker to a number from 0 to "
        f"{config.num_speakers - 1}, or to a name. The nearest are: {nearest or 'none'}."
    )
