"""Cache folders that are either complete or absent, even with concurrent or killed writers."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

_SIZES = ".sizes.json"
_CHECKSUMS = ".checksums.json"
_BLOCK = 2**20  # bytes
_ALWAYS_READ = 2**22  # bytes: tokenizers and descriptions, whose loaders crash on damage


class _Checksum(NamedTuple):
    crc: int
    changed_ns: int  # the file's time of change when it was read


def size_if_whole(folder: Path) -> int | None:
    """Bytes held, or None if the folder was never finished or a file is lost, cut or damaged."""
    try:
        sizes: dict[str, int] = json.loads((folder / _SIZES).read_bytes())
        whole = all((folder / name).stat().st_size == size for name, size in sizes.items())
        whole = whole and is_undamaged(folder)
    except (OSError, ValueError):
        return None
    return sum(sizes.values()) if whole else None


def is_undamaged(folder: Path, thorough: bool = False) -> bool:
    """Checks the checksums of a folder's files.

    Unless `thorough` is set, a large file is read only if it has changed, because reading all of
    them would add a second to each start.
    """
    known = _load_checksums(folder)
    found = {
        name: _compute_checksum(folder / name)
        if thorough or _needs_reading(folder / name, checksum)
        else checksum
        for name, checksum in known.items()
    }
    undamaged = all(found[name].crc == checksum.crc for name, checksum in known.items())
    # After damage the times are cleared, so that the next quick check reads the files too.
    if found != known:
        _save_checksums(
            folder,
            found if undamaged else {name: _Checksum(it.crc, 0) for name, it in known.items()},
        )
    return undamaged


def build_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """`build` fills an empty draft, which becomes `folder` by one rename."""
    if size_if_whole(folder) is None:
        with _locked_draft(folder) as draft:
            if size_if_whole(folder) is None:
                draft.mkdir()
                build(draft)
                _finalise(draft)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    # The folder has sizes but no checksums yet.
    if not _load_checksums(folder) and os.access(folder, os.W_OK):
        _save_all_checksums(folder)
    return folder


def is_being_built(folder: Path) -> bool:
    """Asks the lock, because a draft may be left from a killed writer."""
    try:
        with _lock(folder).acquire(blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def discard(folder: Path) -> None:
    with _locked_draft(folder) as draft:
        if folder.exists():
            folder.rename(draft)


@contextmanager
def _locked_draft(folder: Path) -> Iterator[Path]:
    """Yields a free path for a draft. What a killed writer left there is cleared."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f".{folder.name}.draft")
    with _lock(folder):
        shutil.rmtree(draft, ignore_errors=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f".{folder.name}.lock"))


def _finalise(draft: Path) -> None:
    sizes = {}
    for path in filter(Path.is_file, draft.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())  # otherwise a power cut could keep the rename and lose the data
        sizes[str(path.relative_to(draft))] = path.stat().st_size
    (draft / _SIZES).write_text(json.dumps(sizes))
    _save_all_checksums(draft)


def _load_checksums(folder: Path) -> dict[str, _Checksum]:
    with suppress(FileNotFoundError, ValueError):
        checksums = json.loads((folder / _CHECKSUMS).read_bytes())
        return {name: _Checksum(*checksum) for name, checksum in checksums.items()}
    return {}


def _save_all_checksums(folder: Path) -> None:
    names = json.loads((folder / _SIZES).read_bytes())
    _save_checksums(folder, {name: _compute_checksum(folder / name) for name in names})


def _save_checksums(folder: Path, checksums: dict[str, _Checksum]) -> None:
    """A failed write is harmless: the files are just read again next time."""
    with suppress(OSError):
        (folder / _CHECKSUMS).write_text(json.dumps(checksums))


def _compute_checksum(path: Path) -> _Checksum:
    crc, changed = 0, _changed(path)
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            crc = zlib.crc32(block, crc)
    return _Checksum(crc, changed)


def _needs_reading(path: Path, checksum: _Checksum) -> bool:
    return path.stat().st_size < _ALWAYS_READ or _changed(path) != checksum.changed_ns


def _changed(path: Path) -> int:
    return path.stat().st_ctime_ns  # which, unlike the time of modification, cannot be put back
