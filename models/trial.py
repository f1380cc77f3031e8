"""Loads a download once, so that one that cannot be used gives way to the next source.

It is done in a child process, as some loaders end the process when they meet a bad file.
"""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

Loader = Literal["whisper", "gguf"]

_NO_FAULT = "no fault"
# Want of memory, or a CPU that is too old. Another download would fare no better.
_NOT_THE_FILES_FAULT = (-signal.SIGKILL, -signal.SIGILL)


def fault(loader: Loader, folder: Path) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        child = subprocess.run(
            [sys.executable, "-P", __file__, loader, folder.absolute()],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    if child.stdout.endswith(_NO_FAULT) or child.returncode in _NOT_THE_FILES_FAULT:
        return None
    return child.stderr.strip().rpartition("\n")[2][:200].rstrip(".") or "its loader crashed"


def _load_whisper(folder: Path) -> object:
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    if tokenizer.decode(tokenizer.encode(" Yes.", add_special_tokens=False).ids) != " Yes.":
        raise ValueError("its tokenizer garbles text")
    return ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=1)


def _load_gguf(folder: Path) -> object:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(next(folder.glob("*.gguf")))
    params.hostnames, params.port = ["trial.sock"], 1  # a Unix socket, so that no port is opened
    params.n_ctx, params.n_parallel, params.verbosity = 256, 1, 1
    params.ui = params.warmup = params.fit_params = False
    return xllamacpp.Server(params)


def _try(loader: str, folder: str) -> None:
    try:
        _held = {"whisper": _load_whisper, "gguf": _load_gguf}[loader](Path(folder))
    except (ImportError, MemoryError):
        _held = None  # this machine's fault, which the service reports with its cure
    print(_NO_FAULT, end="", flush=True)
    os._exit(0)  # llama.cpp is slow to stop in good order


if __name__ == "__main__":
    _try(*sys.argv[1:])
