"""Decides whether a new fact repeats or contradicts an old one, and applies corrections."""

from enum import Enum, auto

from services.text.numerals import in_digits
from services.text.patterns import pattern
from services.tools.facts.statement import (
    KINDS,
    PREPOSITION,
    Statement,
    kinds_of,
    parse,
    swaps_roles,
)
from services.tools.facts.terms import ATTRIBUTES, FAVORITE, NAME, PEOPLE, SECRETS, Terms, terms

_MANY_AT_ONCE = terms("like speak own use allergic afraid")
_ONE_AT_A_TIME = terms("live park weigh born wake")
_RECURRING = PEOPLE | terms("appointment class lesson meeting party")
_STATES = (terms("vegan vegetarian pescatarian"), terms("single engaged married divorced widowed"))
_REMARKS = terms("bad different easy expired long old private secret short strong weak wrong")
_SURFACE_FEATURES = (
    pattern(r"\d"),
    pattern("@"),
    pattern(r"^from "),
    pattern(r"^(?:\w+ )?(?-i:[A-Z])"),
)
_AGE = terms("years old")
_EXACT_KINDS = frozenset({"clock", "day", "number", "color", "place", "name"})

_CORRECTION = pattern(
    r"(?:(?:it|that)(?:'s| is| was| should be| has changed to|'s changed to)|its|they(?:'re| are)|"
    r"make (?:it|that)|change (?:it|that) to|I meant?)(?: (?:actually|now|really))* "
    r"(?P<value>.+?)(?:,? (?:now|actually))?(?:,? (?:and )?not .+)?"
)
_PREPOSITION = pattern(rf"^{PREPOSITION} ")


class Relation(Enum):
    SAME = auto()
    CONTRADICTS = auto()
    MAY_CONTRADICT = auto()
    UNRELATED = auto()


def relation(new_fact: str, old_fact: str) -> Relation:
    new, old = parse(new_fact), parse(old_fact)
    if new_fact.casefold() == old_fact.casefold():
        return Relation.SAME
    is_same_owner = new.owner <= old.owner | old.topic and old.owner <= new.owner | new.topic
    if not (is_same_owner and new.content and old.content):
        return Relation.UNRELATED
    if new.is_past != old.is_past or swaps_roles(new_fact, old_fact):
        return Relation.UNRELATED
    if new.is_negative != old.is_negative:
        return Relation.CONTRADICTS if new.content == old.content else Relation.UNRELATED
    # The value is compared as it stands, since "in the box" and "on the box" have the same terms.
    if terms(new_fact) == terms(old_fact) and new.value.casefold() == old.value.casefold():
        return Relation.SAME
    if new.is_negative or new.is_addition or not _may_conflict(new, old):
        return Relation.UNRELATED
    return Relation.CONTRADICTS if _has_one_value(new, old) else Relation.MAY_CONTRADICT


def new_value(fact: str) -> str | None:
    """Return the value in a correction that names no topic: 4471 in "it's 4471, not 4417"."""
    correction = _CORRECTION.fullmatch(fact)
    return correction["value"] if correction else None


def with_new_value(fact: str, value: str) -> str | None:
    """Return the fact with its value replaced, or None if it is unclear which part to replace."""
    old, kinds = parse(fact), kinds_of(value)
    if not old.has_shape:
        return None
    if len(kinds) == 1 and kinds < old.kinds:  # "Saturday", for "at 6 am on Friday"
        value = _with_part(old.value, value, *kinds)
    elif (lead := _PREPOSITION.match(old.value)) and not _PREPOSITION.match(value):
        value = lead[0] + value
    if not value or old.is_compound:
        return None
    before, _, after = fact.rpartition(old.value)
    return f"{before}{value}{after}"


def fits(fact: str, value: str) -> bool:
    """Whether the new value is of the same kind as the fact's own, such as a number or a day."""
    old, kinds = parse(fact), kinds_of(value)
    is_place_name = old.kinds == {"place"} and kinds == kinds_of(_PREPOSITION.sub("", old.value))
    return kinds <= old.kinds or is_place_name


def _with_part(whole: str, part: str, kind: str) -> str:
    replacement = _PREPOSITION.sub("", part)
    changed, count = KINDS[kind].subn(lambda _: replacement, in_digits(whole))
    return changed if count == 1 else ""


def _may_conflict(new: Statement, old: Statement) -> bool:
    """Whether both statements give the same kind of value to what may be the same thing."""
    if not (new.has_shape and old.has_shape) or (new.topic | old.topic) & _MANY_AT_ONCE:
        return False
    if new.topic != old.topic:  # "my locker", "my locker number"
        is_narrower = new.topic < old.topic or old.topic < new.topic
        is_alike = new.kinds == old.kinds and new.kinds <= _EXACT_KINDS
        return bool(new.topic & old.topic - new.owner) and is_narrower and is_alike
    if new.topic & ATTRIBUTES:
        return True
    if not new.topic and new.is_equation != old.is_equation:
        return False
    if new.kinds == old.kinds == {"number"} and ((_unit(new) and _unit(old)) or not new.topic):
        return _unit(new) == _unit(old)  # "two kids" and "three cats"
    if not (new.topic or new.is_equation):  # "I have ..."
        return False
    if not new.topic and not new.kinds & _EXACT_KINDS:  # one can be and have many things
        is_a_job = new.kinds == old.kinds == {"thing"}
        return is_a_job or any(new.content & it and old.content & it for it in _STATES)
    return bool(new.kinds & old.kinds) or new.kinds | old.kinds == {"name", "word"}


def _has_one_value(new: Statement, old: Statement) -> bool:
    if new.topic != old.topic or old.is_compound or new.content < old.content:
        return False
    if new.is_past or old.is_addition:
        return False
    if new.topic & SECRETS and len(new.value.split()) == 1:
        return not terms(new.value) <= _REMARKS and "place" not in old.kinds
    if new.topic & ATTRIBUTES and not new.kinds & {"place", "day", "clock"}:
        return new.topic >= FAVORITE or (
            new.kinds == old.kinds and _surface_features(new) == _surface_features(old)
        )
    if "place" in new.kinds and _surface_features(new)[1:] != _surface_features(old)[1:]:
        return False  # an office may be both "in London" and "on the third floor"
    if not (new.kinds >= old.kinds and old.kinds <= _EXACT_KINDS):
        return False
    if not new.topic:  # "I'm 42" and "my name is Sam", but not "I'm Irish" or "I'm in a band"
        return new.kinds == {"number"} or NAME in terms(new.text) & terms(old.text)
    if new.topic <= _RECURRING:
        return False
    return (new.is_equation and old.is_equation) or bool(new.topic & _ONE_AT_A_TIME)


def _surface_features(statement: Statement) -> list[bool]:
    return [bool(mark.search(statement.value)) for mark in _SURFACE_FEATURES]


def _unit(statement: Statement) -> Terms:
    return frozenset(term for term in terms(statement.value) if not term.isdigit()) - _AGE
