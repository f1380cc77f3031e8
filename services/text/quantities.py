"""Finds the quantities in a text, with their units, scales and ranges."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from services.text.numerals import SCALES, in_digits

_SHORT_SCALES = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_UNITS = {
    "%": "%|percent|per cent",
    "ms": "ms|msec|milliseconds?",
    "s": "s|secs?|seconds?",
    "minutes": "mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "days?",
    "years": "years?",
    "km/h": "km/h|kph|kilomet(?:re|er)s per hour",
    "mph": "mph|miles (?:per|an) hour",
    "km²": "km2|km²|square kilomet(?:re|er)s",
    "km": "km|kilomet(?:re|er)s?",
    "m": "m|met(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "miles": "mi|miles?",
    "ft": "ft|feet|foot",
    "kg": "kg|kilos?|kilograms?",
    "g": "g|grams?",
    "mg": "mg|milligrams?",
    "lb": "lbs?",
    "°C": "° ?C|degrees (?:Celsius|C)",
    "°F": "° ?F|degrees (?:Fahrenheit|F)",
    "degrees": "°|degrees?",
    "$": "dollars?",
    "€": "euros?",
}
_NUMBER = re.compile(
    r"(?P<minus>(?<![^\s(:])[-\u2212]|\b(?:minus|negative) )?(?P<currency>[$€£] ?)?"
    r"(?<![\w.])(?<![^\W\d]-)(?<!\d:)"  # not Q1, COVID-19 or 12:30
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d+)?|\d{1,18}(?:\.\d+)?|\.\d+)(?!\d|[.:]\d)"
    rf"(?: ?(?P<scale>(?i:{'|'.join(SCALES)}))\b|(?P<short>{'|'.join(_SHORT_SCALES)})\b)?"
    rf"(?P<unit> ?(?!(?<=\d{{3}}0)s)(?:{'|'.join(_UNITS.values())}))?(?:(?<=[%°])|(?!\w))"
)
_RANGE_JOINT = re.compile(r" ?[-\u2013\u2014] ?| to ")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


@dataclass(frozen=True)
class Quantity:
    low: float
    high: float  # differs only for a range
    unit: str
    text: str  # as written, without the unit
    start: int
    end: int

    @property
    def may_be_a_year(self) -> bool:
        return not self.unit and _YEAR.fullmatch(self.text.split()[0]) is not None


def quantities(text: str) -> list[Quantity]:
    """The quantities written in digits, in order. A range counts as one quantity."""
    found: list[Quantity] = []
    for match in _NUMBER.finditer(text):
        quantity = _read(match)
        if found and (both := _as_range(found[-1], quantity, text)):
            found[-1] = both
        else:
            found.append(quantity)
    return found


def figures(text: str) -> list[Quantity]:
    """The quantities that cannot be years."""
    return [quantity for quantity in quantities(text) if not quantity.may_be_a_year]


def numbers_stated(text: str) -> set[float]:
    """Every number in the text, including those inside words such as "3rd" and "1990s"."""
    text = in_digits(text)
    ends = {end for quantity in quantities(text) for end in (quantity.low, quantity.high)}
    return ends | {float(digits) for digits in re.findall(r"\d+", _NUMBER.sub(" ", text))}


def _read(match: re.Match[str]) -> Quantity:
    currency, written = (match["currency"] or "").strip(), match["unit"] or ""
    power = SCALES.get((match["scale"] or "").lower(), _SHORT_SCALES.get(match["short"], 0))
    if currency and written == "m":
        power = SCALES["million"]
    value = float(Decimal(match["digits"].replace(",", "")).scaleb(power))
    value = -value if match["minus"] else value
    units = (unit for unit, forms in _UNITS.items() if re.fullmatch(forms, written.strip()))
    text = match[0].removesuffix(written).replace(match["currency"] or "", "")
    return Quantity(value, value, currency or next(units, ""), text, *match.span())


def _as_range(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """Joins two neighbouring quantities if the text makes a range of them."""
    joint = text[first.end : second.start]
    between = joint == " and " and text.endswith(("between ", "Between "), 0, first.start)
    if not (between or _RANGE_JOINT.fullmatch(joint)):
        return None
    if first.may_be_a_year and not second.may_be_a_year and text.endswith("in ", 0, first.start):
        return None  # "from 10 in 2019 to 5,000 in 2020"
    low, (digits, _, scale) = first.low, second.text.partition(" ")
    if scale in SCALES and low < float(digits.replace(",", "")):  # "2 to 3 million"
        low = float(Decimal(str(low)).scaleb(SCALES[scale]))
    if first.low != first.high or low >= second.high:
        return None
    unit, written = second.unit or first.unit, f"{first.text} to {second.text}"
    return replace(second, low=low, unit=unit, text=written, start=first.start)
