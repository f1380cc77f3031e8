"""Passes a reply on as it is written, and holds back only what may yet turn out to be a claim."""

from services.foreground.claims.confirmations import confirms
from services.foreground.claims.deeds import SPEAKERS, claims_a_deed
from services.foreground.claims.reports import SUBJECTS, reports
from services.foreground.claims.request import Request, Wants
from services.foreground.claims.words import (
    ENDS,
    MARKS,
    PAUSE,
    STOP,
    Ahead,
    Undecided,
    bare,
    read,
    vocabulary,
)

_LONGEST_WORD = 40  # characters
_UNSPACED_SCRIPTS = "\u2e80"  # from here on, as in Chinese, each character counts as a word
_ASSENT = vocabulary("""
    ok okay sure thing alright all right certainly absolutely of course yes yep got it no problem
    understood noted great perfect very well
""")
_LEAD_INS = _ASSENT - {"it", "no", "very"} | vocabulary("and but so now just also successfully")
_CONDITIONS = vocabulary("if once unless when whenever after")
# "I" after one of these is in a question or a supposition.
_UNASSERTED = _CONDITIONS | vocabulary("""
    whether wish until before should shall can could may have did do am will what how as than
""")
_DECLINING = vocabulary("sorry can't cannot don't unable unfortunately apologize")
_DRAFTS = vocabulary("draft template example sample wording")
_LONGEST_INTRODUCTION = 12  # words, as in "Here is a draft that you could send to her:"
_SALUTATIONS = vocabulary("dear hi hey hello subject")


class ClaimFilter:
    """Gives the same result however the stream is cut.

    `request` is the user's turn. With `strict`, for a turn that may be an order, a sentence is held
    whole unless it declines. Once `caught` is true, nothing more is released.
    """

    def __init__(self, request: str, strict: bool = False) -> None:
        self.caught = False
        self._request = Request(request, may_be_an_order=strict)
        self._strict = strict

        self._characters: list[str] = []
        self._word_start = 0  # of the word being written
        self._released = 0
        self._words: list[str] = []
        self._starts: list[int] = []
        self._borrowed: list[bool] = []  # whether each word is quoted, or is part of a draft
        self._in_quotes = self._in_draft = False

        self._judged = 0  # words that begin no claim
        self._cleared = 0  # words that may be spoken
        # "Okay." to an order says that it is done, and "Yes." to "Is it locked?" that it has looked.
        self._only_assent = self._request.wants is Wants.ACTION or (
            self._request.wants is Wants.READING and not self._request.has_facts
        )
        self._begin_sentence()

    def feed(self, text: str) -> str:
        """What may be spoken so far."""
        for character in text:
            if self.caught:
                break
            self._characters.append(character)
            too_long = len(self._characters) - self._word_start >= _LONGEST_WORD
            if (
                character.isspace()
                or character in "—…"
                or character >= _UNSPACED_SCRIPTS
                or too_long
            ):
                self._end_word()
        return self._release()

    def finish(self) -> str:
        """The rest that may be spoken."""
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
            self._borrowed.append(self._in_quotes or self._in_draft)
        if written.rstrip().rstrip(".,;:!?)*").endswith(('"', "”")) or "\n" in written:
            self._in_quotes = False
        self._in_draft = self._in_draft or self._opens_a_draft(written)
        self._word_start = len(self._characters)
        self._judge()

    def _opens_a_draft(self, written: str) -> bool:
        introduces = written.rstrip().endswith(":")
        if self._request.wants is Wants.WRITING:
            return introduces or "\n" in written or bare(written) in _SALUTATIONS
        return introduces and not _DRAFTS.isdisjoint(self._words[-_LONGEST_INTRODUCTION:])

    def _judge(self) -> None:
        while self._judged < len(self._words):
            try:
                self.caught = self._begins_a_claim(self._judged)
            except Undecided:
                return
            if self.caught:
                return
            self._pass(self._words[self._judged])

    def _begins_a_claim(self, place: int) -> bool:
        word, before = self._words[place], self._words[place - 1] if place else STOP
        if self._borrowed[place] or word in MARKS:
            return False
        words = Ahead(self._words, place)
        if word in SPEAKERS:
            return before not in _UNASSERTED and claims_a_deed(
                words, self._request, self._supposing
            )
        if self._at_opening:
            if self._only_assent and words.begins("anything else", "is there anything else"):
                return True
            return confirms(words, self._request) or reports(words, self._request)
        begins_a_clause = before == PAUSE and word in SUBJECTS and not self._supposing
        return begins_a_clause and reports(words, self._request)

    def _pass(self, word: str) -> None:
        self._judged += 1
        self._only_assent &= word in _ASSENT or word in MARKS
        self._at_opening &= word in _LEAD_INS or word == PAUSE
        self._supposing |= word in _CONDITIONS
        self._holding &= word not in _DECLINING
        if not self._only_assent and (word in ENDS or not self._holding):
            self._cleared = self._judged
        if word in ENDS:
            self._begin_sentence()

    def _begin_sentence(self) -> None:
        self._at_opening = True
        self._supposing = False
        self._holding = self._strict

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
        """The voice can say a word sooner if it knows that another has begun."""
        if self._at_opening or self._holding:
            return False
        begun = bare("".join(self._characters[self._word_start :])).partition("'")[0]
        risky = SPEAKERS | SUBJECTS if self._words[-1] == PAUSE else SPEAKERS
        return not any(word.startswith(begun) for word in risky)
