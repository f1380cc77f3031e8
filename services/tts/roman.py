"""Roman numerals, which espeak reads as "roman fourteen".

They are judged by the words before them, so no name has to wait for the word after it.
"""

import re
import unicodedata

from services.tts.spelling import any_of, in_words

_RULERS = (
    "Abdullah|Adrian|Afonso|Albert|Alexander|Alexios|Alfonso|Amenhotep|Antiochus|Baldwin|Benedict|"
    "Boniface|Carl|Carlos|Casimir|Catherine|Charles|Christian|Clement|Cleopatra|Constantine|Cyrus|"
    "Darius|David|Edward|Elizabeth|Felipe|Ferdinand|Francis|François|Frederick|Frederik|Friedrich|"
    "George|Gregory|Gustaf|Gustav|Haakon|Harald|Harold|Hassan|Henri|Henry|Innocent|Isabella|Ivan|"
    "James|John|Joseph|Julius|Justinian|Leo|Leopold|Louis|Ludwig|Margrethe|Mary|Maximilian|Mehmed|"
    "Mohammed|Murad|Napoleon|Nebuchadnezzar|Nicholas|Olav|Otto|Paul|Pedro|Peter|Philip|Pius|"
    "Ptolemy|Rama|Rames+es|Richard|Robert|Rudolf|Selim|Seti|Sixtus|Stephen|Suleiman|Thutmose|Urban|"
    "Wilhelm|Willem|William|Xerxes"
)
_TITLES = "King|Queen|Pope|Emperor|Empress|Tsar|Czar|Kaiser|Sultan|Pharaoh|Shah|Prince|Duke"
_DIVISIONS = (
    "Part|Chapter|Book|Volume|Act|Scene|Section|Article|Title|Episode|Canto|Psalm|Amendment|"
    "World War|Super Bowl"
)
# After these an "X" or an "L" is more often a letter.
_GRADES = "Type|Phase|Stage|Class|Grade|Level|Tier|Division|Schedule|Table|Figure|Saturn|Vatican"

_NAME = r"[A-Z][^\W\d]+"
# The numbers already said in "Parts I, II and" or "Henry VII and".
_COUNTS = any_of(in_words(n, form) for n in range(1, 40) for form in ("cardinal", "ordinal"))
_SERIES = rf"(?:(?:(?:the )?{_COUNTS},? )+(?:and |or |to |through )|(?:(?:the )?{_COUNTS}, )+)?"
_RULER = rf"\b(?:(?:{_TITLES})(?: {_NAME}){{1,2}}|{_RULERS})"
_AFTER_RULER = re.compile(rf"{_RULER} {_SERIES}$")
_AFTER_HEIR = re.compile(rf"\b(?:{_RULERS})(?: [A-Z])?(?: {_NAME}){{1,2}},? $")
_AFTER_DIVISION = re.compile(rf"\b(?i:{_DIVISIONS})s? {_SERIES}$")
_AFTER_GRADE = re.compile(rf"\b(?i:{_GRADES})s? {_SERIES}$")
_AFTER_NAME = re.compile(rf"\b(?!(?:An|The|Give|Start|Use|Get|No|Your|For|With|By) ){_NAME} $")
# Where "I" is not the pronoun, as it is in "the part I like" and "tell Henry I called".
_BEFORE_ONE = re.compile(
    rf"(?:\b(?:{_DIVISIONS}|{_GRADES}|(?i:world war))s?|\b(?:{_TITLES})(?: {_NAME}){{1,2}}"
    rf"|(?:^|\b(?i:of|by|under) )(?:{_RULERS})) $"
)
# Where "I" is no number even at the end of a clause: "Mary and I."
_JOINED = re.compile(r"(?:,|\b(?:and|or|to|through)) $")

_UNDER_NINETY = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_SIGNS = "[\N{ROMAN NUMERAL ONE}-\N{SMALL ROMAN NUMERAL ONE THOUSAND}]+"
_NUMERAL = rf"(?:{_UNDER_NINETY}(?![\w&])|{_SIGNS})"
_NUMERALS = re.compile(
    rf"(?:^|(?={_SIGNS}))(?P<first>{_NUMERAL})(?:[-\N{{EN DASH}}](?P<last>{_NUMERAL}))?"
    r"(?=$|'s\b|-[a-z]|[)/,]|(?<![A-Z]))"
)
_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_ALSO_LETTERS = re.compile(r".|IV|X+|.*L.*")  # an initial, an IV drip, kisses, a clothing size


def read_numerals(text: str, before: str, ends_clause: bool) -> str:
    """`before` is what was last said of the sentence, with a space at its end."""

    def read(match: re.Match[str]) -> str:
        numerals = [it for it in match.groups() if it]
        is_closed = ends_clause or match.string[match.end() :].startswith(("'s", ")"))
        if not (form := _form(numerals[-1], before, is_closed)):
            return "I-V" if match[0] == "IV" else match[0]
        article = "the " if form == "ordinal" else ""
        return " " + " to ".join(article + in_words(_value(it), form) for it in numerals)

    return _NUMERALS.sub(read, text).strip()


def _form(numeral: str, before: str, is_closed: bool) -> str | None:
    """Whether to read a cardinal or an ordinal, or None if the text is only letters."""
    may_be_pronoun = not is_closed or _JOINED.search(before)
    if numeral == "I" and may_be_pronoun and not _BEFORE_ONE.search(before):
        return None
    if _AFTER_DIVISION.search(before) and numeral != "L":
        return "cardinal"
    if _AFTER_RULER.search(before) and "L" not in numeral:
        return "ordinal"
    if numeral in ("II", "III", "IV") and _AFTER_HEIR.search(before):
        return "ordinal"
    if numeral in ("I", "IV", "V") and _AFTER_GRADE.search(before):
        return "cardinal"
    if numeral in ("IV", "XX") and _AFTER_NAME.search(before):
        return "cardinal"
    return None if numeral.isascii() and _ALSO_LETTERS.fullmatch(numeral) else "cardinal"


def _value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in unicodedata.normalize("NFKC", numeral).upper()]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)
