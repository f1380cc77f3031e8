"""Passes a reply on as it is written, and holds back only what may yet turn out to be a claim."""

import re
from contextlib import suppress
from itertools import takewhile

from services.foreground.claims.first_person import SPEAKERS, claims_an_action, is_offer
from services.foreground.claims.request import RequestKind, UserRequest
from services.foreground.claims.statements import (
    CONDITIONS,
    confirms,
    declines,
    invents_data,
    neutral_opening,
)
from services.foreground.claims.words import (
    ENDS,
    MARKS,
    MAX_LOOKAHEAD,
    STOP,
    Lookahead,
    Undecided,
    bare,
    read,
)
from services.text.words import vocabulary

_MAX_WORD_LENGTH = 40  # characters
# In a script without spaces, such as Chinese, each character counts as a word.
_WORD_END = re.compile(r"(?:[\s—…\u2e80-\U0010ffff]|[^\W\d],)\Z")
_ASSENT = vocabulary("""
    ok okay sure thing alright alrighty all right certainly absolutely of course yes yep nope
    got it no problem understood noted great perfect very well
""")
_LEAD_INS = _ASSENT - {"it", "no", "very", "well", "all"} | vocabulary(
    "and but so now just also successfully"
)
# "I" after one of these is in a question or a supposition.
_UNASSERTED = CONDITIONS | vocabulary("""
    whether wish before should shall can could may have did do am will what how as than
""")
# "Okay, I won't" is how Deskmate confirms that it has cancelled something.
_SIGNS_OFF = ("anything else", "is there anything else", "i won't", "i will not")
_DRAFTS = vocabulary("draft template example sample wording")
_MAX_INTRODUCTION_WORDS = 12  # words, as in "Here is a draft that you could send to her:"
_SALUTATIONS = vocabulary("dear hi hey hello subject")


