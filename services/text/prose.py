"""Cleans up written text, such as a web page, and picks out its keywords."""

import html
import re

from services.text.words import FUNCTION_WORDS, WRITTEN_WORD, stem, vocabulary

_MARKUP = re.compile(r"</?(?:span|b|i|em|strong|sup|sub)\b[^<>]*>|\[\d{1,3}\]|[*`]")
# This also matches a chat template's tags, which could otherwise end the quotation in a prompt.
_NOT_PROSE = re.compile(r"<[/a-z|!][^<>]*>|(?:https?://|www\.)\S+|[\[\]{}#]", re.IGNORECASE)
# A question or a search result has more words that say nothing of its subject than a command has.
_STOP_WORDS = FUNCTION_WORDS | vocabulary(
    """after again all almost also any approximately around as been before being but by can could
    did each from get got had he her here him his if into its just know let like look many mine
    much nearly now ok okay only onto or out over roughly search she should so some tell than
    thanks their them then there these they those too typical typically up us usually very want
    while whom whose why will with would"""
)


def plain(text: str) -> str:
    """The text on one line, without markup, links or control characters."""
    text = _NOT_PROSE.sub(" ", _MARKUP.sub("", html.unescape(text)))
    return " ".join("".join(filter(str.isprintable, word)) for word in text.split())


def shorten(text: str, longest: int) -> str:
    """Cuts the text between words, so that no number loses its last digits."""
    return text if len(text) <= longest else text[: longest + 1].rpartition(" ")[0]


def keywords(text: str) -> list[str]:
    """The content words, in order and once each. "US" is a keyword and "us" is not."""
    words = (re.split("['\u2019]", word)[0] for word in WRITTEN_WORD.findall(text))
    kept = (
        word.lower()
        for word in words
        if word.lower() not in _STOP_WORDS or (word.isupper() and len(word) > 1)
    )
    return list(dict.fromkeys(kept))


def key_stems(text: str) -> set[str]:
    return {stem(word) for word in keywords(text)}
