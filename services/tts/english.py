"""Spells out the English that espeak misreads. Plain numbers, ordinals and "%" it reads well."""

import re
from collections.abc import Callable

from num2words import num2words

_TITLES = {
    "Mr": "mister", "Mrs": "missus", "Ms": "miz", "Dr": "doctor", "Prof": "professor",
    "St": "saint", "Mt": "mount", "Capt": "captain", "Lt": "lieutenant", "Sgt": "sergeant",
    "Gov": "governor", "Sen": "senator", "Rev": "reverend",
}  # fmt: skip
# These lead on to something, so their stop does not end a sentence.
_LEADING = {"e.g": "for example", "i.e": "that is", "vs": "versus", "approx": "approximately"}
_TRAILING = {
    "etc": "et cetera", "Jr": "junior", "Sr": "senior", "Inc": "incorporated", "Ltd": "limited",
    "Ave": "avenue", "Rd": "road", "St": "street", "Dr": "drive",
}  # fmt: skip
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
# One, many; and the same for a hundredth.
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "t": "trillion"}
# The plural's "s" goes where the "~" is.
_UNITS = {
    "km": "kilometer~", "m": "meter~", "cm": "centimeter~", "mm": "millimeter~", "mi": "mile~",
    "ft": "feet", "kg": "kilogram~", "g": "gram~", "mg": "milligram~", "lb": "pound~",
    "lbs": "pound~", "oz": "ounce~", "L": "liter~", "ml": "milliliter~", "mL": "milliliter~",
    "tsp": "teaspoon~", "tbsp": "tablespoon~", "mph": "mile~ per hour",
    "km/h": "kilometer~ per hour", "m/s": "meter~ per second", "ms": "millisecond~",
    "sec": "second~", "min": "minute~", "mins": "minute~", "h": "hour~", "hr": "hour~",
    "hrs": "hour~", "KB": "kilobyte~", "MB": "megabyte~", "GB": "gigabyte~", "TB": "terabyte~",
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "W": "watt~",
    "kW": "kilowatt~", "kWh": "kilowatt hour~", "°C": "degree~ Celsius",
    "°F": "degree~ Fahrenheit", "°": "degree~", "km²": "square kilometer~", "m²": "square meter~",
}  # fmt: skip
_FRACTIONS = {
    "1/2": "one half", "1/3": "one third", "2/3": "two thirds", "1/4": "one quarter",
    "3/4": "three quarters", "1/8": "one eighth", "24/7": "twenty-four seven",
    "½": "one half", "¼": "one quarter", "¾": "three quarters",
}  # fmt: skip
_SIGNS = {
    "&": "and", "@": "at", "=": "equals", "≈": "about", "\N{MULTIPLICATION SIGN}": "times",
    "÷": "divided by", "±": "plus or minus", "→": "to", "²": "squared", "³": "cubed",
    "<": "less than", ">": "greater than", "^": "to the power of",
}  # fmt: skip


def _any(*tables: dict[str, str]) -> str:
    names = sorted({name for table in tables for name in table}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, names))})"


_CURRENCY = f"[{''.join(_CURRENCIES)}]"
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_SCALE = r"(?: (?:thousand|[mb]illion|trillion)|bn|[kKmMbBT])\b"
_UNIT = rf"{_any(_UNITS)}(?![\w'])"
_HALF_DAY = r"(?i:[ap]\.?m)\b"
_MONTH = rf"(?:{'|'.join(_MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
_INITIALS = r"(?<![\w.])(?:[A-Za-z]\.)+[A-Za-z]"

# The end of one token and the start of the next, when they are read as one.
_BONDS = [
    (re.compile(rf"{left}$"), re.compile(right))
    for left, right in [
        (r"\d", rf"{_UNIT}|{_HALF_DAY}|(?:thousand|[mb]illion|trillion)\b|[13]/[24]\b"),
        (rf"\b{_any(_TITLES)}\.?", r"[A-Z]"),
        (r"(?<![\w.°'])[A-HJ-Z]\.", r"(?!(?:The|It|This|That|You|I|We|They|If|But)\b)[A-Z]"),
        (rf"\b{_MONTH}", r"\d\d?(?:st|nd|rd|th)?\b(?![:.]\d)"),
        (r"\bNo\.", r"\d"),
        (r"\d", r"[-\N{EN DASH}*x]$"),
        (r"\d [-\N{EN DASH}*x]", rf"{_CURRENCY}?\d"),
    ]
]
_LEADS_ON = re.compile(rf"\b{_any(_LEADING)}\.$")
_ABBREVIATION = re.compile(rf"(?:\b{_any(_TRAILING)}|{_INITIALS}|\d ?{_UNIT})\.$")
_SENTENCE_OPENER = re.compile(r"(?:The|It|This|That|You|I|We|They|He|She|If|But|A|In)\b")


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


