"""Detects a second request in a reader's text, so that the reader does not swallow it."""

import re

from services.text.patterns import QUOTED, pattern
from services.text.sentences import NOT_AFTER_A_TITLE
from services.tools.tool import Request

ANOTHER_REQUEST = 0.85  # the classifier's probability

_SEPARATOR = pattern(
    rf"(?<=[.?!;]){NOT_AFTER_A_TITLE} |,? (?:and|then|also|but)\b(?: then| also)? |, "
)
_QUESTION = pattern(r"(?:what|who|why|where|which|how)(?:'s| is| are| was| do| does| did| many)\b")
_NEXT_COMMAND = pattern(
    r"(?:,|\band|\bthen) (?:then|please|don't|(?:add|call|chart|email|give|play|plot|print|put|"
    r"read|remind|save|send|set|show|tell|text|turn) "
    r"(?:me|it|them|that|those|the|my|an?|on|off))\b"
)


def has_further_command(text: str) -> bool:
    """Whether a further command follows, judged by wording alone.

    This is for free text, such as a search query, which the classifier cannot judge.
    """
    return bool(_NEXT_COMMAND.search(text))


def asks_for_more(request: Request, *own: str, text: str | None = None) -> bool:
    """Whether part of the text is a question, or a request with none of the `own` intents."""
    parts = _SEPARATOR.split(re.sub(QUOTED, "", text or request.text))
    return len(parts) > 1 and any(_is_another_request(request, part, own) for part in parts)


def _is_another_request(request: Request, part: str, own: tuple[str, ...]) -> bool:
    if len(part.split()) < 3:  # too short for the classifier to judge
        return False
    scores = request.classify(part)
    label = max(scores, key=scores.__getitem__)
    if label == "talk":
        return bool(_QUESTION.match(part))
    is_own = any(f"{label}.".startswith(f"{intent}.") for intent in own)
    return not is_own and scores[label] >= ANOTHER_REQUEST
