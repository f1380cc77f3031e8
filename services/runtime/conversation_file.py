"""A conversation on disk: JSON lines, a header and then one turn a line, only ever appended to."""

import logging
import os
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final, Literal

from pydantic import ValidationError

from schemas.base import Value
from schemas.conversation import Turn
from services.runtime.paths import Paths

log = logging.getLogger(__name__)

LATEST: Final = "latest"
_LISTING = "`deskmate conversations` lists them."


class ConversationError(Exception):
    """Names the id or the file, and the cure."""


class Header(Value):
    format: Literal["deskmate-conversation"] = "deskmate-conversation"
    version: Literal[1] = 1


def file_of(paths: Paths, conversation_id: str) -> Path:
    return paths.conversations / f"{conversation_id}.jsonl"


def newest_first(paths: Paths) -> list[Path]:
    """By when each was last added to."""
    files = (file for file in paths.conversations.glob("*.jsonl") if file.is_file())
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
        raise ConversationError(f"There are no conversations in {paths.conversations} yet.")
    if not found:
        raise ConversationError(f"There is no conversation {wanted!r}. {_LISTING}")
    if len(found) > 1:
        raise ConversationError(
            f"{len(found)} conversations start with {wanted!r}. Give more of the id: {_LISTING}"
        )
    return found[0]


def to_resume(paths: Paths, wanted: str | None) -> Path | None:
    """Always resuming the latest is a fair setting, so it is no error that there is none yet."""
    if wanted is None or (wanted.lower() == LATEST and not newest_first(paths)):
        return None
    return find(paths, wanted)


def append_turn(file: Path, turn: Turn) -> None:
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.seek(max(0, stream.tell() - 1))
        lead = "" if stream.read(1) in (b"", b"\n") else "\n"  # a crash may have left half a line
        stream.seek(0)
        if not any(line.removeprefix(BOM_UTF8).strip(b"\0 \t\r\n") for line in stream):
            lead += Header().model_dump_json() + "\n"  # it is new, or a power cut left only zeros
        stream.write(f"{lead}{turn.model_dump_json(exclude_none=True)}\n".encode())


def read_turns(file: Path, last: int | None = None) -> Iterator[Turn]:
    """Every complete turn in the order written, or only those of the `last` lines."""
    damaged, cause = 0, ""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            # A power cut can leave zeros where the last bytes should be.
            lines = filter(None, (line.strip("\0 \t\n") for line in stream))
            _check_header(file, next(lines, "{}"))
            for line in lines if last is None else deque(lines, maxlen=last):
                try:
                    yield Turn.model_validate_json(line)
                except ValidationError as error:
                    fault = error.errors()[0]
                    damaged, cause = damaged + 1, f"{fault['msg']} {list(fault['loc']) or ''}"
    except OSError as error:
        raise ConversationError(
            f"Cannot read {file}: {error.strerror}. Check its permissions."
        ) from None
    if damaged:
        log.warning("%s: skipped damaged lines (%d). The last: %s", file, damaged, cause.strip())


def settled(written: Iterable[Turn]) -> list[Turn]:
    """The turns as they stand: one that the user went on with replaces its first half.

    Only the user's latest turn can be gone on with, so an id from long ago is free to come again.
    """
    turns: list[Turn] = []
    asked: int | None = None  # where the user's latest turn is
    for turn in written:
        if turn.role == "user":
            if asked is not None and turns[asked].id == turn.id:
                # The start of its answer goes too; the calls that it made stay.
                turns[asked:] = [later for later in turns[asked + 1 :] if later.calls]
            asked = len(turns)
        turns.append(turn)
    return turns


def _check_header(file: Path, line: str) -> None:
    try:
        Header.model_validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":  # else a crash cut the header short
            raise ConversationError(
                f"{file} is not a version 1 conversation. If a newer Deskmate wrote it, upgrade."
            ) from None
