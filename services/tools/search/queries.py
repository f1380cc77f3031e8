"""The arguments of `search`, and checks on whether a query is empty or private."""

from pydantic import Field

from schemas.base import MAX_TEXT_LENGTH
from services.text.patterns import pattern, trim
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.tool import Arguments


class Search(Arguments):
    """Search the web. Only when the user asks for a search, and never for their private data."""

    query: str = Field(
        default="",
        max_length=MAX_TEXT_LENGTH,
        description="What to look up, in the user's words. Empty for their previous question.",
    )


_FILLER = COURTESY_WORDS | vocabulary(
    """this them those these one something anything stuff thing answer out instead yes yeah no not
    oh hi hello yourself online don't dont that's"""
)
_DOUBT = pattern(
    r"\b(?:I(?:'m| am) not sure|I don't (?:know|believe you|think so)|if you (?:need|have) to|"
    r"that(?:'s| is| sounds) (?:not )?(?:true|right|wrong)|don't (?:guess|make it up))\b"
)
_QUESTION = pattern(
    r"(?:wh(?:at|o|en|ere|ich|y|ose|ether)s?|hows?|is|are|was|were|does|did|has)\b(?! you\b)"
)
_WONDERING = pattern(
    r"^(?:do you know|(?:can you )?tell me|I(?:'d)? (?:need|want|like) to know|I wonder) (?=wh|how)"
)
_OWN = pattern(r"\b(?:my|our|mine)\b")
_ADVICE = pattern(r"how (?:to|(?:do|can|should) (?:I|we|you))\b|(?:ways?|tips) (?:to|for|on)\b")
_PERSONAL = pattern(
    r"(?<!\bwar )\b(?:I|we|your?)\b|\bthis (?!year|month|week|morning|evening)\w|"
    r"\b(?:mum|mom|dad|grandma|grandpa)\b|'s (?:\w+ )?(?:number|address)\b|"
    r"\b(?:e-?mails?|inbox|contacts?|calendar|messages|playlists?|accounts?|balance|transactions?|"
    r"files|notes|reminders?|timers|alarms|appointments?|passwords?|pin|(?:shopping|to.?do) list)\b"
)


def is_empty(text: str) -> bool:
    """Whether the text names nothing to look up, like "that, please" or "I'm not sure"."""
    return _FILLER.issuperset(words(_DOUBT.sub("", text)))


def bare_question(text: str) -> str:
    """Remove an indirect opening, so that "Do you know who won?" becomes "who won"."""
    return _WONDERING.sub("", trim(text))


def is_question(text: str) -> bool:
    return bool(_QUESTION.match(text))


def is_private(query: str) -> bool:
    """Whether the query is about the user's own data, like "my balance", and not advice."""
    return bool(_OWN.search(query)) and not _ADVICE.match(query)


def may_be_private(query: str) -> bool:
    return bool(_OWN.search(query) or _PERSONAL.search(query)) and not _ADVICE.match(query)
