"""Keeps a reader that goes by the classifier from swallowing a second request with its own."""

import re

from services.text.patterns import QUOTED, pattern
from services.tools.tool import Request

ANOTHER_REQUEST = 0.85  # by the classifier

_JOINT = pattern(r"(?<=[.?!;]) |,? (?:and|then|also|but)\b(?: then| also)? |, ")
_QUESTION = pattern(r"(?:what|who|why|where|which|how)(?:'s| is| are| was| do| does| did| many)\b")
_NEXT_ORDER = pattern(
    r"(?:,|\band|\bthen) (?:then|please|don't|(?:add|call|chart|email|give|play|plot|print|put|"
    r"read|remind|save|send|set|show|tell|text|turn) "
    r"(?:me|it|them|that|those|the|my|an?|on|off))\b"
)


def goes_on_to_an_order(text: str) -> bool:
    """By its form alone, for free text such as a query, which the classifier cannot judge."""
    return bool(_NEXT_ORDER.search(text))


def asks_for_more(request: Request, *own: str, text: str | None = None) -> bool:
    """Whether a part of the text is a question, or a request with none of these intents."""
    parts = _JOINT.split(re.sub(QUOTED, "", text or request.text))
    return len(parts) > 1 and any(_is_foreign(request, part, own) for part in parts)


def _is_foreign(request: Request, part: str, own: tuple[str, ...]) -> bool:
    if len(part.split()) < 3:  # too little for the classifier to go by
        return False
    scores = request.classify(part)
    label = max(scores, key=scores.__getitem__)
    if label == "talk":
        return bool(_QUESTION.match(part))
    is_own = any(f"{label}.".startswith(f"{intent}.") for intent in own)
    return not is_own and scores[label] >= ANOTHER_REQUEST
