"""The wording of a turn. An embedding knows what it is about; word n-grams know what it asks."""

import re
import zlib
from itertools import combinations, pairwise

from services.foreground.intents.roles import roles

BUCKETS = 2**15  # of hashed n-grams
STEM = 5  # letters: "slouc" stands for slouch, slouches and slouching
MOST_CHARACTERS = 400  # of a turn that are read, which is more than is embedded

_WORD = re.compile(r"\d+(?:st|nd|rd|th)?|[^\W\d_]+|[+*=%$]")
_INSIDE_A_WORD = re.compile(r"['\u2019]|(?<=\b[ap])\.(?=m\b)|(?<=\d)[.,](?=\d)")
# "One" is left alone, as it is more often a pronoun.
_NUMBER = re.compile(
    r"\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    r"(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty)"
)
_IDLE_WORDS = {"um", "uh", "er", "erm", "hmm", "please", "deskmate", "hey", "kindly"}


def bare_words(text: str) -> str:
    """The same whether typed or transcribed: no case, punctuation or hesitation, and one number."""
    words = _WORD.findall(_INSIDE_A_WORD.sub("", text[:MOST_CHARACTERS].lower()))
    kept = [word for word in words if word not in _IDLE_WORDS] or words
    return " ".join("5" if _NUMBER.fullmatch(word) else word for word in kept)


def ngrams(words: str) -> list[int]:
    stems = ["^", *(word[:STEM] for word in words.split()), "$"]
    skeleton = roles(words)
    present = sorted(set(skeleton))
    grams = [
        *map(">".join, pairwise(["^", *skeleton, "$"])),
        *("+".join(group) for size in (1, 2, 3) for group in combinations(present, size)),
        *words.split(),
        *(f"{stem}~" for stem in stems),
        *map(" ".join, pairwise(stems)),
        *map(" ".join, zip(stems, stems[1:], stems[2:], strict=False)),
    ]
    return sorted({zlib.crc32(gram.encode()) % BUCKETS for gram in grams})
