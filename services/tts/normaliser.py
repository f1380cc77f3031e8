"""Turns streamed text into words to say. The words never depend on where the stream was cut.

That holds because text is judged a whole token at a time, and a token whose reading depends on
the next one waits for it.
"""

import html
import re
import unicodedata
from dataclasses import dataclass, replace

from services.tts import english
from services.tts.voice import Word

_TOKEN_LIMIT = 300  # characters kept of a run without spaces; a long URL fits
_WORD_LIMIT = 80  # characters read of one word, which bounds the work of one phrase
# Earlier words used as context, for example to tell an oven's "175C" from a seat number.
_CONTEXT_WORDS = 10

_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\]\([^)]*\)?|\[\^?\d+\]|\[x\]", ""),  # a link's target, a footnote, a ticked box
        (r"<?(?:https?://|\bwww\.)(?:www\.)?([\w.-]*\w)(?:\S*[\w/])?>?", r"\1"),
        (r"</?[a-z]+/?>|~~|^>+(?=[A-Za-z])|!(?=\[)", " "),
        (r"^[-=]+>$", "→"),
        (r"(?<=\d)\*(?=\d)", "x"),
        (r"[*`\"“”\[\]\ufe0f\u20e3\ufeff]|^[('\N{LEFT SINGLE QUOTATION MARK}]+", ""),
        (r"\N{RIGHT SINGLE QUOTATION MARK}", "'"),
        (r"[_{}]", " "),
        (r"\N{EM DASH}|--+|\||…|\.\.+(?=\w)", ", "),
    ]
]
# The punctuation of Chinese, Hindi and Arabic, which need not be followed by a space.
_OTHER_MARKS = dict(
    zip("\u3002\uff01\uff1f\uff0c\u3001\uff1b\uff1a\u0964\u061f\u060c", ".!?,,,,.?,", strict=True)
)
_DASHES = ("-", "\N{EN DASH}")
_SIGNS = "'-.,:%+"
_FOREIGN_SIGNS = "$€£¥₹°&="  # kept in other languages, where espeak knows the word for each
_LINE_MARKER = re.compile(r"[-+*•>#]+")
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)]")
# Three plain words and a full stop. Code does not look like this, so a match shows that a code
# fence was stray and that prose has resumed.
_SENTENCE = re.compile(r"(?:[\w'\u2019,:%$-]+[.?!]? ){2,}[\w'\u2019%$-]+[.?!]")
_JSON_OPENING = re.compile(r"\{[\"']|\{$")
_WORD_OPENING = re.compile(r"[$€£(\"*]*([^\W_]+)")
_ENDING = re.compile(r"(?<![.,;:!?])[.,;:!?][^\w%]*$")
_STRAY_PUNCTUATION = re.compile(r"(?<!\d)[.:]|[.:](?!\d)|(?<!\w)['-]|['-](?!\w)")


@dataclass(frozen=True)
class _Token:
    text: str
    end: int


