"""Plain text, its sentences and the words that carry its subject."""

import html
import re

WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?")
_MARKUP = re.compile(r"</?(?:span|b|i|em|strong|sup|sub)\b[^<>]*>|\[\d{1,3}\]|[*`]")
# The second kind of tag is a chat template's: left in, it would end the quote inside a prompt.
_NOT_PROSE = re.compile(r"<[/a-z|!][^<>]*>|(?:https?://|www\.)\S+|[\[\]{}#]", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"(?<=[.?!])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|No|vs)\.)\s+(?=[^a-z\s])|\n"
)
_FUNCTION_WORDS = frozenset(
    WORD.findall(
        """a about after again all almost also am an and any approximately are around as at be been
        before being but by can could did do does each for from get got had has have he her here
        him his how i if in into is it its just know let like look many me mine much my nearly now
        of ok okay on only onto or our out over please roughly search she should so some tell than
        thanks that the their them then there these they this those to too typical typically up us
        usually very want was we were what when where which while who whom whose why will with
        would you your"""
    )
)


def plain(text: str) -> str:
    """One line, without markup, links or control characters."""
    text = _NOT_PROSE.sub(" ", _MARKUP.sub("", html.unescape(text)))
    return " ".join("".join(filter(str.isprintable, word)) for word in text.split())


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def shorten(text: str, longest: int) -> str:
    """Cut between words, so that no number loses its last digits."""
    return text if len(text) <= longest else text[: longest + 1].rpartition(" ")[0]


def keywords(text: str) -> list[str]:
    """In order, once each. "US" is one and "us" is not."""
    words = (re.split("['\u2019]", word)[0] for word in WORD.findall(text))
    kept = (
        word.lower()
        for word in words
        if word.lower() not in _FUNCTION_WORDS or (word.isupper() and len(word) > 1)
    )
    return list(dict.fromkeys(kept))


def stems(text: str) -> set[str]:
    """Rough enough to match "populations" with "populated"."""
    return {word.removesuffix("s")[:6] for word in keywords(text)}
