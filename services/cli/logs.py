"""`logs`: what the services wrote, merged in order of time. Works with nothing running."""

import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from services.cli.output import Failure, printable
from services.runtime.pairing import read_pairing
from services.runtime.paths import Paths

_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}")
_SUPERVISORS_CHATTER = re.compile(r" DEBG (?!.* output:)")
_FOLLOW_S = 0.2


class _Log:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._position = 0
        self._stamp = ""

    def fresh_lines(self) -> Iterator[tuple[str, str]]:
        """Each with its time. A traceback's lines take the time of the line before."""
        try:
            with self._file.open("rb") as log:
                if log.seek(0, 2) < self._position:  # it was rotated
                    self._position = 0
                log.seek(self._position)
                lines = log.readlines()
                self._position = log.tell()
        except FileNotFoundError:
            return
        for raw in lines:
            line = raw.decode(errors="replace").rstrip()
            if stamp := _STAMP.match(line):
                self._stamp = stamp[0]
            if not _SUPERVISORS_CHATTER.search(line):
                yield self._stamp, f"{self._file.stem:<11} {printable(line)}"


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
    lines = _merged(chosen)[-count:] if count else []
    while True:
        for line in lines:
            print(line, flush=True)
        if not follow:
            return
        time.sleep(_FOLLOW_S)
        lines = _merged(chosen)


def _merged(chosen: list[_Log]) -> list[str]:
    entries = [entry for log in chosen for entry in log.fresh_lines()]
    return [line for _, line in sorted(entries, key=lambda entry: entry[0])]
