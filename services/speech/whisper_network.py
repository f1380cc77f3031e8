"""Runs Whisper's encoder and decoder on just the positions that are new.

Whisper was trained on 30 s windows, and without the silence that fills them it never stops writing.
Encoding that silence is most of the usual cost. So it is encoded once, and a sample of its keys
and values stands in for the rest of the window.
"""

import hashlib
import io
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from models.inference import Cancellation, onnx_session
from models.store import ModelError, Store
from services.speech.pcm import Samples

WINDOW = 1500  # positions, each of 20 ms
SILENT_LEVEL = -0.6  # of the log-mel spectrogram beside speech at the usual peak
ENCODER_STRIDE, DECODER_STRIDE = 16, 8  # between the silent positions that each half attends to
# How many positions each of those counts as. In the encoder, the full 16 mishears more commands.
ENCODER_WEIGHT, DECODER_WEIGHT = 4, 8

_FORMAT = 1  # of the derived files. Raise it when the graphs or the constants above change.
_ENCODER, _DECODER, _SILENCE = "encoder.onnx", "decoder.onnx", "silence.npz"

Cache = Samples  # shaped [2 * layers, heads, positions, head size]


@dataclass(frozen=True)
class Encoded:
    for_encoder: Cache
    for_decoder: Cache

    def __len__(self) -> int:
        return int(self.for_encoder.shape[2])

    def first(self, count: int) -> "Encoded":
        return Encoded(self.for_encoder[:, :, :count], self.for_decoder[:, :, :count])


