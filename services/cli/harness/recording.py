"""The `record` command, and the file format that it writes.

A recording is a sequence of msgpack values: a header, then each event as the bus encodes it. Each
value is flushed at once, so a truncated file is readable up to the point of truncation.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Final

import msgpack

from schemas.codec import MAX_MESSAGE_BYTES, Envelope, decode, encode
from schemas.events import EVENTS
from services.cli.commands.follow import follow
from services.cli.output import Failure, one_line
from services.runtime.paths import Paths
from services.runtime.settings import Settings
from services.runtime.supervisor import Supervisor
from services.storage.migrations import upgrade_event

FORMAT: Final = "deskmate-recording"
VERSION: Final = 2
# The settings that affect a service's output. Addresses and keys are excluded, so that replaying
# someone else's recording cannot send data anywhere.
RECORDED_SETTINGS: Final = (
    "audio",
    "cam",
    "asr_model",
    "language",
    "voice",
    "voice_speed",
    "voice_speaker",
    "guesses_per_turn",
    "fast_path",
)


class Recorder:
    def __init__(self, file: BinaryIO, settings: Settings) -> None:
        self.count = 0
        self._file = file
        saved = settings.model_dump(mode="json", include=set(RECORDED_SETTINGS))
        self._append({"format": FORMAT, "version": VERSION, "settings": saved})

    def write(self, envelope: Envelope) -> None:
        self._append(encode(envelope))
        self.count += 1

    def _append(self, value: object) -> None:
        self._file.write(msgpack.packb(value))
        self._file.flush()


@contextmanager
def recorder(path: Path, settings: Settings) -> Iterator[Recorder]:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise Failure(f"{path} exists. Remove it, or choose another name.") from None
    with os.fdopen(descriptor, "wb") as file:
        yield Recorder(file, settings)


async def record(paths: Paths, path: Path) -> None:
    with recorder(path, Supervisor(paths).settings()) as writer:
        print(one_line(f"Recording to {path}, speech included. Ctrl-C stops."), file=sys.stderr)
        try:
            await follow(paths, EVENTS.values(), writer.write)
        finally:
            print(f"Recorded {writer.count:,} events.", file=sys.stderr)


@dataclass
class Recording:
    version: int
    settings: dict[str, Any]
    _values: Iterator[object]
    unreadable: int = 0  # events skipped so far, because they are damaged or of an unknown type

    def __iter__(self) -> Iterator[Envelope]:
        try:
            for value in self._values:
                try:
                    yield from self._envelopes(value if isinstance(value, bytes) else b"")
                except (ValueError, msgpack.UnpackException):
                    self.unreadable += 1
        except (ValueError, msgpack.UnpackException):
            self.unreadable += 1

    def _envelopes(self, message: bytes) -> list[Envelope]:
        if self.version == 1:
            match msgpack.unpackb(message):
                case {"event": event, **stamps}:
                    upgraded = ({**stamps, "event": it} for it in upgrade_event(event))
                    return [Envelope.model_validate(it) for it in upgraded]
        return [decode(message)]


@contextmanager
def read(path: Path) -> Iterator[Recording]:
    with path.open("rb") as file:
        values = msgpack.Unpacker(file, max_buffer_size=2 * MAX_MESSAGE_BYTES)
        try:
            header = next(values, None)
        except (ValueError, msgpack.UnpackException):
            header = None
        match header:
            case {"format": name, "version": int(version)} if name == FORMAT and version > VERSION:
                raise Failure(
                    f"{path} is of version {version}, which a newer Deskmate wrote. "
                    "To open it, upgrade."
                )
            case {"format": name, "version": int(version), "settings": dict(saved)} if (
                name == FORMAT
            ):
                settings = {key: saved[key] for key in RECORDED_SETTINGS if key in saved}
                yield Recording(version, settings, values)
            case _:
                raise Failure(f"{path} is not a recording. Make one with `deskmate record`.")
