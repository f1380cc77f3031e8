"""A streaming transducer on sherpa-onnx, such as Kroko.

The encoder runs only on whole chunks, so the last words come out only once silence has filled
the last chunk. Chunks differ threefold between models, so that padding is measured at load.
"""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import sherpa_onnx

from models.inference import onnx_session
from models.store import Store
from schemas.hearing import SPEECH_RATE
from services.asr.open_turn import Purpose
from services.runtime.settings import Settings
from services.speech.pcm import Samples

LATE_TOKEN_S = 0.3  # allowed for a token to come after its sound, and so in the next chunk
MAX_CHUNK_S = 10
_FRAME = np.zeros(SPEECH_RATE // 100, np.float32)
_NOTHING = _FRAME[:0]


class Transducer:
    is_metered = False

    def __init__(self, folder: Path, language: str) -> None:
        _try_in_another_process(folder)
        self._model = _load_model(folder)
        self._tail = _tail_padding(self._model)
        tokens = (folder / "tokens.txt").read_text(encoding="utf-8-sig")
        _check_tokens(folder, tokens)
        spelling = re.sub(r"<\w+>", "", tokens)  # less <blk> and its like
        self._has_case = spelling not in (spelling.lower(), spelling.upper())
        self._has_stops = bool(re.search(r"[.\u3002\u0964]", spelling))
        self._language = language
        self._one_at_a_time = asyncio.Lock()
        self._stream = self._model.create_stream()
        self._fed: Samples | None = _NOTHING  # None once the stream has been padded

    async def recognise(self, speech: Samples, purpose: Purpose) -> str:
        async with self._one_at_a_time:
            text = await asyncio.to_thread(self._read, speech, purpose is not Purpose.PARTIAL)
        return self._as_written(text, purpose)

    def _read(self, speech: Samples, to_the_end: bool) -> str:
        """Decodes only the audio that is new since the last call.

        A stream that has been padded cannot be continued, because the padding might split a word.
        """
        fed = self._fed
        if fed is None or not np.array_equal(speech[: len(fed)], fed):
            self._stream, fed = self._model.create_stream(), _NOTHING
        self._fed = None if to_the_end else speech
        new = np.concatenate([speech[len(fed) :], self._tail if to_the_end else _NOTHING])
        return _decode(self._model, self._stream, new)

    def _as_written(self, text: str, purpose: Purpose) -> str:
        if not any(character.isalnum() for character in text):
            return ""
        if not self._has_case:
            text = text.capitalize()
            if self._language == "en":
                text = re.sub(r"\bi\b", "I", text)
        # The broker treats text without a full stop as an unfinished sentence, and would wait
        # longer at every turn.
        return f"{text}." if purpose is Purpose.FINAL and not self._has_stops else text


def _load_model(folder: Path) -> sherpa_onnx.OnlineRecognizer:
    return sherpa_onnx.OnlineRecognizer.from_transducer(
        tokens=str(folder / "tokens.txt"),
        encoder=_part(folder, "encoder", eight_bit=True),
        decoder=_part(folder, "decoder", eight_bit=False),  # too small to benefit from 8 bits
        joiner=_part(folder, "joiner", eight_bit=True),
        num_threads=1,
    )


def _part(folder: Path, name: str, eight_bit: bool) -> str:
    """Published folders hold each part in several precisions, under names with a training epoch."""
    files = sorted(folder.glob(f"*{name}*.onnx"))
    if not files:
        raise ValueError(f"it has no {name}.onnx")
    return str(min(files, key=lambda file: ("int8" in file.name) != eight_bit))


def _check_tokens(folder: Path, tokens: str) -> None:
    """Checks that the token table is complete, so that recognition cannot fail in mid-turn."""
    decoder = onnx_session(Path(_part(folder, "decoder", eight_bit=False)))
    needed = int(decoder.get_modelmeta().custom_metadata_map.get("vocab_size", 0))
    if len(tokens.splitlines()) < needed:
        raise ValueError(f"its tokens.txt should have {needed} lines, so it is another model's")


def _tail_padding(model: sherpa_onnx.OnlineRecognizer) -> Samples:
    """The silence that flushes the last words: one chunk and its look-ahead.

    That is how much audio a new stream needs before it is ready, so it is measured on one.
    """
    stream = model.create_stream()
    for frames in range(1, 100 * MAX_CHUNK_S):
        stream.accept_waveform(SPEECH_RATE, _FRAME)
        if model.is_ready(stream):
            return np.zeros(frames * len(_FRAME) + round(LATE_TOKEN_S * SPEECH_RATE), np.float32)
    raise ValueError("it does not stream")


def _decode(
    model: sherpa_onnx.OnlineRecognizer, stream: sherpa_onnx.OnlineStream, samples: Samples
) -> str:
    stream.accept_waveform(SPEECH_RATE, samples)
    while model.is_ready(stream):
        model.decode_stream(stream)
    return str(model.get_result(stream)).strip()


def _try_in_another_process(folder: Path) -> None:
    """sherpa-onnx ends the process, without an exception, when it cannot load a model."""
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        last_words = trial.stderr.strip().rpartition("\n")[2].rstrip(".!")
        raise ValueError(f"sherpa-onnx stopped on it ({last_words[-200:]})")


if __name__ == "__main__":
    on_trial = _load_model(Path(sys.argv[1]))
    _decode(on_trial, on_trial.create_stream(), _tail_padding(on_trial))


def load(folder: Path, settings: Settings, _store: Store) -> Transducer:
    return Transducer(folder, settings.language)
