"""This machine's speed, measured once, and the threads and models that suit it.

A strong machine gets a better chat model. A slow one keeps the usual models, because the smaller
ones hear and answer too badly to be chosen for anybody. Every machine keeps the usual recogniser,
as the next size made as many errors on short requests.
"""

import os
import timeit
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

FILE = "hardware.json"
USUAL_CHAT_MODEL, BETTER_CHAT_MODEL = "smollm2-1.7b", "smollm3-3b"
MAX_THREADS = 8
MAX_SPEECH_THREADS = 4  # the newest sound is too short to share among more
# In GFLOPS over all threads. The usual chat model takes 1.3 s to answer at 200, and the better one
# is over twice the work, so it needs three times that to answer in about a second.
SLOW, STRONG = 60, 600
MIN_MEMORY_GB, MIN_GPU_MEMORY_GB = 12, 4  # for the better chat model
_MATRIX_SIZE = 512


class Hardware(BaseModel, frozen=True):
    version: Literal[1] = 1
    cpus: int  # logical ones
    gflops: float = 0  # of one core, in single precision; 0 until it is measured
    memory_gb: float = 0
    gpu: str | None = None  # one that this build of llama.cpp can use
    gpu_memory_gb: float = 0
    chat_model: str = USUAL_CHAT_MODEL  # the choice, which applies unless a setting names another

    @property
    def threads(self) -> int:
        """Half the logical CPUs, because the rest are hyperthreads or slow cores."""
        return min(max(self.cpus // 2, 2), self.cpus, MAX_THREADS)

    @property
    def is_slow(self) -> bool:
        return self.threads * self.gflops < SLOW

    @property
    def best_chat_model(self) -> str:
        is_strong = self.threads * self.gflops >= STRONG and self.memory_gb >= MIN_MEMORY_GB
        has_a_gpu = self.gpu_memory_gb >= MIN_GPU_MEMORY_GB
        return BETTER_CHAT_MODEL if is_strong or has_a_gpu else USUAL_CHAT_MODEL

    def __str__(self) -> str:
        text = f"{self.cpus} CPUs of {self.gflops:.0f} GFLOPS, {self.memory_gb:.0f} GB of memory"
        return f"{text}, {self.gpu}" if self.gpu else text


def load_hardware(folder: Path) -> Hardware:
    """The saved measurement. Without one, the usual models are chosen."""
    with suppress(OSError, ValidationError):
        saved = Hardware.model_validate_json((folder / FILE).read_bytes())
        return saved.model_copy(update={"cpus": usable_cpus()})
    return Hardware(cpus=usable_cpus())


def usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):  # not on macOS
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def measure() -> Hardware:
    """Takes the best of many short runs, so that other work on the machine matters little."""
    import numpy as np
    import psutil

    matrix = np.ones((_MATRIX_SIZE, _MATRIX_SIZE), np.float32)
    seconds = min(timeit.repeat(lambda: matrix @ matrix, number=4, repeat=20)) / 4
    gpu, gpu_bytes = _largest_gpu()
    return Hardware(
        cpus=usable_cpus(),
        gflops=round(2 * _MATRIX_SIZE**3 / seconds / 1e9),
        memory_gb=round(psutil.virtual_memory().total / 2**30),
        gpu=gpu,
        gpu_memory_gb=round(gpu_bytes / 2**30),
    )


def _largest_gpu() -> tuple[str | None, int]:
    try:
        import xllamacpp
    except ImportError:  # `llm` reports that, with the fix
        return None, 0
    kind = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    gpus = [it for it in xllamacpp.get_device_info() if it["type"] == kind]
    best = max(gpus, key=lambda gpu: gpu["memory_total"], default=None)
    return (best["description"], best["memory_total"]) if best else (None, 0)


if __name__ == "__main__":
    print(measure().model_dump_json())
