"""Lengths of time as people say them. Code does this: small models turn five minutes into 5 s."""

import re
from dataclasses import dataclass

from services.foreground.commands.wording import pattern

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: value for value, word in enumerate(_BELOW_TWENTY.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_IDIOMS_S = {"hourly": 3600, "half hourly": 1800, "pomodoro": 1500}
_VAGUE = {"couple": 2, "few": 3, "dozen": 12, "other": 2}

DIGIT_WORD = rf"(?:{'|'.join(_BELOW_TWENTY.split()[1:10])})\b"
SMALL_WORDS = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?: {DIGIT_WORD})?|{'|'.join(_BELOW_TWENTY.split())})\b"
)
_NUMBER = (
    r"(?:\d{1,3}(?:,\d{3}){1,2}|\d{0,9}\.\d{1,9}|\d{1,9}|"
    rf"(?:(?:a|{DIGIT_WORD}) )?(?:hundred|thousand)(?: (?:and )?{SMALL_WORDS})?|"
    rf"(?:{SMALL_WORDS} )?point(?: {DIGIT_WORD}){{1,2}}|{SMALL_WORDS})"
)
_FRACTION = r"(?:(?:a |one )?(?:half|quarter|third)\b|(?:three|3) quarters|1/[24]|3/4|[½¼¾])"
_PART = pattern(
    r"(?<![\d.:/])(?:(?<![a-z])|(?=\d))"
    rf"(?:(?:(?P<whole>{_NUMBER})(?: and | ?))?(?P<fraction>{_FRACTION})(?: of)?(?: an?)? |"
    rf"(?P<number>{_NUMBER}) ?|(?:a )?(?P<vague>{'|'.join(_VAGUE)})(?: of)? |"
    r"(?:an?|another) |(?<=every )|(?<=each )|(?<=per ))(?:more |full |whole )?"
    r"(?P<unit>sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|weeks?|(?<=\d)[smh]|(?<=\d )[smh])"
    rf"(?![a-z])(?: and (?P<extra>{_FRACTION})(?! (?:of )?(?:an? )?(?:sec|min|hour)))?"
)
_JOINT = pattern(r",? ?(?:and |plus )?")
_REMAINDER = pattern(rf" ?(?:and )?({_NUMBER})(?=$|[,.?!](?!\d)| (?:to|for|please|from|timer)\b)")
_IDIOM = pattern(rf"\b(?:{'|'.join(_IDIOMS_S)})\b")
_BARE = pattern(
    rf"(?:^|(?<=\bin )|(?<=\bfor )|(?<=\bit )|(?<=\bevery ))({_NUMBER})"
    r"(?=$|[,.?!](?!\d)| (?:to|please|that|about)\b)"
)
_ORDINAL = pattern(
    r"a second (?:(?:\w+ ){0,2}(?:timer|alarm|reminder)|person|face|human|time|opinion|one)"
)


@dataclass(frozen=True)
class Duration:
    seconds: float
    start: int
    end: int


def find_durations(text: str) -> list[Duration]:
    """Every length of time in the text. "An hour and ten minutes" is one."""
    text = text.replace("-", " ")
    found: list[Duration] = []
    last_unit_s = 0
    for part in _PART.finditer(text):
        if _ORDINAL.match(text, part.start()):
            continue
        unit_s = _UNIT_S[part["unit"].casefold()[0]]
        seconds, start, end = _amount(part) * unit_s, part.start(), part.end()
        if unit_s < last_unit_s and _JOINT.fullmatch(text, found[-1].end, start):
            earlier = found.pop()
            seconds, start = seconds + earlier.seconds, earlier.start
        # "An hour fifteen" leaves the smaller unit unsaid.
        if unit_s in (60, 3600) and (rest := _REMAINDER.match(text, end)):
            seconds, end = seconds + number(rest[1]) * unit_s / 60, rest.end()
        found.append(Duration(round(seconds, 3), start, end))
        last_unit_s = unit_s
    return found or [
        Duration(_IDIOMS_S[idiom[0].casefold()], *idiom.span()) for idiom in _IDIOM.finditer(text)
    ]


def bare_minutes(text: str) -> Duration | None:
    """The "ten" of "remind me in ten"."""
    found = _BARE.search(text.replace("-", " "))
    return Duration(60 * number(found[1]), *found.span()) if found else None


def number(said: str) -> float:
    if said[-1].isdigit():
        return float(said.replace(",", ""))
    whole, _, decimals = said.casefold().partition("point")
    value = 0
    for word in whole.split():
        scale = {"hundred": 100, "thousand": 1000}.get(word)
        value = max(value, 1) * scale if scale else value + _NUMBERS.get(word, 0)
    return float(f"{value}.{''.join(str(_NUMBERS.get(word, 0)) for word in decimals.split())}")


def _amount(part: re.Match[str]) -> float:
    if part["fraction"]:
        amount = number(part["whole"] or "0") + _fraction(part["fraction"])
    elif part["vague"]:
        amount = _VAGUE[part["vague"].casefold()]
    else:
        amount = number(part["number"] or "1")
    return amount + (_fraction(part["extra"]) if part["extra"] else 0)


def _fraction(said: str) -> float:
    shares = {"quarters|3/4|¾": 3 / 4, "quarter|1/4|¼": 1 / 4, "third": 1 / 3}
    return next((share for words, share in shares.items() if re.search(words, said, re.I)), 1 / 2)
