"""Spells out the English that espeak misreads. Plain numbers, ordinals and "%" it reads well."""

import re
import unicodedata

from services.text.times.days import MONTHS
from services.tts.digits import PHONE_BONDS, read_dates, read_phone_numbers
from services.tts.measures import FRACTION, FRACTIONS, MEASURES, UNIT, UNIT_IN_FULL, mark_degrees
from services.tts.roman import read_numerals
from services.tts.spelling import NUMBER, Reading, any_of, in_words

_TITLES = {
    "Mr": "mister", "Mrs": "missus", "Ms": "miz", "Dr": "doctor", "Prof": "professor",
    "St": "saint", "Mt": "mount", "Capt": "captain", "Lt": "lieutenant", "Sgt": "sergeant",
    "Gov": "governor", "Sen": "senator", "Rev": "reverend",
}  # fmt: skip
# These abbreviations introduce something, so their full stop does not end a sentence.
_LEADING = {"e.g": "for example", "i.e": "that is", "vs": "versus", "approx": "approximately"}
_TRAILING = {
    "etc": "et cetera", "Jr": "junior", "Sr": "senior", "Inc": "incorporated", "Ltd": "limited",
    "Ave": "avenue", "Rd": "road", "St": "street", "Dr": "drive",
}  # fmt: skip
# The singular and plural of each currency, and then those of its hundredth.
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "t": "trillion"}
_SIGNS = {
    "&": "and", "@": "at", "=": "equals", "≈": "about", "\N{MULTIPLICATION SIGN}": "times",
    "÷": "divided by", "±": "plus or minus", "→": "to", "²": "squared", "³": "cubed",
    "<": "less than", ">": "greater than", "^": "to the power of",
}  # fmt: skip

_CURRENCY = f"[{''.join(_CURRENCIES)}]"
_SCALE = r"(?: (?:thousand|[mb]illion|trillion)|bn|[kKmMbBT])\b"
_HALF_DAY = r"(?i:[ap]\.?m)\b"
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
_INITIALS = r"(?<![\w.])(?:[A-Za-z]\.)+[A-Za-z]"
_SENTENCE_OPENER = re.compile(
    r"(?:The|It|This|That|You|I|We|They|He|She|His|Her|Its|If|But|A(?!\.)|In|On|After|When|Then|There)\b"
)

# The end of one token and the start of the next, when they are read as one.
_BONDS = [
    (re.compile(rf"{left}$"), re.compile(right))
    for left, right in [
        (r"\d", rf"{UNIT}|{_HALF_DAY}|(?:thousand|[mb]illion|trillion)\b|{FRACTION}|[CF]\b"),
        (FRACTION, UNIT_IN_FULL),
        *PHONE_BONDS,
        (rf"\b{any_of(_TITLES)}\.?", r"[A-Z]"),
        (r"(?<![\w.°'])[A-HJ-Z]\.", rf"(?!{_SENTENCE_OPENER.pattern})[A-Z]"),
        (rf"\b{_MONTH}", r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d)"),
        (r"\bNo\.", r"\d"),
        (r"\d", r"[-\N{EN DASH}*x]$"),
        (r"\d [-\N{EN DASH}*x]", rf"{_CURRENCY}?\d"),
    ]
]
_LEADS_ON = re.compile(rf"\b{any_of(_LEADING)}\.$")
_POWER = re.compile(r"(?:(?<=\d)|(?<=\b\w))(?![²³](?![⁰¹²³⁴-⁹]))⁻?[⁰¹²³⁴-⁹]+")
_NUMBER_SIGN = re.compile(r"[^\x00-\x7f]")
_ABBREVIATION = re.compile(rf"(?:\b{any_of(_TRAILING)}|{_INITIALS}|\d ?{UNIT})\.$")


def plain_digits(token: str) -> str:
    """Digits for such signs as "½", "③" and "₂", which espeak reads by their code points."""
    token = _POWER.sub(lambda m: f"^{unicodedata.normalize('NFKC', m[0])}", token)
    return _NUMBER_SIGN.sub(_plain_sign, token).strip()


def _plain_sign(match: re.Match[str]) -> str:
    sign = match[0]
    if sign.isdecimal():
        return str(int(sign))
    if sign in "℃℉":
        return unicodedata.normalize("NFKC", sign)
    if unicodedata.category(sign) != "No" or sign in _SIGNS:
        return sign
    plain = unicodedata.normalize("NFKC", sign)
    gap = " " if match.string[: match.start()][-1:].isalnum() else ""
    return gap + (plain if plain[0].isascii() else f"{unicodedata.numeric(sign):g}")


def depends_on_next(token: str) -> bool:
    return bool(_ABBREVIATION.search(token)) or any(left.search(token) for left, _ in _BONDS)


def bonded(token: str, following: str) -> bool:
    return any(left.search(token) and right.match(following) for left, right in _BONDS)


