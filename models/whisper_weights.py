"""Reads the weights in a CTranslate2 `model.bin`, which is the form that Whispers come in."""

import math
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_OLDEST_VERSION = 4  # earlier files do not name each tensor's type
_TYPES = ("f4", "i1", "i2", "i4", "f2", "u2")  # by CTranslate2's numbering; the last is bfloat16


class Weights:
    """The file is mapped, so only the tensor in use is held in memory."""

    def __init__(self, file: Path) -> None:
        self._bytes = np.memmap(file, np.uint8, "r")
        self._position = 0
        self._tensors: dict[str, NDArray[np.generic]] = {}
        try:
            self._read_index()
        except (struct.error, LookupError, ValueError) as error:
            raise ValueError(f"{file.name} is damaged, or is not a CTranslate2 Whisper") from error

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        stored = self._tensors[name]
        if stored.dtype == np.uint16:
            return (stored.astype(np.uint32) << 16).view(np.float32)
        tensor = stored.astype(np.float32)
        if stored.dtype.kind == "i":
            tensor /= self[f"{name}_scale"].reshape(-1, *[1] * (tensor.ndim - 1))
        return tensor

    def layers(self, half: str) -> list[str]:
        """The names of the layers in the "encoder" or the "decoder"."""
        names = (f"{half}/layer_{index}" for index in range(len(self._tensors)))
        return [name for name in names if f"{name}/ffn/linear_0/weight" in self]

    def _read_index(self) -> None:
        if self._number("I") < _OLDEST_VERSION or self._name() != "WhisperSpec":
            raise ValueError("unknown header")
        self._number("I")  # the revision
        for _ in range(self._number("I")):
            name = self._name()
            shape = [self._number("I") for _ in range(self._number("B"))]
            dtype, size = _TYPES[self._number("B")], self._number("I")
            flat = np.frombuffer(self._bytes, dtype, math.prod(shape), self._position)
            self._tensors[name] = flat.reshape(shape)
            self._position += size
        for _ in range(self._number("I")):  # tensors that are equal are stored once
            alias = self._name()
            self._tensors[alias] = self._tensors[self._name()]

    def _number(self, code: str) -> int:
        (value,) = struct.unpack_from(f"<{code}", self._bytes.data, self._position)
        self._position += struct.calcsize(code)
        return int(value)

    def _name(self) -> str:
        length = self._number("H")  # with its closing zero
        self._position += length
        return self._bytes[self._position - length : self._position - 1].tobytes().decode()
