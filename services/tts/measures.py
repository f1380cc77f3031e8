"""Units, fractions and temperatures."""

import math
import re

from services.tts.spelling import NUMBER, Reading, any_of, in_words

# The plural's "s" goes where the "~" is.
_UNITS = {
    "km": "kilometer~", "m": "meter~", "cm": "centimeter~", "mm": "millimeter~", "mi": "mile~",
    "ft": "feet", "kg": "kilogram~", "g": "gram~", "mg": "milligram~", "lb": "pound~",
    "lbs": "pound~", "oz": "ounce~", "L": "liter~", "ml": "milliliter~", "mL": "milliliter~",
    "tsp": "teaspoon~", "tsps": "teaspoon~", "Tsp": "teaspoon~", "tbsp": "tablespoon~",
    "tbsps": "tablespoon~", "Tbsp": "tablespoon~", "tbs": "tablespoon~", "qt": "quart~",
    "gal": "gallon~", "mph": "mile~ per hour",
    "km/h": "kilometer~ per hour", "m/s": "meter~ per second", "ms": "millisecond~",
    "sec": "second~", "min": "minute~", "mins": "minute~", "h": "hour~", "hr": "hour~",
    "hrs": "hour~", "KB": "kilobyte~", "MB": "megabyte~", "GB": "gigabyte~", "TB": "terabyte~",
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "W": "watt~",
    "kW": "kilowatt~", "kWh": "kilowatt hour~", "°C": "degree~ Celsius",
    "°F": "degree~ Fahrenheit", "°": "degree~", "km²": "square kilometer~", "m²": "square meter~",
}  # fmt: skip
UNIT = rf"{any_of(_UNITS)}(?![\w'])"
UNIT_IN_FULL = (
    r"(?:cup|teaspoon|tablespoon|pound|ounce|pint|quart|gallon|lit(?:er|re)|stick|inch|mile|hour)\b"
)
# The second slash is that of "⅕" written out, which is a fraction whatever its numbers.
FRACTION = r"(?P<top>[1-9]\d?)(?P<slash>[/\N{FRACTION SLASH}])(?P<bottom>[1-9]\d?)(?![\d/])"
_USUAL_BOTTOMS = (2, 3, 4, 8, 16, 32, 64)  # "4/5" is as often a score, and "9/11" a date

_DEGREES = re.compile(
    r"(?<![\w.$#])(?P<number>\d{1,4}(?:\.\d+)?)(?:(?<=[\d.]\d) )?(?P<scale>[CF])(?![\w+#]|-\D)"
)
_CUE = re.compile(
    r"\b(?:(?P<label>seat|row|gate|room|flat|apartment|apt|unit|suite|platform|bus|route|class|"
    r"section|form|model|size|hair|exit|floor|figure|rule)s?|"
    r"oven|(?:pre|re)?heat\w*|bak(?:e[ds]?|ing)|roast\w*|cook\w*|fry|boil\w*|melt\w*|freez\w*|"
    r"fridge|chill\w*|temp|temperatures?|thermostat|fever|degrees?|weather|forecast|highs?|lows?|"
    r"hot\w*|warm\w*|cold\w*|cool\w*|sunny|cloudy|rain\w*|outside|"
    r"(?:it's|it is|about|around|above|below|reach\w*|minus)(?= $))\b",
    re.IGNORECASE,
)


def mark_degrees(text: str, before: str) -> str:
    """Gives "175C" its degree sign, unless it may be a seat. The nearest cue decides."""

    def mark(match: re.Match[str]) -> str:
        lead = text[: match.start()]
        if cues := list(_CUE.finditer(before + lead)):
            is_temperature = not cues[-1]["label"]
        else:
            number = float(match["number"])
            is_oven = number >= 100 and number % 5 == 0
            is_temperature = is_oven or "." in match["number"] or lead in ("-", "\N{MINUS SIGN}")
        return f"{match['number']}°{match['scale']}" if is_temperature else match[0]

    if text in ("C", "F") and re.search(r"\bdegrees? $", before):
        return _UNITS[f"°{text}"].split()[-1]
    return _DEGREES.sub(mark, text)


def is_usual_fraction(top: int, bottom: int) -> bool:
    return top < bottom and bottom in _USUAL_BOTTOMS and math.gcd(top, bottom) == 1


def _unit(name: str, plural: bool) -> str:
    unit = _UNITS.get(name, f"{name}{'e' if name == 'inch' and plural else ''}~")
    return unit.replace("~", "s") if plural else unit.replace("~", "").replace("feet", "foot")


def _with_article(words: str) -> str:
    return (
        f"{'an' if words.startswith(('eigh', 'eleven', 'ounce', 'inch', 'hour')) else 'a'} {words}"
    )


def _fraction(match: re.Match[str]) -> str:
    top, bottom, whole, unit = (
        int(match["top"]),
        int(match["bottom"]),
        match["whole"],
        match["unit"],
    )
    is_certain = match["slash"] != "/" or (unit and top < bottom)
    if not (is_certain or is_usual_fraction(top, bottom)):
        return match[0]
    part = {2: "half", 4: "quarter"}.get(bottom) or in_words(bottom, "ordinal")
    parts = f"{in_words(top)} {part.replace('half', 'halve')}s"
    if not (whole or unit):
        return f"one {part}" if top == 1 else parts
    share = _with_article(part) if top == 1 else parts
    if whole:
        return f"{whole} and {share} {_unit(unit, plural=True) if unit else ''}"
    one = _with_article(_unit(unit, plural=False))
    return f"half {one}" if share == "a half" else f"{share} of {one}"


FRACTIONS: list[Reading] = [
    (r"(?<![\d/])24/7(?![\d/])", "twenty-four seven"),
    (r"(?<=[/\N{FRACTION SLASH}]\d)[-\N{EN DASH}](?=\d)", " to "),
    (
        rf"(?<![\d/.\N{{FRACTION SLASH}}])(?:(?P<whole>\d{{1,3}})[ -])?{FRACTION}"
        rf"(?: ?(?P<unit>{UNIT}|{UNIT_IN_FULL}))?",
        _fraction,
    ),
]
MEASURES: list[Reading] = [
    (r"(?<=°[CF])/(?=\d)", " or "),
    (r"(?<=°[CF])[-\N{EN DASH}](?=\d)", " to "),
    (rf"({NUMBER}) ?({UNIT})", lambda m: f"{m[1]} {_unit(m[2], plural=m[1] != '1')}"),
]
