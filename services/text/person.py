"""The user's words in another person: to be said back to them, or told to a model."""

import re

# The second person, and the third.
_FIRST_PERSON = {
    "i am": ("you are", "the user is"),
    "i was": ("you were", "the user was"),
    "i wasn't": ("you weren't", "the user wasn't"),
    "i'm": ("you're", "the user is"),
    "i've": ("you've", "the user has"),
    "i'll": ("you'll", "the user will"),
    "i'd": ("you'd", "the user would"),
    "i": ("you", "the user"),
    "me": ("you", "the user"),
    "my": ("your", "the user's"),
    "mine": ("yours", "the user's"),
    "myself": ("yourself", "themselves"),
    "we're": ("you're", "the user is"),
    "we": ("you", "the user"),
    "our": ("your", "the user's"),
}
_ANY = re.compile(rf"\b(?ai:{'|'.join(_FIRST_PERSON)})\b")
# "You" could become "I" or "me", and "Ana and me" or "us" would come out wrong too.
_HARD_TO_TURN = re.compile(r"\b(?:you|yours?|yourself|us|and me)\b", re.IGNORECASE)


def to_user(phrase: str) -> str:
    """Turns "call my bank" into "call your bank"."""
    return _turned(phrase, 0)


def of_user(phrase: str) -> str:
    """Turns "my sister" into "the user's sister". Most verbs stay as they are: models cope."""
    return _turned(phrase, 1)


def said_back(fact: str) -> str:
    """To follow "remember" or "forget": "that your sister is Ana"."""
    return f'that you said "{fact}"' if _HARD_TO_TURN.search(fact) else f"that {to_user(fact)}"


def _turned(phrase: str, column: int) -> str:
    return _ANY.sub(lambda word: _FIRST_PERSON[word[0].lower()][column], phrase)
