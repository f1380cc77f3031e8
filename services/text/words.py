"""Splits text into words, and reduces words to their stems."""

import re
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"\w[\w+#]*(?:'\w+)*")
# A word with its case kept, for labels and titles that are shown or repeated as they were written.
WRITTEN_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?")
_SPOKEN_WORD = re.compile(r"\w+(?:[.:']\w+)*")  # "5:30" and "p.m" are single words
_CLITIC = re.compile(r"'(?:s|m|re|ve|d|ll)$")
_STEMMER = snowballstemmer.stemmer("english")


def lower_case(text: str) -> str:
    """The text in lower case, with straight apostrophes."""
    return text.lower().replace("\u2019", "'")


def words(text: str) -> list[str]:
    """The words of the text in lower case, with their apostrophes."""
    return _WORD.findall(lower_case(text))


def normalise(transcript: str) -> str:
    """Lower-case words without punctuation, so that two transcripts of a sentence compare equal."""
    return " ".join(_SPOKEN_WORD.findall(lower_case(transcript)))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(words(text))


FUNCTION_WORDS = vocabulary(
    """a about am an and are at be do does for has have how i in is it me my of on one our please
    that the this to was we were what when where which who you your"""
)
# Polite filler around a request. It adds no meaning, so a tool's reader may ignore these words.
COURTESY_WORDS = vocabulary(
    """a able actually again ahead alright also am an and any are assist be by can chance cheers
    could deskmate do favor favour for go going gonna gotta have help hey i i'd i'll i'm id ill im
    if is it it's just kindly let let's lets like love may me mind must my need needing now of ok
    okay please pls possible quick quickly real right shall should so sure thank thanks that the
    then to too u up us wanna want we well will wish would ya you you'd"""
)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))


def without_plural(word: str) -> str:
    """Drops a final "s". Unlike `stem`, this keeps labels such as "Animal" and "Anime" apart."""
    return word.removesuffix("s") or word


def stems(text: str) -> list[str]:
    """The stems of the content words, in order, so that "stretching" equals "stretch"."""
    bare = (_CLITIC.sub("", word) for word in words(text))
    return [stem(word) for word in bare if word not in FUNCTION_WORDS]