def stop_is_abbreviation(token: str, following: str) -> bool:
    """Whether the sentence goes on past the stop that ends `token`."""
    if _LEADS_ON.search(token):
        return True
    if token.endswith(("U.S.", "U.K.", "U.N.")):  # a name follows as often as a new sentence
        return not _SENTENCE_OPENER.match(following)
    return bool(_ABBREVIATION.search(token)) and not following[:1].isupper()


def _money(match: re.Match[str]) -> str:
    one, many, one_small, many_small = _CURRENCIES[match["sign"]]
    scale = (match["scale"] or "").strip()
    scale = _SCALES.get(scale.lower(), scale)
    whole, _, part = match["amount"].replace(",", "").partition(".")
    if match["upper"]:
        return f"{match['amount']} to {match['upper']} {scale} {many}"
    if scale or len(part) not in (0, 2):
        return f"{match['amount']} {scale} {many}"
    units, cents = int(whole), int(part or 0)
    if cents and not units:
        return f"{in_words(cents)} {one_small if cents == 1 else many_small}"
    return f"{in_words(units)} {one if units == 1 else many} {in_words(cents) if cents else ''}"


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
    if minute:
        minutes = f"oh {in_words(minute)}" if minute < 10 else in_words(minute)
    else:
        minutes = "" if half else "o'clock" if 1 <= hour <= 12 else "hundred"
    return f"{in_words(hour)} {minutes} {half[0].upper() + '-M' if half else ''} "


def _day(match: re.Match[str]) -> str:
    month = next(name for name in MONTHS if name.startswith(match[1][:3]))
    return f"{month} {in_words(match[2], 'ordinal')}"


def _decade(match: re.Match[str]) -> str:
    return re.sub("y$", "ie", in_words(match[1], "year")) + "s"


_READINGS: list[Reading] = [
    (rf"\b({any_of(_TITLES)})\.? (?=[A-Z])", lambda m: f"{_TITLES[m[1]]} "),
    (rf"\b({any_of(_LEADING, _TRAILING)})$", lambda m: (_LEADING | _TRAILING)[m[1]]),
    (r"(?:\bNo\. |#)(?=\d)", "number "),
    (r"(?<=\^)\N{MINUS SIGN}", "minus "),
    (r"~(?=\W?\d)", "about "),
    (rf"^[-\N{{MINUS SIGN}}](?={_CURRENCY}?\d)", "minus "),
    (rf"\b({_MONTH}) (\d\d?)(?:st|nd|rd|th)?\b", _day),
    *FRACTIONS,
    (
        rf"(?P<sign>{_CURRENCY})(?P<amount>{NUMBER})"
        rf"(?: ?[-\N{{EN DASH}}] ?{_CURRENCY}?(?P<upper>{NUMBER}))?(?P<scale>{_SCALE})?",
        _money,
    ),
    (r"[€£₹¥]", lambda m: f" {_CURRENCIES[m[0]][1]} "),  # a "$" left over is code or TeX
    (r"(?<=\d) - (?=\d)", " minus "),
    (r"(?:(?<=[\d%])|(?<=\d[ap]m))(?:-| ?\N{EN DASH} ?)(?=\d)", " to "),
    (r"(?<=\d) ?[*x] ?(?=\d)", " times "),
    (
        rf"(?<![\d:.])(?P<hour>[01]?\d|2[0-4])(?=:[0-5]\d(?![\d:])| ?{_HALF_DAY})"
        rf"(?::(?P<minute>\d\d))?(?: ?(?P<half>{_HALF_DAY}))?",
        _time,
    ),
    (r"\b((?:1\d|20)?[1-9]0|(?:1\d|20)00)'?s\b", _decade),
    (
        rf"(?<![\w.,])(1[1-9]\d\d|[12]0\d\d)(?![\w%]|[.,]\d| ?{UNIT})",
        lambda m: in_words(m[1], "year"),
    ),
    *MEASURES,
    (_INITIALS + r"\b(?!\w)", lambda m: m[0].upper().replace(".", "-")),
    (r"(?<=\b[A-Z])\. ", " "),
    (r"(?<=[A-Za-z])\.(?=[a-z])", " dot "),
    (r"/(?=(?:second|minute|hour|day|week|month|year)\b)", " per "),
    (r"\b([CF])#", r"\1 sharp"),
    (any_of(_SIGNS), lambda m: f" {_SIGNS[m[0]]} "),
]
_RULES = [(re.compile(pattern), reading) for pattern, reading in _READINGS]


def spell_out(text: str, before: str, ends_clause: bool) -> str:
    """`before` is what was last said of the sentence, with a space at its end."""
    text = read_phone_numbers(read_dates(text, before), before)
    text = read_numerals(mark_degrees(text, before), before, ends_clause)
    for pattern, reading in _RULES:
        text = pattern.sub(reading, text)
    return text