class TextNormaliser:
    def __init__(self, in_english: bool = True) -> None:
        self.words: list[Word] = []  # only the last can still change, and only in its mark
        self.length = 0  # raw characters
        self.finished = False
        self._in_english = in_english
        self._partial = ""
        self._waiting: _Token | None = None
        self._line_start = True
        self._item = 0
        self._in_code = False
        self._code_line: list[_Token] = []
        self._open_braces = 0
        self._lone_brace = False  # only the next token shows whether it opened JSON

    @property
    def upcoming(self) -> str:
        """How the next word begins, if it is certain that there is one."""
        if self._in_code or self._open_braces:
            return ""
        opening = _WORD_OPENING.match(self._waiting.text if self._waiting else self._partial)
        return opening[1][:_WORD_LIMIT] if opening else ""

    def feed(self, text: str) -> None:
        for character in text:
            if character.isspace():
                self._end_token()
                if character == "\n":
                    self._end_line()
            elif len(self._partial) < _TOKEN_LIMIT:
                self._partial += _OTHER_MARKS.get(character, character)
            self.length += 1
            if character in _OTHER_MARKS or (character in ",;!?" and self._partial[:-1].isalpha()):
                self._end_token()  # "Sure!" need not wait for the space after it

    def finish(self) -> None:
        self.finished = True
        self._end_token()
        self._end_line()

    def _end_line(self) -> None:
        line, self._code_line = self._code_line, []
        if _SENTENCE.fullmatch(" ".join(token.text for token in line)):
            for token in line:
                self._add_token(token.text, token.end)
        self._finalise("")
        self._mark(".")
        self._line_start = True

    def _end_token(self) -> None:
        raw, self._partial = self._partial, ""
        if raw and (raw := self._prose(raw)):
            self._add_token(raw, self.length)

    def _add_token(self, raw: str, end: int) -> None:
        text = raw if raw == "*" else _without_markup(raw)
        if self._line_start and self._is_line_marker(raw, text):
            return
        self._line_start = False
        text = english.plain_digits(text) if self._in_english else text
        waiting = self._waiting
        if waiting and len(waiting.text) < _WORD_LIMIT and english.bonded(waiting.text, text):
            text, self._waiting = f"{waiting.text} {text}", None
        self._finalise(text)
        self._waiting = _Token(text, end)
        if not (self._in_english and english.depends_on_next(text)):
            self._finalise(text)

    def _prose(self, raw: str) -> str:
        """What is left of a token outside fenced code and JSON."""
        if raw.count("```") == 1:
            self._in_code = not self._in_code
            return ""
        if self._in_code:
            self._code_line.append(_Token(raw, self.length))
            return ""
        if self._lone_brace and not raw.startswith(('"', "'")):
            self._open_braces = 0
        was_open, kept = self._open_braces, ""
        for index, character in enumerate(raw):
            if self._open_braces or _JSON_OPENING.match(raw, index):
                self._open_braces += (character == "{") - (character == "}")
            else:
                kept += character
        self._lone_brace = not was_open and self._open_braces == 1 and raw.endswith("{")
        return kept

    def _is_line_marker(self, raw: str, text: str) -> bool:
        # Only a number that continues a count: "42." is more likely to be the answer.
        if (item := _ITEM_NUMBER.fullmatch(text)) and int(item[1]) <= self._item + 1:
            self._item = int(item[1])
            return not self.finished  # with nothing after it, it numbers no item
        return bool(_LINE_MARKER.fullmatch(raw))

    def _finalise(self, following: str) -> None:
        token, self._waiting = self._waiting, None
        if token is None:
            return
        ending = _ENDING.search(token.text)
        text = token.text[: ending.start()] if ending else token.text
        mark = "," if text in _DASHES else _mark_for(ending[0] if ending else "")
        if self._in_english:
            if following and english.stop_is_abbreviation(token.text, following):
                mark = ""
            text = english.spell_out(text[:_WORD_LIMIT], self._said_of_sentence(), bool(mark))
        if text := _sayable(text, _SIGNS if self._in_english else _SIGNS + _FOREIGN_SIGNS):
            self.words.append(Word(text, token.end, mark))
        elif mark:
            self._mark(mark)

    def _said_of_sentence(self) -> str:
        said = ""
        for word in self.words[-_CONTEXT_WORDS:]:
            said = "" if word.ends_sentence else f"{said}{word} "
        return said

    def _mark(self, mark: str) -> None:
        if self.words and not self.words[-1].ends_sentence:
            self.words[-1] = replace(self.words[-1], mark=mark)


def _without_markup(raw: str) -> str:
    text = html.unescape(raw)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text.strip()


def _mark_for(punctuation: str) -> str:
    return next((mark for mark in "?!." if mark in punctuation), "," if punctuation else "")


def _sayable(text: str, signs: str) -> str:
    """Drop emoji and other signs, which espeak would read out by name."""
    kept = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in signs else " "
        for character in text
    )
    kept = " ".join(_STRAY_PUNCTUATION.sub(" ", kept).split()).strip(", ").replace(" ,", ",")
    return kept if re.search(r"[^'.,: -]", kept) else ""
