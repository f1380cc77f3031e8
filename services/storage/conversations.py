"""A conversation on disk: JSON lines, a header and then one turn a line."""

import logging
import os
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Final, Literal, NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from schemas.base import Value
from schemas.conversation import Turn
from services.runtime.files import replacing
from services.runtime.paths import Paths
from services.storage.migrations import upgrade_turn

log = logging.getLogger(__name__)

VERSION: Final = 2
LATEST: Final = "latest"
_LISTING = "`deskmate conversations` lists them."


class ConversationError(Exception):
    """The message names the id or the file, and the fix."""


class Header(Value):
    format: Literal["deskmate-conversation"] = "deskmate-conversation"
    version: int = VERSION


class _StoredLine(NamedTuple):
    stored: bytes
    turn: Turn | None  # None if it is damaged
    error: str = ""


def file_of(paths: Paths, conversation_id: str) -> Path:
    return paths.conversations / f"{conversation_id}.jsonl"


def newest_first(paths: Paths) -> list[Path]:
    """The conversation files, ordered by when each was last added to."""
    files = paths.conversation_files()
    return sorted(files, key=lambda file: (file.stat().st_mtime_ns, file.name), reverse=True)


def find(paths: Paths, wanted: str) -> Path:
    """The conversation with this id, the only one whose id starts so, or the latest."""
    files, start = newest_first(paths), wanted.strip().removesuffix(".jsonl")
    if start.lower() == LATEST:
        found = files[:1]
    else:
        found = [file for file in files if start and file.stem.startswith(start)]
        found = [file for file in found if file.stem == start] or found
    if not files:
        raise ConversationError(f"There are no conversations in {paths.home} yet.")
    if not found:
        raise ConversationError(f"There is no conversation {wanted!r}. {_LISTING}")
    if len(found) > 1:
        raise ConversationError(
            f"{len(found)} conversations start with {wanted!r}. Give more of the id: {_LISTING}"
        )
    return found[0]


def to_resume(paths: Paths, wanted: str | None) -> Path | None:
    """The file to resume. It is no error if `latest` is wanted and there is no file yet."""
    if wanted is None or (wanted.lower() == LATEST and not newest_first(paths)):
        return None
    return find(paths, wanted)


def append_turn(file: Path, turn: Turn) -> None:
    """A file of an earlier version is upgraded first, so that no file mixes two."""
    if file.exists() and _version(file) < VERSION:
        _replace(file, [_encode(line.turn) if line.turn else line.stored for line in _parse(file)])
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.seek(max(0, stream.tell() - 1))
        lead = b"" if stream.read(1) in (b"", b"\n") else b"\n"  # a crash may have left half a line
        stream.seek(0)
        if not any(_nonempty_lines(stream)):
            lead += _encode(Header()) + b"\n"  # it is new, or a power cut left only zeros
        stream.write(lead + _encode(turn) + b"\n")


def read_turns(file: Path, last: int | None = None) -> Iterator[Turn]:
    """Every complete turn in the order written, or only those of the `last` lines."""
    damaged, cause = 0, ""
    try:
        for line in _parse(file, last):
            if line.turn:
                yield line.turn
            else:
                damaged, cause = damaged + 1, line.error
    except OSError as error:
        raise ConversationError(
            f"Cannot read {file}: {error.strerror}. Check its permissions."
        ) from None
    if damaged:
        log.warning("%s: skipped damaged lines (%d). The last: %s", file, damaged, cause)


def rewrite_turns(file: Path, change: Callable[[list[Turn]], list[Turn]]) -> None:
    """Replaces each turn with the one in its place in what `change` returns, all or none.

    Damaged lines stay as they are. A file in which nothing changes is not written.
    """
    lines = list(_parse(file))
    before = [line.turn for line in lines if line.turn]
    after = change(list(before))
    if len(after) != len(before):
        raise ValueError(f"{len(before)} turns cannot be replaced with {len(after)}")
    if after != before:
        turns = iter(after)
        _replace(file, [_encode(next(turns)) if line.turn else line.stored for line in lines])


def final_turns(written: Iterable[Turn]) -> list[Turn]:
    """The final turns: a user turn that was continued replaces its first half.

    Only the user's latest turn can be continued, so an older id may be used again.
    """
    turns: list[Turn] = []
    last_user: int | None = None  # the index of the user's latest turn
    for turn in written:
        if turn.role == "user":
            if last_user is not None and turns[last_user].id == turn.id:
                # The partial reply is dropped too, but the tool calls that it made are kept.
                turns[last_user:] = [later for later in turns[last_user + 1 :] if later.calls]
            last_user = len(turns)
        turns.append(turn)
    return turns


def _nonempty_lines(stream: BinaryIO) -> Iterator[bytes]:
    """The non-empty lines. A power cut can leave zeros where the last bytes should be."""
    return filter(None, (line.removeprefix(BOM_UTF8).strip(b"\0 \t\r\n") for line in stream))


def _version(file: Path) -> int:
    with file.open("rb") as stream:
        return _version_in(file, next(_nonempty_lines(stream), b"{}"))


def _version_in(file: Path, first_line: bytes) -> int:
    try:
        version = Header.model_validate_json(first_line).version
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            return 1  # a crash cut the header short, and upgrading a newer turn is harmless
        raise ConversationError(
            f"{file} is not a conversation. If a newer Deskmate wrote it, upgrade."
        ) from None
    if version > VERSION:
        raise ConversationError(
            f"{file} is of version {version}, which a newer Deskmate wrote. To open it, upgrade."
        )
    return version


def _parse(file: Path, last: int | None = None) -> Iterator[_StoredLine]:
    with file.open("rb") as stream:
        lines = _nonempty_lines(stream)
        version = _version_in(file, next(lines, b"{}"))
        for stored in lines if last is None else deque(lines, maxlen=last):
            text = stored.decode(errors="replace")
            try:
                if version == VERSION:
                    yield _StoredLine(stored, Turn.model_validate_json(text))
                else:
                    yield _StoredLine(stored, Turn.model_validate(upgrade_turn(from_json(text))))
            except ValidationError as error:
                first = error.errors()[0]
                yield _StoredLine(
                    stored, None, f"{first['msg']} {list(first['loc']) or ''}".strip()
                )
            except ValueError as error:
                yield _StoredLine(stored, None, f"Invalid JSON: {error}")


def _encode(value: Header | Turn) -> bytes:
    return value.model_dump_json(exclude_none=True).encode()


def _replace(file: Path, lines: Iterable[bytes]) -> None:
    """Preserves the modification time, which identifies the latest conversation."""
    was = file.stat()
    with replacing(file) as draft:
        with draft.open("wb") as stream:
            stream.writelines(line + b"\n" for line in (_encode(Header()), *lines))
        os.utime(draft, ns=(was.st_atime_ns, was.st_mtime_ns))
