"""Keeps a model's reasoning and its written-out tool calls from being spoken."""

import re

_REASONING = ("think", "thinking", "reasoning", "thought")
_OPENINGS = tuple(f"<{tag}>" for tag in _REASONING)
_CLOSINGS = tuple(f"</{tag}>" for tag in _REASONING)
_CALLS = ("<tool_call>", "<function", "<|python_tag|>", "[tool_calls]", "```json", "{")
_MARKS = (*_OPENINGS, *_CLOSINGS, *_CALLS)
_ANY_MARK = re.compile("|".join(map(re.escape, _MARKS)), re.IGNORECASE)
_ANY_CLOSING = re.compile("|".join(map(re.escape, _CLOSINGS)), re.IGNORECASE)
_LONGEST_MARK = max(map(len, _MARKS))
_LOOKS_LIKE_A_CALL = re.compile(
    r'tool_call|<function|python_tag|"(name|function|kind)\b|^\W*$', re.I
)


class Speakable:
    """Gives the same result however the stream is cut."""

    def __init__(self) -> None:
        self._pending = ""
        self._reasoning = False
        self._withholding = False

    def feed(self, text: str) -> str:
        """What can be said so far."""
        self._pending += text
        said = ""
        while not self._withholding:
            mark = (_ANY_CLOSING if self._reasoning else _ANY_MARK).search(self._pending)
            end = mark.start() if mark else self._start_of_a_mark()
            said += "" if self._reasoning else self._pending[:end]
            self._pending = self._pending[end:]
            if not mark:
                break
            if mark.group().lower() in _CALLS:
                self._withholding = True
            else:
                self._reasoning = mark.group().lower() in _OPENINGS
                self._pending = self._pending[len(mark.group()) :]
        return said

    def finish(self) -> tuple[str, str]:
        """The rest of what can be said, and the text of a tool call if there seems to be one."""
        said = ""
        while self._withholding and not _LOOKS_LIKE_A_CALL.search(self._pending):
            brace, rest = self._pending[:1], self._pending[1:]
            self._pending, self._withholding = "", False
            said += brace + self.feed(rest)
        if self._withholding:
            return said, self._pending
        return said + ("" if self._reasoning else self._pending), ""

    def _start_of_a_mark(self) -> int:
        for start in range(max(0, len(self._pending) - _LONGEST_MARK), len(self._pending)):
            if any(mark.startswith(self._pending[start:].lower()) for mark in _MARKS):
                return start
        return len(self._pending)
