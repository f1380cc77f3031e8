"""The classifier's n-gram features. An embedding gives a turn's topic, and these its form.

The shipped weights depend on these exact values. That is why this module has its own tokeniser,
number words and prefix stemming, and does not share those in `services.text`.
"""

import re
import zlib
from itertools import combinations, groupby, pairwise

from services.foreground.intents.roles import roles

BUCKETS = 2**15  # of hashed n-grams
PREFIX_LENGTH = 5  # letters: "slouc" stands for slouch, slouches and slouching
OPENING = 5  # words of the form, which tell a statement from a question or an order
MAX_CHARACTERS = 400  # of a turn that are read, which is more than is embedded

_WORD = re.compile(r"\d+(?:st|nd|rd|th)?|[^\W\d_]+|[+*=%$]")
_INSIDE_A_WORD = re.compile(r"['\u2019]|(?<=\b[ap])\.(?=m\b)|(?<=\d)[.,](?=\d)")
# "One" is left alone, as it is more often a pronoun.
_NUMBER = re.compile(
    r"\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    r"(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty)"
)
_FILLERS = {"um", "uh", "er", "erm", "hmm", "please", "deskmate", "hey", "kindly"}
_FUNCTION_WORDS = frozenset(
    """a an the this that these those my your our his her their i im ive id ill me you we he she it
    its they him them is are was were be been am do does did dont didnt have has had can cant could
    will would should to of for in on at about with from and but so because or if when what whats
    why how who where which not never just too very really""".split()  # noqa: SIM905
)


def bare_words(text: str) -> str:
    """Normalises a turn so that typed and transcribed words match.

    Case, punctuation and hesitations are removed, and every number becomes "5".
    """
    words = _WORD.findall(_INSIDE_A_WORD.sub("", text[:MAX_CHARACTERS].lower()))
    kept = [word for word in words if word not in _FILLERS] or words
    return " ".join("5" if _NUMBER.fullmatch(word) else word for word in kept)


def form(words: str) -> list[str]:
    """Masks the content words, so "my bank is useless" and "my cat is lazy" are "my _ is _"."""
    masked = (word if word in _FUNCTION_WORDS else _ending(word) for word in words.split())
    return [word for word, _ in groupby(masked)]


def _ending(word: str) -> str:
    return next((f"_{ending}" for ending in ("ed", "ing") if word.endswith(ending)), "_")


def ngrams(words: str) -> list[int]:
    """The sorted hash buckets of the turn's n-grams of words, prefixes, roles and form."""
    prefixes = ["^", *(word[:PREFIX_LENGTH] for word in words.split()), "$"]
    skeleton = roles(words)
    present = sorted(set(skeleton))
    shape = [*form(words), "$"]
    grams = [
        *("/".join(["^", *shape[:length]]) for length in range(1, OPENING + 1)),
        *map("/".join, zip(shape, shape[1:], shape[2:], strict=False)),
        *map(">".join, pairwise(["^", *skeleton, "$"])),
        *("+".join(group) for size in (1, 2, 3) for group in combinations(present, size)),
        *words.split(),
        *(f"{prefix}~" for prefix in prefixes),
        *map(" ".join, pairwise(prefixes)),
        *map(" ".join, zip(prefixes, prefixes[1:], prefixes[2:], strict=False)),
    ]
    return sorted({zlib.crc32(gram.encode()) % BUCKETS for gram in grams})
