"""`logs`: what the services wrote, merged in order of time. Works with nothing running."""

import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from services.cli.output import Failure, printable
from services.runtime.paths import Paths
from services.storage.pairing import read_pairing

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")
_SUPERVISOR_NOISE = re.compile(r" DEBG (?!.* output:)")
_POLL_INTERVAL_S = 0.2


class _Log:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._position = 0
        self._timestamp = ""

    def new_lines(self, last: int | None) -> Iterator[tuple[str, str]]:
        """Yield (timestamp, line) for each unread line, or only for about the `last` lines.

        A line without a timestamp, as in a traceback, gets the timestamp of the line before it.
        """
        try:
            with self._file.open("rb") as log:
                if log.seek(0, 2) < self._position:  # the log was rotated
                    self._position = 0
                log.seek(self._position)
                lines = log.readlines()
                self._position = log.tell()
        except FileNotFoundError:
            return
        for raw in lines if last is None else _tail(lines, last):
            line = raw.decode(errors="replace").rstrip()
            if timestamp := _TIMESTAMP.match(line):
                self._timestamp = timestamp[0]
            if not _SUPERVISOR_NOISE.search(line):
                yield self._timestamp, f"{self._file.stem:<11} {printable(line)}"


def _tail(lines: list[bytes], count: int) -> list[bytes]:
    """Return at least the last `count` visible lines, starting at a line with a timestamp."""
    for start in reversed(range(len(lines))):
        line = lines[start].decode(errors="replace")
        count -= not _SUPERVISOR_NOISE.search(line)
        if count <= 0 and _TIMESTAMP.match(line):
            return lines[start:]
    return lines


def logs(paths: Paths, names: Sequence[str], count: int, follow: bool) -> None:
    files = {file.stem: file for file in paths.logs.glob("*.log")}
    if not files:
        raise Failure(f"There are no logs in {paths.logs} yet. Start Deskmate with `deskmate`.")
    for name in names:
        if machine := read_pairing(paths).machine_of(name):
            raise Failure(f"{name} runs on {machine}. Run `deskmate logs {name}` there.")
        if name not in files:
            raise Failure(f"There is no log of {name!r}. There are: {', '.join(sorted(files))}.")
    chosen = [_Log(files[name]) for name in names or files]
    # Read even when `count` is 0, so that following starts at the end of each log.
    latest = _merged(chosen, count)
    lines = latest[-count:] if count else []
    while True:
        for line in lines:
            print(line, flush=True)
        if not follow:
            return
        time.sleep(_POLL_INTERVAL_S)
        lines = _merged(chosen)


def _merged(chosen: list[_Log], last: int | None = None) -> list[str]:
    entries = [entry for log in chosen for entry in log.new_lines(last)]
    return [line for _, line in sorted(entries, key=lambda entry: entry[0])]
