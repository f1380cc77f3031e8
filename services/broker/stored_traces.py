"""Erases forgotten facts from the files of a home: every conversation, and the logs."""

import errno
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from services.runtime.conversation_file import ConversationError, newest_first, rewrite_turns
from services.runtime.paths import Paths
from services.tools.facts.traces import Trace, erased


def erase_stored(paths: Paths, traces: Sequence[Trace]) -> list[Path]:
    """Gives the files that may still hold one. A full disk raises, as that is worth a retry."""
    jobs: dict[Path, Callable[[Path, Sequence[Trace]], None]] = {
        **dict.fromkeys(newest_first(paths), _erase_conversation),
        **dict.fromkeys(filter(Path.is_file, paths.logs.iterdir()), _cut_log),
    }
    failed = []
    for file, erase in jobs.items():
        try:
            text = _lower_case(file.read_bytes())
            if present := [trace for trace in traces if trace.may_be_in(text)]:
                erase(file, present)
        except FileNotFoundError:  # deleted or rotated meanwhile
            continue
        except (ConversationError, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            failed.append(file)
    return failed


def _erase_conversation(file: Path, traces: Sequence[Trace]) -> None:
    rewrite_turns(file, partial(erased, traces=traces))


def _cut_log(file: Path, traces: Sequence[Trace]) -> None:
    """From the first line that tells one, as a model's debug lines then repeat it token by token.

    Its service only ever appends, so it carries on at the new end.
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