class ClaimFilter:
    """Gives the same result however the stream is cut.

    `request` is the user's turn, with any recalled facts after it in brackets. `known` is whatever
    else the model may retell, such as earlier turns and tools' results. `strict` says that the
    turn may be an order though it is not worded as one. Once `caught` is true, nothing more is
    released. With `is_slow`, a clause takes a second to write, so it is held only from its verb on.
    """

    def __init__(
        self, request: str, strict: bool = False, known: str = "", is_slow: bool = False
    ) -> None:
        self.caught = False
        self._is_slow = is_slow
        self._request = UserRequest(request, known, suspected=strict)

        self._characters: list[str] = []
        self._word_start = 0  # of the word being written
        self._released = 0
        self._words: list[str] = []
        self._starts: list[int] = []
        self._quoted: list[bool] = []  # whether each word is quoted, or is part of a draft
        self._in_quotes = self._in_draft = False

        self._judged = 0  # words that begin no claim
        self._cleared = 0  # words that may be spoken
        # "Okay." to an order says that it is done, and "Yes." to "Is it locked?" that it looked.
        self._only_assent = self._request.kind is RequestKind.ACTION or (
            self._request.kind is RequestKind.DATA and not self._request.supports(request)
        )
        self._at_clause = True  # nothing but lead-ins has come since the last mark
        self._after_condition = False  # this sentence has a condition

    @property
    def doubts_assent(self) -> bool:
        """Whether a "Sure" here would be held back, because it may be a claim."""
        return self._only_assent

    def feed(self, text: str) -> str:
        """What may be spoken so far."""
        for character in text:
            if self.caught:
                break
            self._characters.append(character)
            written = "".join(self._characters[self._word_start :])
            if _WORD_END.search(written) or len(written) >= _MAX_WORD_LENGTH:
                self._end_word()
        return self._release()

    def finish(self) -> str:
        """End the reply, and return the remaining text that may be spoken."""
        if not self.caught:
            self._end_word(STOP)
        if self._only_assent and not MARKS.issuperset(self._words):
            self.caught = True
        self._only_assent = False
        return self._release(finished=True)

    def _end_word(self, *marks: str) -> None:
        written = "".join(self._characters[self._word_start :])
        # A small model often puts its own sentences in quotation marks.
        if self._words and self._words[-1] not in ENDS:
            self._in_quotes |= written.lstrip("(*").startswith(('"', "“"))
        for word in (*read(written), *marks):
            self._words.append(word)
            self._starts.append(self._word_start)
            self._quoted.append(self._in_quotes or self._in_draft)
        if written.rstrip().rstrip(".,;:!?)*").endswith(('"', "”")) or "\n" in written:
            self._in_quotes = False
        self._in_draft = self._in_draft or self._opens_a_draft(written)
        self._word_start = len(self._characters)
        self._judge()

    def _opens_a_draft(self, written: str) -> bool:
        introduces = written.rstrip().endswith(":")
        if self._request.kind is RequestKind.WRITING:
            return introduces or "\n" in written or bare(written) in _SALUTATIONS
        return introduces and not _DRAFTS.isdisjoint(self._words[-_MAX_INTRODUCTION_WORDS:])

    def _judge(self) -> None:
        with suppress(Undecided):
            while self._judged < len(self._words):
                words = Lookahead(self._words, self._judged)
                if self._begins_a_claim(words):
                    self.caught = True
                    return
                self._pass(words)

    def _begins_a_claim(self, words: Lookahead) -> bool:
        before = self._words[self._judged - 1] if self._judged else STOP
        if self._quoted[self._judged] or words[0] in MARKS:
            return False
        if self._only_assent and self._judged and words.begins(*_SIGNS_OFF):
            return True
        is_speaker = words[0] in SPEAKERS and before not in _UNASSERTED
        if is_speaker and claims_an_action(words, self._request, self._lead()):
            return True
        if not self._at_clause or (self._after_condition and not self._promises_an_outcome(words)):
            return False
        if self._is_slow:
            self._clear_neutral_opening()
        return confirms(words, self._request) or invents_data(words, self._request)

    def _clear_neutral_opening(self) -> None:
        clause = self._words[self._judged :]
        count = neutral_opening(clause, self._request)
        if count and not (self._only_assent and _ASSENT.issuperset(clause[:count])):
            self._cleared = max(self._cleared, self._judged + count)

    def _promises_an_outcome(self, words: Lookahead) -> bool:
        """After a condition, only a promise can confirm an order: "..., it will be turned off"."""
        if self._request.kind is not RequestKind.ACTION or is_offer(self._lead()):
            return False
        return words[0] not in SPEAKERS and "will" in words.until(MARKS).split()

    def _lead(self) -> str:
        """Return the words of the current sentence that have been judged so far."""
        latest = reversed(self._words[max(0, self._judged - MAX_LOOKAHEAD) : self._judged])
        return " ".join(reversed(list(takewhile(lambda word: word not in ENDS, latest))))

    def _pass(self, words: Lookahead) -> None:
        word = words[0]
        if self._request.may_be_a_command and declines(words):
            self._request.decline()
        self._judged += 1
        self._only_assent &= word in _ASSENT or word in MARKS
        self._at_clause = word in MARKS or (self._at_clause and word in _LEAD_INS)
        self._after_condition = word not in ENDS and (self._after_condition or word in CONDITIONS)
        if not self._only_assent:
            self._cleared = max(self._cleared, self._judged)

    def _release(self, finished: bool = False) -> str:
        if self._cleared < len(self._words):
            end = self._starts[self._cleared]
        elif finished or self._unfinished_word_is_safe():
            end = len(self._characters)
        else:
            end = self._word_start
        start, self._released = self._released, max(self._released, end)
        return "".join(self._characters[start:end])

    def _unfinished_word_is_safe(self) -> bool:
        """Whether a partial word can be released, so that synthesis can start on the one before."""
        if self._at_clause or self._only_assent:
            return False
        begun = bare("".join(self._characters[self._word_start :])).partition("'")[0]
        return not any(word.startswith(begun) for word in SPEAKERS)
