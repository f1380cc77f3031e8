"""Erases forgotten facts from the files of a home: every conversation, and the logs."""

import errno
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from services.runtime.paths import Paths
from services.storage.conversations import ConversationError, newest_first, rewrite_turns
from services.tools.facts.traces import Trace, erased

STEP_BYTES = 2**20  # bytes searched for one fact per step; the broker handles events between steps

Erase = Callable[[Path, Sequence[Trace]], None]


class FileEraser:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._waiting: deque[tuple[Path, Erase, Sequence[Trace]]] = deque()

    @property
    def has_work(self) -> bool:
        return bool(self._waiting)

    def add(self, traces: Sequence[Trace]) -> None:
        logs = filter(Path.is_file, self._paths.logs.iterdir())
        self._waiting += ((it, _erase_conversation, traces) for it in newest_first(self._paths))
        self._waiting += ((it, _cut_log, traces) for it in logs)

    def erase_some(self) -> Iterator[Path]:
        """Run one step, and yield each file that could not be erased.

        A full disk raises `OSError`, and the file is tried again later.
        """
        searched = 0
        while self._waiting and searched < STEP_BYTES:
            file, erase, traces = self._waiting[0]
            try:
                text = _lower_case(file.read_bytes())
                searched += len(text) * len(traces)
                if present := [trace for trace in traces if trace.may_be_in(text)]:
                    erase(file, present)
            except FileNotFoundError:
                pass  # deleted or rotated meanwhile
            except (ConversationError, OSError) as error:
                if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                    raise
                yield file
            self._waiting.popleft()


def _erase_conversation(file: Path, traces: Sequence[Trace]) -> None:
    rewrite_turns(file, partial(erased, traces=traces))


def _cut_log(file: Path, traces: Sequence[Trace]) -> None:
    """Truncate a log at the first line that contains a fact.

    Later lines must go too, because a model's debug output repeats the fact token by token.
    Services only append to their logs, so they continue at the new end.
    """
    clean = 0
    with file.open("rb") as stream:
        for line in stream:
            text = _lower_case(line)
            if any(trace.is_in_log(text) for trace in traces):
                os.truncate(file, clean)
                return
            clean += len(line)


def _lower_case(stored: bytes) -> str:
    return stored.decode(errors="replace").lower()
