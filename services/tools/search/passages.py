"""Selects the few sentences of the search results that are most relevant to the question."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.conversation import Source
from services.text.prose import key_stems, plain, shorten
from services.text.quantities import figures
from services.text.sentences import split_prose

KEPT_CHARACTERS = 700  # titles included; the embedded model reads about 190 a second
MAX_SENTENCE_LENGTH = 320
MAX_TITLE_LENGTH = 50
SHORTLIST = 60
# Scoring weights, relative to the score of a question's word that is in the sentence.
TITLE_WORTH = 0.6  # of a word that is only in the page's title
REPEAT_WORTH = 0.5  # of a word, each time that it is already in a chosen sentence
FIGURE_BONUS = 0.8  # for holding a figure, when the question asks for one
LEAD_BONUS = 0.5  # for the best page's first sentence; later sentences and pages get less
WORTH_KEEPING = 0.15  # of the best sentence's worth
_WANTS_FIGURES = re.compile(
    r"\bhow (?!do|does|did|is|are|can|to)|\b(?:typical|average|mean|population|price|cost|height|"
    r"length|speed|size|area|time|rate|number|temperature|weight|distance|age|share|percentage)s?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Passage:
    page: int
    place: int
    text: str
    words: set[str]  # the question's words that are in the text
    title_words: set[str]


def best_passages(question: str, pages: Sequence[Source]) -> tuple[Source, ...]:
    """Return the selected sentences as plain text, grouped by page, most relevant first."""
    titles = [shorten(plain(page.title), MAX_TITLE_LENGTH) for page in pages]
    kept: dict[int, list[_Passage]] = {}
    room = KEPT_CHARACTERS
    for passage in _ranked(question, _split(key_stems(question), pages)):
        size = len(passage.text) + 1 + (0 if passage.page in kept else len(titles[passage.page]))
        if size <= room:
            room -= size
            kept.setdefault(passage.page, []).append(passage)
    return tuple(
        Source(
            title=titles[page],
            url=pages[page].url,
            text=" ".join(one.text for one in sorted(passages, key=lambda one: one.place)),
        )
        for page, passages in kept.items()
    )


def _split(asked: set[str], pages: Sequence[Source]) -> list[_Passage]:
    passages: dict[str, _Passage] = {}
    for index, page in enumerate(pages):
        in_title = asked & key_stems(page.title)
        for place, raw in enumerate(split_prose(page.text)):
            text = shorten(plain(raw[: 4 * MAX_SENTENCE_LENGTH]), MAX_SENTENCE_LENGTH).rstrip(" .…")
            if text and not raw.startswith("=="):  # a heading
                text += "" if text.endswith(("?", "!")) else "."
                passage = _Passage(index, place, text, asked & key_stems(text), in_title)
                passages.setdefault(text, passage)
    return list(passages.values())


def _ranked(question: str, passages: list[_Passage]) -> list[_Passage]:
    """Rank the passages, favouring rare words and words that no earlier passage covers.

    That way a question about three things gets a passage on each.
    """
    counts = Counter(word for passage in passages for word in passage.words)
    weights = {
        word: math.log(2 + len(passages) / (1 + counts[word])) for word in key_stems(question)
    }
    figure_bonus = FIGURE_BONUS if _WANTS_FIGURES.search(question) else 0

    def worth(passage: _Passage) -> float:
        overlap = sum(weights[word] for word in passage.words)
        overlap += TITLE_WORTH * sum(weights[word] for word in passage.title_words - passage.words)
        lead = LEAD_BONUS / (1 + passage.page + passage.place)
        # The engine may have matched by meaning, so a sentence with no word in common still ranks.
        return (overlap + lead) * (1 + lead + figure_bonus * bool(figures(passage.text)))

    left = sorted(passages, key=worth, reverse=True)[:SHORTLIST]
    floor = WORTH_KEEPING * worth(left[0]) if left else 0
    left = [passage for passage in left if worth(passage) >= floor]
    ranked = []
    while left:
        ranked.append(best := max(left, key=worth))
        left.remove(best)
        for word in best.words | best.title_words:
            weights[word] *= REPEAT_WORTH
    return ranked
