"""Fetches the models that talking does not need, in a child process that gives way to the rest."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from models.store import ModelError, Store
from services.cli.commands.models import needed_later
from services.cli.console.dialogue import ConsoleLine
from services.cli.console.terminal import show
from services.runtime.lifetime import end_with_parent
from services.runtime.settings import Settings

_RETRY = "Talking still works. The next start tries again, as does `deskmate models fetch`."


@contextmanager
def fetching_later_models(settings: Settings) -> Iterator[None]:
    """Shows the progress during the block, and abandons the download when the block ends."""
    try:
        names = Store(settings.models).missing(needed_later(settings))
    except ModelError as error:
        show(ConsoleLine("warning", str(error)))
        names = []
    if not names:
        yield
        return
    command = [sys.executable, "-Pu", "-m", __name__, str(settings.models), *names]
    # Its progress bars would garble the prompt, and Ctrl-C must reach only this command.
    child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True)
    relay = threading.Thread(target=_relay, args=(child, names), daemon=True)
    relay.start()
    try:
        yield
    finally:
        assert child.stdin
        child.stdin.close()
        relay.join(timeout=1)  # on a busy machine the child is slow to tidy up, and ends by itself


def _relay(child: Popen[bytes], names: list[str]) -> None:
    assert child.stdin and child.stdout
    with child.stdout:
        for line in child.stdout:
            show(ConsoleLine("note", line.decode(errors="replace")))
    if child.wait() and not child.stdin.closed:
        cause = f"The download of {', '.join(names)} ended with status {child.returncode}."
        show(ConsoleLine("warning", f"{cause} {_RETRY}"))


def _give_way_and_report(step: str) -> None:
    """Giving way before the first step would stall the imports until every service has loaded."""
    os.setpriority(os.PRIO_PROCESS, 0, 19)
    with suppress(OSError):  # Linux may share the CPU among sessions first, whatever their niceness
        Path("/proc/self/autogroup").write_text("19")
    print("[background]", step)


def _fetch(root: str, *names: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that unfinished files are deleted
    end_with_parent()
    store = Store(Path(root), _give_way_and_report, reports_progress=True)
    for name in names:
        try:
            store.get(name)
            print(f"{name} is installed.")
        except ModelError as error:
            print(error, _RETRY)


if __name__ == "__main__":
    _fetch(*sys.argv[1:])
