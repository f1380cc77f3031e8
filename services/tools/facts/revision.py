"""How a new fact bears on an old one, and what "it's 4471" makes of one."""

from enum import Enum, auto

from services.text.patterns import pattern
from services.text.quantities import in_digits
from services.tools.facts.statement import KINDS, PREPOSITION, Statement, kinds_of, parse
from services.tools.facts.terms import ATTRIBUTES, PEOPLE, Terms, terms

_MANY_AT_ONCE = terms("like speak own use allergic afraid")
_ONE_AT_A_TIME = terms("live park weigh born wake")
_RECURRING = PEOPLE | terms("appointment class lesson meeting party")
_STATES = (terms("vegan vegetarian pescatarian"), terms("single engaged married divorced widowed"))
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
    if new.owner != old.owner or not (new.content and old.content):
        return Relation.UNRELATED
    if new.content == old.content and new.topic == old.topic and new.has_shape:
        if new.is_negative != old.is_negative:
            return Relation.CONTRADICTS
        # "In the box" and "on the box" have the same terms, and so have "1-23" and "12-3".
        if new.value.casefold() == old.value.casefold() and terms(new_fact) == terms(old_fact):
            return Relation.SAME
    if new.is_negative != old.is_negative:
        is_denied = new.content == old.content
        return Relation.CONTRADICTS if is_denied else Relation.UNRELATED
    if new.is_negative or not _compete(new, old):
        return Relation.UNRELATED
    return Relation.CONTRADICTS if _has_one_value(new, old) else Relation.MAY_CONTRADICT


def new_value(fact: str) -> str | None:
    """Of a correction that names no topic, such as "it's 4471, not 4417"."""
    correction = _CORRECTION.fullmatch(fact)
    return correction["value"] if correction else None


def corrected(fact: str, value: str) -> str | None:
    """The fact with this value in place of its own. None if there is no telling where it goes."""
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
    """Whether the value is of a sort with the one that the fact has."""
    old, kinds = parse(fact), kinds_of(value)
    is_place_name = old.kinds == {"place"} and kinds == kinds_of(_PREPOSITION.sub("", old.value))
    return kinds <= old.kinds or is_place_name


def _with_part(whole: str, part: str, kind: str) -> str:
    replacement = _PREPOSITION.sub("", part)
    changed, count = KINDS[kind].subn(lambda _: replacement, in_digits(whole))
    return changed if count == 1 else ""


def _compete(new: Statement, old: Statement) -> bool:
    """Whether both give the same sort of value to what may be the same thing."""
    if not (new.has_shape and old.has_shape) or (new.topic | old.topic) & _MANY_AT_ONCE:
        return False
    if new.topic != old.topic:  # "my locker", "my locker number"
        is_narrower = new.topic < old.topic or old.topic < new.topic
        is_alike = new.kinds == old.kinds and new.kinds <= _EXACT_KINDS
        return bool(new.topic & old.topic - new.owner) and is_narrower and is_alike
    if new.topic & ATTRIBUTES:
        return True
    if new.kinds == old.kinds == {"number"}:
        return _unit(new) == _unit(old) or not (_unit(new) and _unit(old))
    if not new.topic and not new.kinds & _EXACT_KINDS:  # one can be and have many things
        is_a_job = new.kinds == old.kinds == {"thing"} and new.is_equation and old.is_equation
        return is_a_job or any(new.content & it and old.content & it for it in _STATES)
    return bool(new.kinds & old.kinds) or new.kinds | old.kinds == {"name", "word"}


def _has_one_value(new: Statement, old: Statement) -> bool:
    if new.topic != old.topic or old.is_compound or new.content < old.content:
        return False
    if new.topic & ATTRIBUTES:
        return new.kinds == old.kinds or not (new.kinds | old.kinds) & {"place", "day", "clock"}
    if not (new.kinds >= old.kinds and old.kinds <= _EXACT_KINDS):
        return False
    if not new.topic:  # "I'm 42" and "my name is Sam", but not "I'm Irish" or "I'm in a band"
        return new.kinds == {"number"} or "name" in terms(new.text) & terms(old.text)
    if new.topic <= _RECURRING:
        return False
    return (new.is_equation and old.is_equation) or bool(new.topic & _ONE_AT_A_TIME)


def _unit(statement: Statement) -> Terms:
    return frozenset(term for term in terms(statement.value) if not term.isdigit())
