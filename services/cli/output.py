"""What reaches the terminal is text, whoever wrote it."""

import re

# Control characters, and the marks that reverse the direction of the text that follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Failure(Exception):
    """Ends a command. The message is one line: the cause and the cure."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
