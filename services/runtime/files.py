"""The one way to replace a file: a crash or a full disk leaves either the old one or the new."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a private draft that then replaces the file. A symbolic link stays a link."""
    target = file.resolve()
    descriptor, name = tempfile.mkstemp(".draft", ".", target.parent)
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        _flush(draft)  # otherwise a power cut could keep the rename and lose the bytes
        draft.replace(target)
        _flush(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_private(file: Path, text: str) -> None:
    with replacing(file) as draft:
        draft.write_text(text, "utf-8")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
