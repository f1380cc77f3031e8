"""The screen and the keyboard, each of which may be a terminal, a pipe or nothing."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console

from schemas.hearing import MAX_TYPED_CHARACTERS
from services.cli.console.dialogue import ConsoleLine
from services.cli.console.hotkeys import Hotkeys

_STYLES = {"you": "bold", "deskmate": "cyan", "aside": "dim", "note": "dim", "warning": "yellow"}
_console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def show(*lines: ConsoleLine) -> None:
    for line in lines:
        _console.print(str(line), style=_STYLES[line.kind])


def is_interactive() -> bool:
    """A job in the background has a terminal too, but reading it would suspend the job."""
    try:
        return os.isatty(1) and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


class InputPrompt:
    """`you>` at the foot of a terminal, under the words that are still being said."""

    def __init__(self, live: Callable[[], list[ConsoleLine]], hotkeys: Hotkeys) -> None:
        self._live = live
        self._hotkeys = hotkeys
        self._session: PromptSession[str] = PromptSession(
            self._message, key_bindings=hotkeys.bindings, erase_when_done=True
        )

    def redraw(self) -> None:
        self._session.app.invalidate()

    async def lines(self) -> AsyncGenerator[str]:
        """Ends at Ctrl-C or Ctrl-D."""
        with patch_stdout(raw=True), suppress(EOFError, KeyboardInterrupt):
            while True:
                yield await self._session.prompt_async(handle_sigint=False)

    def _message(self) -> StyleAndTextTuples:
        live: StyleAndTextTuples = [("italic", f"{line}\n") for line in self._live()]
        return [*live, *self._hotkeys.status, ("bold", "you> ")]


async def piped_lines() -> AsyncGenerator[str]:
    """Yields the lines of a piped standard input. Each is read only when it is wanted."""
    if sys.stdin is None or sys.stdin.isatty():
        return
    # A reader of our own, as the interpreter cannot exit while a thread holds `sys.stdin`.
    stdin = open(0, encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: ASYNC230, SIM115
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue(maxsize=1)

    def read() -> None:
        line = ""
        with suppress(OSError):  # `nohup` leaves an input that cannot be read
            line = rest = stdin.readline(MAX_TYPED_CHARACTERS + 2)
            while rest and not rest.endswith("\n"):  # too long, and will be refused
                rest = stdin.readline(MAX_TYPED_CHARACTERS)
        loop.call_soon_threadsafe(lines.put_nowait, line)

    while True:
        threading.Thread(target=read, daemon=True).start()
        if not (line := await lines.get()):
            return
        yield line