def _words(number: str | int, form: str = "cardinal") -> str:
    return str(num2words(int(number), to=form)).replace(",", "").replace(" and ", " ")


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
        return f"{_words(cents)} {one_small if cents == 1 else many_small}"
    return f"{_words(units)} {one if units == 1 else many} {_words(cents) if cents else ''}"


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
    if minute:
        minutes = f"oh {_words(minute)}" if minute < 10 else _words(minute)
    else:
        minutes = "" if half else "o'clock" if 1 <= hour <= 12 else "hundred"
    return f"{_words(hour)} {minutes} {half[0].upper() + '-M' if half else ''} "


def _measure(match: re.Match[str]) -> str:
    if match[1] == "1":
        return f"1 {_UNITS[match[2]].replace('~', '').replace('feet', 'foot')}"
    return f"{match[1]} {_UNITS[match[2]].replace('~', 's')}"


def _day(match: re.Match[str]) -> str:
    month = next(name for name in _MONTHS if name.startswith(match[1][:3]))
    return f"{month} {_words(match[2], 'ordinal')}"


def _decade(match: re.Match[str]) -> str:
    return re.sub("y$", "ie", _words(match[1], "year")) + "s"


_Reading = str | Callable[[re.Match[str]], str]
_READINGS: list[tuple[str, _Reading]] = [
    (rf"\b({_any(_TITLES)})\.? (?=[A-Z])", lambda m: f"{_TITLES[m[1]]} "),
    (rf"\b({_any(_LEADING, _TRAILING)})$", lambda m: (_LEADING | _TRAILING)[m[1]]),
    (r"(?:\bNo\. |#)(?=\d)", "number "),
    (r"~(?=\W?\d)", "about "),
    (rf"^[-\N{{MINUS SIGN}}](?={_CURRENCY}?\d)", "minus "),
    (
        r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b",
        lambda m: f"{_MONTHS[int(m[2]) - 1]} {m[3]}, {m[1]}",
    ),
    (rf"\b({_MONTH}) (\d\d?)(?:st|nd|rd|th)?\b", _day),
    (
        r"\b(?:(?:\d{1,3}-){1,2}\d{3}-\d{4}|\d{3}-(?!\d\d00)\d{4})\b",
        lambda m: ", ".join(" ".join(group) for group in m[0].split("-")),
    ),
    (
        rf"(?P<sign>{_CURRENCY})(?P<amount>{_NUMBER})"
        rf"(?: ?[-\N{{EN DASH}}] ?{_CURRENCY}?(?P<upper>{_NUMBER}))?(?P<scale>{_SCALE})?",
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
    (r"(?<=\d) (?=[13]/[24]\b)|(?<=\d)(?=[½¼¾])", " and "),
    (rf"(?<![\d/]){_any(_FRACTIONS)}(?![\d/])", lambda m: _FRACTIONS[m[0]]),
    (r"\b((?:1\d|20)?[1-9]0|(?:1\d|20)00)'?s\b", _decade),
    (
        rf"(?<![\w.,])(1[1-9]\d\d|[12]0\d\d)(?![\w%]|[.,]\d| ?{_UNIT})",
        lambda m: _words(m[1], "year"),
    ),
    (rf"({_NUMBER}) ?({_UNIT})", _measure),
    (_INITIALS + r"\b(?!\w)", lambda m: m[0].upper().replace(".", "-")),
    (r"(?<=\b[A-Z])\. ", " "),
    (r"(?<=[A-Za-z])\.(?=[a-z])", " dot "),
    (r"/(?=(?:second|minute|hour|day|week|month|year)\b)", " per "),
    (r"\b([CF])#", r"\1 sharp"),
    (_any(_SIGNS), lambda m: f" {_SIGNS[m[0]]} "),
]
_RULES = [(re.compile(pattern), reading) for pattern, reading in _READINGS]


def spell_out(text: str) -> str:
    for pattern, reading in _RULES:
        text = pattern.sub(reading, text)
    return text
