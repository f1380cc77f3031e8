"""The interface that every speech synthesis engine implements, and the text that it is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

from services.speech.pcm import Samples


@dataclass(frozen=True)
class Word:
    """The smallest unit of speech: one word, or a group such as "Dr. Wu" or "$12.50 million"."""

    text: str  # as it is to be read, with no markup
    end: int  # characters of the raw reply, up to and including this word
    mark: str = ""  # the punctuation that follows: "", ",", ".", "?" or "!"

    @property
    def ends_sentence(self) -> bool:
        return self.mark not in ("", ",")

    def __str__(self) -> str:
        return self.text + self.mark


@dataclass(frozen=True)
class Phrase:
    """Part or all of one sentence. The words around it shape its intonation but are not spoken."""

    words: tuple[Word, ...]
    before: tuple[Word, ...] = ()  # just said; empty after punctuation
    after: str = ""  # what is known of the rest of the sentence


@dataclass(frozen=True)
class Sound:
    samples: Samples
    word_ends: tuple[tuple[int, int], ...] = ()  # (index into `samples`, `Word.end`)


@dataclass(frozen=True)
class Pace:
    """How far ahead of the loudspeaker a voice must work. The defaults are Piper's."""

    speed: float = 1
    next_phrase_s: float = 0.12  # from having a few words to their first sound, on busy cores
    hurry_s: float = 0.6  # progress is up to 0.1 s old, and a long phrase can take 0.3 s
    fewest_letters: int = 10  # in a phrase, if that many are known

    @classmethod
    def heavy(cls, speed: float) -> Self:
        """For a voice that takes two cores a quarter of a second for each second of speech."""
        return cls(speed, next_phrase_s=0.4, hurry_s=1.2, fewest_letters=30)


class Voice(Protocol):
    sample_rate: int  # Hz
    english: bool
    pace: Pace

    def say(self, phrase: Phrase) -> Iterator[Sound]:
        """Each step is short, so that the caller can stop between steps.

        Phrases come in order. One that ends without punctuation joins the next with no seam.
        """
        ...
