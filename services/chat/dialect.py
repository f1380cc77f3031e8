"""Learns by trial which form of a request a server accepts.

Each optional part of a request has a list of forms, from the preferred one down to leaving the part
out. After a refusal, one part falls back to its next form. Nothing is remembered until a request is
accepted, so an error that no form avoids, such as a wrong model name, changes nothing and is
reported as it is.
"""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from services.chat.errors import Refusal
from services.chat.messages import Message, without_calls

log = logging.getLogger(__name__)

# Added to a reasoning model's token limit, because reasoning counts against it.
REASONING_TOKENS = 2000

Fields = Mapping[str, Any]
Choice = dict[str, int]  # the index of each part's form; a part that is absent uses its first

# The words by which an error message may refer to each part. Parts fall back in this order, the
# least useful first.
_PARTS = {
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning|think",
    "stream_options": "stream_options|include_usage",
    "temperature": "temperature",
    "response_format": "response.format|schema|grammar|json.mode",
    "tool_calls": "tool|function|signature|reasoning_content|role",
    "tools": "tool|function",
    "max_tokens": "max_tokens",
}
_EFFORTS = ("none", "minimal", "low")
_INVALID = (400, 422)  # any part may be the cause
_NO_ROUTE = (404, 405, 501)  # how a router says that none of its providers takes tools
_FAILED = 500  # may be transient, so a part is suspected only if the message names it


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    fields: Fields  # those that are not in `_PARTS` are sent whatever the server says


class Dialect:
    def __init__(self, extra: Fields) -> None:
        self.extra = extra  # the user's own fields, which are never changed
        self.choice: Choice = {}
        self.reasons = False  # set once a reply has shown reasoning
        self._accepted: set[str] = set()

    @property
    def takes_tools(self) -> bool:
        return not self.choice.get("tools")

    def reasoning_tokens(self, choice: Choice) -> int:
        must_reason = 0 < choice.get("reasoning_effort", 0) < len(_EFFORTS)
        return REASONING_TOKENS if self.reasons or must_reason else 0

    def learn(self, choice: Choice, sent: Sequence[str]) -> None:
        """Remembers the forms that worked.

        A part that the server accepted earlier keeps its form, since the refusal was specific to
        this request.
        """
        for part, index in choice.items():
            if part not in self._accepted and index != self.choice.get(part, 0):
                log.info("the chat server refuses the usual form of %s", part)
                self.choice[part] = index
        self._accepted.update(sent)


class Trial:
    """The search for a form of one request. Usually the first is accepted."""

    def __init__(self, dialect: Dialect, request: Request) -> None:
        self._dialect = dialect
        self._request = request
        self._needed = dict(dialect.choice)  # every earlier form is known to be refused
        self._choice = dict(dialect.choice)  # also includes fallbacks that may prove unnecessary
        self._last_changed = ""
        self._error: Refusal | None = None

    def body(self) -> dict[str, Any]:
        request = self._request
        body = {name: value for name, value in request.fields.items() if name not in _PARTS}
        body["messages"] = request.messages
        for part, forms in self._forms().items():
            body |= forms[self._choice.get(part, 0)]
        return {**body, **self._dialect.extra}

    def refuse(self, refusal: Refusal) -> None:
        """Moves on to another form, or raises the error if there is none worth trying."""
        candidates = self._parts_with_fallback()
        named = [
            part for part in candidates if re.search(_PARTS[part], refusal.cause, re.IGNORECASE)
        ]
        # The error for the plainest request shows the real cause, so the latest error is kept. The
        # exception is one about `max_completion_tokens`, which few servers know.
        if not self._error or "max_completion_tokens" not in refusal.cause:
            self._error = refusal
        if refusal.status in _INVALID:
            suspects = named or candidates
        elif refusal.status in _NO_ROUTE:
            suspects = named or [part for part in candidates if part == "tools"]
        elif refusal.status == _FAILED:
            suspects = named
        else:
            raise refusal
        if not suspects:
            raise self._error
        part = self._last_changed = suspects[0]
        index = self._choice.get(part, 0)
        self._choice[part] = index + 1
        if named == [part] and index == self._needed.get(part, 0):
            self._needed[part] = index + 1

    def accept(self) -> bool:
        """Returns False if some fallbacks may be unnecessary, so that the request is sent again."""
        if self._last_changed:
            self._needed[self._last_changed] = self._choice[self._last_changed]
        if self._choice != self._needed:
            self._choice, self._last_changed = dict(self._needed), ""
            return False
        self._dialect.learn(self._choice, self._parts_with_fallback())
        return True

    def _parts_with_fallback(self) -> list[str]:
        forms = self._forms()
        return [it for it in _PARTS if self._choice.get(it, 0) + 1 < len(forms.get(it, ()))]

    def _forms(self) -> dict[str, list[Fields]]:
        messages, fields = self._request.messages, self._request.fields
        cap = self._request.max_tokens + self._dialect.reasoning_tokens(self._choice)
        forms: dict[str, list[Fields]] = {
            "chat_template_kwargs": [{"chat_template_kwargs": {"enable_thinking": False}}, {}],
            "reasoning_effort": [*({"reasoning_effort": it} for it in _EFFORTS), {}],
            "stream_options": [{"stream_options": {"include_usage": True}}, {}],
            "max_tokens": [{"max_tokens": cap}, {"max_completion_tokens": cap}],
        }
        for name in ("temperature", "response_format", "tools"):
            if fields.get(name) is not None:
                forms[name] = [{name: fields[name]}, {}]
        if any("tool_calls" in message for message in messages):
            has_tools = "tools" in forms and not self._choice.get("tools")
            plain: Fields = {"messages": without_calls(messages)}
            forms["tool_calls"] = [{} if has_tools else plain, plain]
        return {part: it for part, it in forms.items() if part not in self._dialect.extra}
