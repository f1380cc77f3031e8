"""The words of a fact that carry its meaning, in a form that survives being said another way."""

import re

_IDLE = re.compile(
    r"'(?:s|m|re|ve|d|ll)\b|\b(?:an?|the|is|are|am|was|were|be|do|does|has|have|that|one|about|"
    r"what|where|when|who|which|how|of|to|in|on|at|for|and|it|please)\b"
)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
_SAME = {"me": "i", "we": "i", "our": "my", "call": "nam"}
_PRONOUNS = {"i", "my", "you", "your"}


def stems(text: str) -> list[str]:
    words = re.findall(r"\w[\w+#]*", _IDLE.sub(" ", text.lower().replace("\u2019", "'")))
    return [_SAME.get(stem, stem) for stem in (_ENDING.sub("", word) for word in words)]


def telling(text: str) -> set[str]:
    """The same whoever says it, in whatever order."""
    return set(stems(text)) - _PRONOUNS
