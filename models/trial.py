"""Loads a download once as a test, so that the next source is tried if it is unusable.

The test runs in a child process, because some loaders end the process on a bad file.
"""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

Loader = Literal["whisper", "gguf"]

_LOADED = "model loaded"
# These signals mean too little memory or too old a CPU, which another download would not fix.
_MACHINE_FAILURES = (-signal.SIGKILL, -signal.SIGILL)


def load_error(loader: Loader, folder: Path) -> str | None:
    """Why the model in `folder` does not load, or None if its files are not to blame."""
    with tempfile.TemporaryDirectory() as scratch:
        child = subprocess.run(
            [sys.executable, "-P", __file__, loader, folder.absolute()],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    if child.stdout.endswith(_LOADED) or child.returncode in _MACHINE_FAILURES:
        return None
    return child.stderr.strip().rpartition("\n")[2][:200].rstrip(".") or "its loader crashed"


def _load_whisper(folder: Path) -> object:
    from tokenizers import Tokenizer

    from models.whisper_weights import Weights

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    if tokenizer.decode(tokenizer.encode(" Yes.", add_special_tokens=False).ids) != " Yes.":
        raise ValueError("its tokenizer garbles text")
    return Weights(folder / "model.bin")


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
        _held = None  # a problem of this machine, which the service reports with its fix
    print(_LOADED, end="", flush=True)
    os._exit(0)  # llama.cpp is slow to stop in good order


if __name__ == "__main__":
    _try(*sys.argv[1:])
