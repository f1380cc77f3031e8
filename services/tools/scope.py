"""Keeps a reader that goes by the classifier from swallowing a second request with its own."""

import re

from services.text.patterns import QUOTED, pattern
from services.tools.tool import Request

ANOTHER_REQUEST = 0.85  # by the classifier

_JOINT = pattern(r"(?<=[.?!;]) |,? (?:and|then|also|but)\b(?: then| also)? |, ")
_QUESTION = pattern(r"(?:what|who|why|where|which|how)(?:'s| is| are| was| do| does| did| many)\b")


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
