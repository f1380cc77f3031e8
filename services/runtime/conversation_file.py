"""A conversation on disk: JSON lines, a header and then one turn a line, only ever appended to."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from schemas.base import Value
from schemas.conversation import Turn

log = logging.getLogger(__name__)


class UnreadableConversation(Exception):
    """Names the file and the cure."""


class Header(Value):
    format: Literal["deskmate-conversation"] = "deskmate-conversation"
    version: Literal[1] = 1


def append_turn(file: Path, turn: Turn) -> None:
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        if stream.tell() == 0:
            lead = Header().model_dump_json() + "\n"
        else:  # a crash may have left half a line
            stream.seek(-1, os.SEEK_END)
            lead = "" if stream.read(1) == b"\n" else "\n"
        stream.write(f"{lead}{turn.model_dump_json(exclude_none=True)}\n".encode())


def read_turns(file: Path) -> Iterator[Turn]:
    """Every complete turn, in the order written."""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = (line for line in stream if line.strip())
        _check_header(file, next(lines, "{}"))
        for line in lines:
            try:
                yield Turn.model_validate_json(line)
            except ValidationError:
                log.warning("%s: skipped a damaged line: %.60r", file, line)


def _check_header(file: Path, line: str) -> None:
    try:
        Header.model_validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":  # else a crash cut the header short
            raise UnreadableConversation(
                f"{file} is not a version 1 conversation. If a newer Deskmate wrote it, upgrade."
            ) from None
