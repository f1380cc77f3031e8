"""The words of a fact that carry its meaning, in a form that survives being said another way."""

import re
from collections.abc import Iterable, Iterator, Sequence

from schemas.actions import Forget, Remember
from schemas.conversation import Turn

GIVING_AWAY = 0.6  # share of a fact's telling words; "Sister's name?" "Ana." has them all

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


def gives_away(texts: Iterable[str], facts: Iterable[set[str]]) -> bool:
    """Whether these together tell one of the facts, each given as its telling words."""
    said = telling(" ".join(texts))
    return any(len(words & said) >= GIVING_AWAY * len(words) > 0 for words in facts)


def acted_on(turn: Turn) -> tuple[str, ...]:
    if isinstance(turn.action, Remember):
        return (turn.action.fact,)
    return turn.action.facts if isinstance(turn.action, Forget) else ()


def exchanges(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    """Each of the user's turns, with all that was said until their next."""
    starts = [place for place, turn in enumerate(turns) if turn.role == "user" or not place]
    return (turns[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
