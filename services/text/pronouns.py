"""Rewrites the user's first-person words in the second or third person."""

import re

# Each first-person form, with its second-person and third-person replacements.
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
_FIRST_PERSON_FORM = re.compile(rf"\b(?ai:{'|'.join(_FIRST_PERSON)})\b")
# "You" could become "I" or "me", and "Ana and me" or "us" would come out wrong too.
_HARD_TO_REWRITE = re.compile(r"\b(?:you|yours?|yourself|us|and me)\b", re.IGNORECASE)


def to_user(phrase: str) -> str:
    """Turns "call my bank" into "call your bank"."""
    return _replace_pronouns(phrase, 0)


def of_user(phrase: str) -> str:
    """Turns "my sister" into "the user's sister". Most verbs are left alone, as models cope."""
    return _replace_pronouns(phrase, 1)


def said_back(fact: str) -> str:
    """A fact as a clause to follow "remember" or "forget", such as "that your sister is Ana"."""
    return f'that you said "{fact}"' if _HARD_TO_REWRITE.search(fact) else f"that {to_user(fact)}"


def _replace_pronouns(phrase: str, column: int) -> str:
    return _FIRST_PERSON_FORM.sub(lambda word: _FIRST_PERSON[word[0].lower()][column], phrase)