class Network:
    """Any number of threads may use it at once."""

    def __init__(self, folder: Path, threads: int, cache: Store | None) -> None:
        files = _derived_files(folder, cache)
        self._encoder = onnx_session(files[_ENCODER], threads)
        self._decoder = onnx_session(files[_DECODER], threads)
        silence = files[_SILENCE]
        with np.load(silence if isinstance(silence, Path) else io.BytesIO(silence)) as saved:
            self._silence = Encoded(saved["for_encoder"], saved["for_decoder"])
            self.bands, self.vocabulary_size = int(saved["bands"]), int(saved["vocabulary_size"])

    def encode(
        self, mel: Samples, known: Encoded | None = None, cancellation: Cancellation | None = None
    ) -> Encoded:
        """All of `mel`, whose first positions are taken from `known` and not computed again."""
        known = self._silence.first(0) if known is None else known
        total = mel.shape[-1] // 2
        silence = self._silence.for_encoder[:, :, -(-total // ENCODER_STRIDE) :]
        past = np.concatenate([silence, known.for_encoder], axis=2)
        bias = _bias(silence, ENCODER_WEIGHT, total)
        new = _run_encoder(self._encoder, mel, len(known), past, bias, cancellation)
        return Encoded(
            np.concatenate([known.for_encoder, new.for_encoder], axis=2),
            np.concatenate([known.for_decoder, new.for_decoder], axis=2),
        )

    def decoder(self, encoded: Encoded, cancellation: Cancellation | None = None) -> "Decoder":
        silence = self._silence.for_decoder[:, :, -(-len(encoded) // DECODER_STRIDE) :]
        sound = np.concatenate([silence, encoded.for_decoder], axis=2)
        bias = _bias(silence, DECODER_WEIGHT, len(encoded))
        return Decoder(self._decoder, sound, bias, cancellation or Cancellation())


class Decoder:
    """Reads tokens against one sound. `attention` is that of the tokens that it last read."""

    def __init__(
        self,
        session: onnxruntime.InferenceSession,
        sound: Cache,
        bias: Samples,
        cancellation: Cancellation,
    ) -> None:
        self._run = partial(cancellation.run, session)
        self._names = _cache_names(session, "self_attention")
        self._inputs = dict(zip(_cache_names(session, "attention"), sound, strict=True))
        self._inputs["bias"] = bias
        self._cache = sound[:, :, :0]
        self.attention = np.empty((0, 0, 0), np.float32)  # [heads, tokens, silence then sound]

    def read(self, tokens: Sequence[int], wanted: Sequence[int] = (-1,)) -> Samples:
        """The logits for what follows each of the `wanted` ones among these tokens."""
        first = self._cache.shape[2]
        end = first + len(tokens)
        inputs = {
            "tokens": np.array(tokens, np.int64),
            "positions": np.arange(first, end),
            "wanted": np.array(wanted, np.int64),
            "mask": np.triu(np.full((len(tokens), end), -np.inf, np.float32), first + 1),
            **dict(zip(self._names, self._cache, strict=True)),
        }
        *new, logits, self.attention = self._run(self._inputs | inputs)
        self._cache = np.concatenate([self._cache, np.stack(new)], axis=2)
        return np.asarray(logits)

    def rewind(self, length: int) -> None:
        """Forgets all but the first tokens."""
        self._cache = self._cache[:, :, :length]


def _bias(silence: Cache, weight: float, positions: int) -> Samples:
    """Added to the attention scores, this makes one silent position count as several."""
    return np.pad(np.full(silence.shape[2], np.log(weight), np.float32), (0, positions))


def _cache_names(session: onnxruntime.InferenceSession, kind: str) -> list[str]:
    return [it.name for it in session.get_inputs() if f"/{kind}/" in it.name]


def _run_encoder(
    session: onnxruntime.InferenceSession,
    mel: Samples,
    first: int,
    past: Cache,
    bias: Samples,
    cancellation: Cancellation | None = None,
) -> Encoded:
    inputs = {
        "mel": np.pad(mel, ((0, 0), (0, 0), (2, 1)))[:, :, 2 * first :],
        "positions": np.arange(first, mel.shape[-1] // 2),
        "bias": bias,
        **dict(zip(_cache_names(session, "self_attention"), past, strict=True)),
    }
    outputs = np.stack((cancellation or Cancellation()).run(session, inputs))
    return Encoded(outputs[: len(past)], outputs[len(past) :])


def _derived_files(folder: Path, cache: Store | None) -> dict[str, Path] | dict[str, bytes]:
    """Making them takes seconds, so they are cached."""
    weights = (folder / "model.bin").resolve()
    status = weights.stat()
    made_from = f"{weights} {status.st_size} {status.st_ctime_ns} {_FORMAT}"
    name = f"whisper-{hashlib.sha256(os.fsencode(made_from)).hexdigest()[:16]}"

    def save(target: Path) -> None:
        for file, content in _derive(folder).items():
            (target / file).write_bytes(content)

    if cache:
        with suppress(ModelError):  # recognition still works if the cache cannot be written
            derived = cache.derived(name, save)
            return {file: derived / file for file in (_ENCODER, _DECODER, _SILENCE)}
    return _derive(folder)


def _derive(folder: Path) -> dict[str, bytes]:
    from models import whisper_graphs  # imports onnx, which a warm start does not need
    from models.whisper_weights import Weights

    weights = Weights(folder / "model.bin")
    width, bands, _ = weights["encoder/conv1/weight"].shape
    encoder = whisper_graphs.encoder(weights)
    heads, layers = width // whisper_graphs.HEAD_SIZE, len(weights.layers("encoder"))
    no_past = np.empty((2 * layers, heads, 0, whisper_graphs.HEAD_SIZE), np.float32)
    mel = np.full((1, bands, 2 * WINDOW), SILENT_LEVEL, np.float32)
    silence = _run_encoder(onnx_session(encoder), mel, 0, no_past, np.zeros(WINDOW, np.float32))
    saved = io.BytesIO()
    np.savez(
        saved,
        for_encoder=silence.for_encoder[:, :, ::ENCODER_STRIDE],
        for_decoder=silence.for_decoder[:, :, ::DECODER_STRIDE],
        bands=bands,
        vocabulary_size=len(weights["decoder/embeddings/weight"]),
    )
    alignment_heads = json.loads((folder / "config.json").read_bytes()).get("alignment_heads")
    last_layer = [(len(weights.layers("decoder")) - 1, head) for head in range(heads)]
    decoder = whisper_graphs.decoder(weights, alignment_heads or last_layer)
    return {_ENCODER: encoder, _DECODER: decoder, _SILENCE: saved.getvalue()}
