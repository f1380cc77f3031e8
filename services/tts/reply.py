"""Tracks one reply: which words to synthesise next, and which have been heard. It does no I/O.

Decisions depend on the lead, the seconds of audio that are synthesised but not yet played. With
little lead, the available words are spoken at once. With plenty, there is time to wait for a whole
sentence.
"""

import bisect

from schemas.replies import PlaybackProgress, ReplyHeard
from services.tts.normaliser import TextNormaliser
from services.tts.voice import Pace, Phrase, Sound, Word

TEXT_LIMIT = 100_000  # characters: about two hours of speech

LEAD_BEFORE_PLAYBACK_S = 0.8  # most replies are speculative, and will be discarded
LEAD_S = 3.0

_LETTER_S = 0.06  # the default voice says about 16 letters a second
_SHORT_WORDS = {"the", "a", "an", "of", "to"}  # over in well under 0.1 s
_TOKENS_TO_NEXT_WORD = 2.5  # most words are one token, and few are over three

# Letters in a phrase. Its encoding, about 1 ms a letter, must end well within the lead.
_LETTERS_PER_LEAD_S = 80
_MAX_LETTERS = 160
_CONTEXT_WORDS = 2


class SpokenReply:
    def __init__(
        self, reply_id: str, sample_rate: int, in_english: bool = True, pace: Pace | None = None
    ) -> None:
        self.id = reply_id
        self.closed = False  # no more sound will be made
        self._rate = sample_rate
        self._pace = pace or Pace()
        self._script = TextNormaliser(in_english)
        self._said = 0  # words handed to the voice
        self._last_text_at: float | None = None
        self._token_gap_s = 0.0
        self._made_s = 0.0
        self._played_s: float | None = None
        self._word_ends: list[tuple[float, int]] = [(0, 0)]  # seconds of sound, characters
        self._heard = ReplyHeard(reply_id=reply_id, characters=0)

    def add_text(self, text: str, now: float) -> None:
        if self._script.finished or self.closed:
            return
        if self._last_text_at is not None:
            self._token_gap_s = now - self._last_text_at
        self._last_text_at = now
        self._script.feed(text[: TEXT_LIMIT - self._script.length])

    def finish_text(self) -> None:
        self._script.finish()

    def add_sound(self, sound: Sound) -> None:
        self._word_ends += [(self._made_s + at / self._rate, end) for at, end in sound.word_ends]
        self._made_s += len(sound.samples) / self._rate

    def progress(self, event: PlaybackProgress) -> ReplyHeard | None:
        """How much of the reply has been heard, or None if that has not changed."""
        self._played_s = event.played_s
        if event.finished:
            characters = self._script.length
        else:
            heard_s = max(0.0, event.played_s - event.output_latency_s)
            index = bisect.bisect(self._word_ends, heard_s, key=lambda end: end[0])
            characters = self._word_ends[index - 1][1]
        heard = ReplyHeard(reply_id=self.id, characters=characters, finished=event.finished)
        previous, self._heard = self._heard, heard
        return None if heard == previous else heard

    @property
    def all_said(self) -> bool:
        return self._script.finished and self._said == len(self._script.words)

    @property
    def wants_sound(self) -> bool:
        return self._lead_s < (LEAD_BEFORE_PLAYBACK_S if self._played_s is None else LEAD_S)

    def next_phrase(self) -> Phrase | None:
        """Take the words to say now, unless it is better to wait for more."""
        known = self._rest_of_sentence()
        if not known:
            return None
        whole = known[-1].ends_sentence
        limit = min(self._pace.fewest_letters + _LETTERS_PER_LEAD_S * self._lead_s, _MAX_LETTERS)
        count = _fitting(known, limit)
        short_of_words = count == len(known) and not whole
        if short_of_words:
            if self._lead_s > self._pace.hurry_s:
                return None
            if not (known[-1].mark or self._script.upcoming):
                count -= 1  # it may yet turn out to be the last word, which sounds different
        words, rest = known[:count], known[count:]
        if not words or (short_of_words and not self._said and not self._outlasts_wait(words)):
            return None
        after = [str(word) for word in rest[:_CONTEXT_WORDS]]
        if len(after) < _CONTEXT_WORDS and not whole:
            after.append(self._script.upcoming)
        phrase = Phrase(tuple(words), self._just_said(), " ".join(after).strip())
        self._said += count
        return phrase

    @property
    def _lead_s(self) -> float:
        return max(0.0, self._made_s - (self._played_s or 0))

    def _rest_of_sentence(self) -> list[Word]:
        words = self._script.words[self._said : self._said + _MAX_LETTERS + _CONTEXT_WORDS]
        last = next((i for i, word in enumerate(words) if word.ends_sentence), len(words))
        return words[: last + 1]

    def _just_said(self) -> tuple[Word, ...]:
        before: tuple[Word, ...] = ()
        for word in self._script.words[max(0, self._said - _CONTEXT_WORDS) : self._said]:
            before = () if word.mark else (*before, word)
        return before

    def _outlasts_wait(self, words: list[Word]) -> bool:
        """Whether saying these takes longer than getting the next word ready."""
        needed_s = self._pace.next_phrase_s + _TOKENS_TO_NEXT_WORD * self._token_gap_s
        letters = sum(len(word.text) for word in words if word.text.lower() not in _SHORT_WORDS)
        return bool(words[-1].mark) or _LETTER_S * letters / self._pace.speed >= needed_s


def _fitting(words: list[Word], limit: float) -> int:
    """How many words to take: all if they fit, else up to the last comma, else as many as fit."""
    letters = clause = 0
    for count, word in enumerate(words):
        letters += len(word.text)
        if count and letters > limit:
            return clause or count
        if word.mark:
            clause = count + 1
    return len(words)
