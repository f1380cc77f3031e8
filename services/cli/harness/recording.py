"""`record`, and the format that it writes.

A recording is a run of msgpack values: a header, then each event as the bus encodes it. Every one
is flushed as it comes, so a file that is cut off reads up to the cut.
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
# What shapes a service's answers. No address or key, so a stranger's file can send nothing away.
KEPT_SETTINGS: Final = (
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
        kept = settings.model_dump(mode="json", include=set(KEPT_SETTINGS))
        self._append({"format": FORMAT, "version": VERSION, "settings": kept})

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
    unreadable: int = 0  # events passed over so far: damaged, or unknown to this version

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
            case {"format": name, "version": int(version), "settings": dict(kept)} if (
                name == FORMAT
            ):
                settings = {key: kept[key] for key in KEPT_SETTINGS if key in kept}
                yield Recording(version, settings, values)
            case _:
                raise Failure(f"{path} is not a recording. Make one with `deskmate record`.")
