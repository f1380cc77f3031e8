"""Keeps a model's reasoning and its written-out tool calls from being spoken."""

import re

_REASONING = ("think", "thinking", "reasoning", "thought")
_OPENINGS = tuple(f"<{tag}>" for tag in _REASONING)
_CLOSINGS = tuple(f"</{tag}>" for tag in _REASONING)
_CALLS = ("<tool_call>", "<function", "<|python_tag|>", "[tool_calls]", "```json", "{")
_MARKS = (*_OPENINGS, *_CLOSINGS, *_CALLS)
_ANY_CLOSING = re.compile("|".join(map(re.escape, _CLOSINGS)), re.IGNORECASE)
REASONING_TAG = re.compile("|".join((*_OPENINGS, *_CLOSINGS)), re.IGNORECASE)
MAX_MARK_LENGTH = max(map(len, _MARKS))
_LOOKS_LIKE_A_CALL = re.compile(r'tool_call|<function|python_tag|"(name|function|kind)\b', re.I)
_WORDLESS_END = re.compile(r"(?<!\W)\W*\Z")


class Speakable:
    """Gives the same result however the stream is cut."""

    def __init__(self, may_call_tools: bool = True) -> None:
        self._marks = _MARKS if may_call_tools else (*_OPENINGS, *_CLOSINGS)
        self._any_mark = re.compile("|".join(map(re.escape, self._marks)), re.IGNORECASE)
        self._pending = ""
        self._reasoning = False
        self._withholding = False

    def feed(self, text: str) -> str:
        """What can be said so far."""
        self._pending += text
        return "" if self._withholding else self._release(calls_from=0)

    def finish(self) -> tuple[str, str]:
        """The rest of what can be said, and the text of a tool call if there seems to be one."""
        said = ""
        if self._withholding and not _LOOKS_LIKE_A_CALL.search(self._pending):
            self._withholding = False  # a brace with words after it was only a brace
            said = self._release(calls_from=len(_WORDLESS_END.sub("", self._pending)))
        if self._withholding:
            return said, self._pending
        return said + ("" if self._reasoning else self._pending), ""

    def _release(self, calls_from: int) -> str:
        text, said, at = self._pending, "", 0
        while mark := (_ANY_CLOSING if self._reasoning else self._any_mark).search(text, at):
            said += "" if self._reasoning else text[at : mark.start()]
            if mark.group().lower() not in _CALLS:
                self._reasoning = mark.group().lower() in _OPENINGS
            elif mark.start() < calls_from:
                said += mark.group()
            else:
                self._pending, self._withholding = text[mark.start() :], True
                return said
            at = mark.end()
        end = _start_of_a_mark(self._marks, text, at)
        self._pending = text[end:]
        return said if self._reasoning else said + text[at:end]


def _start_of_a_mark(marks: tuple[str, ...], text: str, earliest: int) -> int:
    for start in range(max(earliest, len(text) - MAX_MARK_LENGTH), len(text)):
        if any(mark.startswith(text[start:].lower()) for mark in marks):
            return start
    return len(text)
