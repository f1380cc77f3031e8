"""Extracts the kind of chart and the topic from a request."""

import re
from typing import Literal

from services.text.prose import key_stems, keywords
from services.text.words import WRITTEN_WORD

Kind = Literal["bar", "line", "pie", "scatter"]

CLAUSE_BREAK = re.compile(
    r"[;:?!\n]|,(?!\d{3})|(?<!\d),|\.(?!\d)|"
    r"\b(?:and|but|while|whereas|then|than|versus|vs|against|compared|followed)\b",
    re.IGNORECASE,
)
_KINDS: dict[Kind, str] = {
    "bar": "bars?|columns?|histogram",
    "line": "lines?|curve",
    "pie": "pie|doughnut|donut",
    "scatter": r"scatter\w*|dots",
}
# The kind that is turned down, or a part of the chart: "the last bar", "a line for Spain".
_NOT_THAT = re.compile(
    r"\b(?:instead of|rather than|not|from|first|last) (?:an? |the )?\w+|\b(?:bar|line) for\b",
    re.IGNORECASE,
)
_DRAWING_WORDS = frozenset(
    WRITTEN_WORD.findall(
        """actually add another back bar bars better break build change chart charted charting
        charts column columns compare comparing comparison convert create curve data deskmate
        diagram display donut dots doughnut down draw drawing figures findings found generate give
        go graph graphed graphically graphing graphs help hey histogram include instead lay line
        lines love make maybe mind need new nice not numbers one ones page picture pie plot plotted
        plotting prefer present put quick rather redo redraw render results same scatter
        scatterplot screen see set show showing side simple sketch stats swap switch thing together
        try turn use using values visualisation visualise visualization visualize visualizing
        visually"""
    )
)


def kind_named(request: str) -> Kind | None:
    """Return the last kind that is named, which is pie in "turn the bar chart into a pie"."""
    request = _NOT_THAT.sub("", request)
    named = [
        (found.start(), kind)
        for kind, words in _KINDS.items()
        for found in re.finditer(rf"\b(?:{words})\b", request, re.IGNORECASE)
    ]
    return max(named)[1] if named else None


def topic_words(text: str) -> list[str]:
    """Return the words that are about the data, and not about drawing it."""
    return [word for word in keywords(text) if word not in _DRAWING_WORDS]


def topic(text: str) -> set[str]:
    return key_stems(" ".join(topic_words(text)))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if text.islower() else text
