"""Folders that are either whole or absent, whoever else is writing and whenever they are killed."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

_RECEIPT = ".sizes.json"
_CHECKSUMS = ".checksums.json"
_BLOCK = 2**20  # bytes
_ALWAYS_READ = 2**22  # bytes: tokenizers and descriptions, whose loaders crash on damage


class _Mark(NamedTuple):
    crc: int
    changed_ns: int  # the file's time of change when it was read


def size_if_whole(folder: Path) -> int | None:
    """Bytes held, or None if the folder was never finished or a file is lost, cut or damaged."""
    try:
        sizes: dict[str, int] = json.loads((folder / _RECEIPT).read_bytes())
        whole = all((folder / name).stat().st_size == size for name, size in sizes.items())
        whole = whole and is_undamaged(folder)
    except (OSError, ValueError):
        return None
    return sum(sizes.values()) if whole else None


def is_undamaged(folder: Path, thorough: bool = False) -> bool:
    """Reads a large file only if it was written to: all of them would add a second to a start."""
    known = _known(folder)
    found = {
        name: _examine(folder / name) if thorough or _is_suspect(folder / name, mark) else mark
        for name, mark in known.items()
    }
    undamaged = all(found[name].crc == mark.crc for name, mark in known.items())
    if found != known:  # what is damaged stays suspect, so that a quick look finds it too
        _note(
            folder, found if undamaged else {name: _Mark(it.crc, 0) for name, it in known.items()}
        )
    return undamaged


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
    if not _known(folder) and os.access(folder, os.W_OK):  # it was sealed with sizes alone
        _note_all(folder)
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
    _note_all(draft)


def _known(folder: Path) -> dict[str, _Mark]:
    with suppress(FileNotFoundError, ValueError):
        marks = json.loads((folder / _CHECKSUMS).read_bytes())
        return {name: _Mark(*mark) for name, mark in marks.items()}
    return {}


def _note_all(folder: Path) -> None:
    names = json.loads((folder / _RECEIPT).read_bytes())
    _note(folder, {name: _examine(folder / name) for name in names})


def _note(folder: Path, checksums: dict[str, _Mark]) -> None:
    """If it cannot be written whole, the files are only read again next time."""
    with suppress(OSError):
        (folder / _CHECKSUMS).write_text(json.dumps(checksums))


def _examine(path: Path) -> _Mark:
    crc, changed = 0, _changed(path)
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            crc = zlib.crc32(block, crc)
    return _Mark(crc, changed)


def _is_suspect(path: Path, mark: _Mark) -> bool:
    return path.stat().st_size < _ALWAYS_READ or _changed(path) != mark.changed_ns


def _changed(path: Path) -> int:
    return path.stat().st_ctime_ns  # which, unlike the time of modification, cannot be put back
