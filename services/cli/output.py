"""Prints to the terminal, without any control character that untrusted text may contain."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from services.runtime.command_name import with_command

# Control characters, and the marks that reverse the direction of the text that follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Failure(Exception):
    """Ends a command. The message is one line: the cause and the fix."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def advice(message: str) -> str:
    """One of Deskmate's own messages, with each command in it as this user must type it."""
    return one_line(with_command(message))


def print_advice(message: str) -> None:
    print(advice(message), flush=True)


@contextmanager
def libraries_silenced() -> Iterator[None]:
    """ALSA, llama.cpp and their like write straight to the process's standard error."""
    with open(os.dup(2), "wb") as stderr, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
