"""Folders that are either whole or absent, whoever else is writing and whenever they are killed."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_RECEIPT = ".sizes.json"


def size_if_whole(folder: Path) -> int | None:
    """Bytes held, or None if the folder was never finished or a file has been lost or cut since."""
    try:
        sizes: dict[str, int] = json.loads((folder / _RECEIPT).read_bytes())
        whole = all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return None
    return sum(sizes.values()) if whole else None


def build_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """`build` fills an empty draft, which becomes `folder` by one rename."""
    if size_if_whole(folder) is None:
        with _sole_writer(folder) as draft:
            if size_if_whole(folder) is None:
                draft.mkdir()
                build(draft)
                _seal(draft)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    return folder


def discard(folder: Path) -> None:
    with _sole_writer(folder) as draft:
        if folder.exists():
            folder.rename(draft)


@contextmanager
def _sole_writer(folder: Path) -> Iterator[Path]:
    """Yields a free path for a draft. What a killed writer left there is cleared."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f".{folder.name}.draft")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        shutil.rmtree(draft, ignore_errors=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _seal(draft: Path) -> None:
    sizes = {}
    for path in filter(Path.is_file, draft.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())  # or a power cut could keep the rename and lose the bytes
        sizes[str(path.relative_to(draft))] = path.stat().st_size
    (draft / _RECEIPT).write_text(json.dumps(sizes))
