"""Normalises the meaningful words of a fact, so that different wordings compare equal."""

import re

from services.text.numerals import in_digits
from services.text.patterns import pattern
from services.text.words import stem, stems

Terms = frozenset[str]

FIRST_PERSON = pattern(r"\b(?:I|my|we|our)\b")
SECOND_PERSON = pattern(r"\byour?\b")
NAME = stem("name")

_SYNONYMS = {
    stem(word): stem(usual)
    for usual, others in {
        "name": "called",
        "code": "combination passcode",
        "favorite": "favourite",
        "color": "colour",
        "mother": "mum mom",
        "father": "dad",
        "child": "children kid",
    }.items()
    for word in others.split()
}
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[ ,-](?=\d)")  # a code is often said digit by digit
_WIFI = pattern(r"\bwi[ -]fi\b")


def terms(text: str) -> Terms:
    plain = _WIFI.sub("wifi", _BETWEEN_DIGITS.sub("", in_digits(text)))
    return frozenset(_SYNONYMS.get(it, it) for it in stems(plain))


FAVORITE = terms("favorite")
SECRETS = terms("code password passphrase pin")
# Topics that have one value at a time.
ATTRIBUTES = SECRETS | terms(
    """address age anniversary birthday budget color date deadline email favorite height hometown
    id limit nickname number plate salary size surname type username weight zone"""
)
# Relations of which the user may have several.
PEOPLE = terms(
    """aunt brother cat child client colleague cousin daughter dog friend grandfather grandma
    grandmother grandpa grandson granddaughter neighbor neighbour nephew niece pet roommate sister
    son student teacher uncle"""
)
# Relations of which the user normally has one.
ROLES = terms(
    "boss boyfriend dentist doctor father girlfriend husband landlord manager mother partner wife"
)
