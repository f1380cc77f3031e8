"""Parses a fact into a topic and a value, such as "my locker code" and "4417"."""

from dataclasses import dataclass
from functools import lru_cache

from schemas.facts import MAX_FACTS
from services.text.numerals import DIGIT, TEENS, TENS, in_digits
from services.text.patterns import pattern
from services.text.sentences import NOT_AFTER_A_TITLE
from services.text.words import stems
from services.tools.facts.terms import (
    ATTRIBUTES,
    FAVORITE,
    FIRST_PERSON,
    NAME,
    PEOPLE,
    ROLES,
    SECOND_PERSON,
    Terms,
    terms,
)

PREPOSITION = r"(?:in|on|at|under|behind|inside|next to|near|beside|above|below|from)"
# The kinds of value that a pattern can recognise. Each match is removed before the next is tried.
KINDS = {
    "clock": pattern(
        r"\b(?:\d{1,2}(?:[:.]\d\d)? ?(?:[ap]\.?m\b\.?|o'clock)|\d{1,2}:\d\d|noon|midnight|"
        r"(?<=\bat )(?:(?:half|quarter) (?:past|to) )?\d{1,2}(?=$| on| every))(?!\w)"
    ),
    "day": pattern(
        r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|today|tomorrow|\d+(?:st|nd|rd|th)$|"
        r"(?:\d+(?:st|nd|rd|th)? (?:of )?)?(?:january|february|march|april|may|june|july|august|"
        r"september|october|november|december)(?: \d+(?:st|nd|rd|th)?)?)\b"
    ),
    "number": pattern(r"\b\d+(?:[ ,.-]\d+)*\b"),
    "color": pattern(
        r"^(?:black|blue|brown|green|gr[ae]y|orange|pink|purple|red|silver|white|yellow)$"
    ),
}

_COPULA = r"(?: (?:is|are|am|was|were)(?:n't)?|(?<=\bI)'m|(?<=\bwe)'re) "
_VERB = r" (?:like|love|enjoy|hate|dislike|prefer|speak|drive|own|use|support|ha(?:ve|s))s? "
_NUMBER = rf"(?:\d|(?:{DIGIT}|{TEENS}|{TENS})\b)"
_SHAPES = (
    pattern(r"(?P<value>(?!(?:my|our|the|I)\b)\S+(?: \S+)?) is (?P<topic>(?:my|our|the) .+)"),
    pattern(
        rf"(?P<topic>.+?{_COPULA}(?:(?:not|now|no longer|also|actually) )*"
        r"(?:(?:called|named|born|parked|due|allergic to|afraid of|moved to) )?)(?P<value>.+)"
    ),
    pattern(
        rf"(?P<topic>.+?(?:{_VERB}| (?:changed|moved) to | (?={PREPOSITION} |{_NUMBER})))"
        r"(?P<value>.+)"
    ),
)
_NEGATION = pattern(
    r"\b(?:(?:do|does|is|are|was|were|ca)n'?t|not|never|no longer|hates?|dislikes?)\b"
)
_LIKING = pattern(r"\b(?:love|enjoy|hate|dislike|(?<=can't )stand)s?\b")
_MOVING = pattern(r"(?<=^I )(?:have )?moved to\b|(?<=^we )(?:have )?moved to\b")
# These words are ignored, because they only say when or how a fact became true.
_INCIDENTAL = terms("now new also actually currently still leave left put keep")
_SINCE_WHEN = pattern(r" (?:any ?(?:more|longer)|(?:changed|moved) to)\b")
_OWNER = pattern(r"\w+(?='s )|^(?-i:[A-Z]\w+)|\b(?:his|her|their|its)\b")
_ADDITION = pattern(r"\b(?:also|another)\b|\b(?:too|as well)\W*$")
# "I parked", "I moved" and "I was born" are left out, because they say how things stand now.
_PAST_COPULA = pattern(r"\b(?:was|were)(?:n't)?\b(?! (?:born|parked|moved|changed))")
_PAST_VERB = pattern(r"\b(?:had|did(?:n't)?|(?!parked|moved|changed)\w+[^\We]ed(?= $))\b")
_USED_TO = pattern(r"\bused to\b")
_USER_ROLES = (pattern(r"\b(?:I|we)\b"), pattern(r"\b(?:me|us)\b"))
_A_NAME = pattern(r"(?-i:[^\W\da-z_])\S*(?: (?-i:[^\W\da-z_])\S*)*")
_SUBJECT = pattern(r"(?:my|our|the) (?:\w+'s )?(?P<middle>(?:\S+ ){0,2}?)(?P<last>\w+)")
_COMPOUND = pattern(
    rf"[,.;]{NOT_AFTER_A_TITLE} |\. (?:I|we|my|our|the)\b|"  # "Elm Dr." may end a sentence
    r" (?:and|but|because|so|if|when|unless|except) "
)


@dataclass(frozen=True)
class Statement:
    text: str
    value: str  # as written; the whole text if no pattern matched
    topic: Terms
    owner: Terms  # who it is about, unless that is the user
    kinds: frozenset[str]  # of the value
    content: Terms  # every term except a negation
    is_negative: bool
    is_equation: bool  # with a form of "to be"
    is_past: bool  # it says how things used to be

    @property
    def is_addition(self) -> bool:
        """Whether it gives a further value, as "the bins are on Thursday too" does."""
        return bool(_ADDITION.search(self.text))

    @property
    def is_personal(self) -> bool:
        return bool(FIRST_PERSON.search(self.text))

    @property
    def is_compound(self) -> bool:
        return bool(_COMPOUND.search(self.text))

    @property
    def has_shape(self) -> bool:
        return self.value != self.text

    @property
    def names(self) -> Terms:
        """The terms that can refer to this fact. "My sister is Ana" is also "my sister's name"."""
        is_a_name = self.owner and self.topic == self.owner and self.kinds & {"name", "word"}
        return terms(self.text) | self.content | ({NAME} if is_a_name else set())


@lru_cache(maxsize=2 * MAX_FACTS)
def parse(text: str) -> Statement:
    shape = next(filter(None, (it.fullmatch(text) for it in _SHAPES)), None)
    about, value = (shape["topic"], shape["value"]) if shape else ("", text)
    topic = core_terms(about)
    kinds = kinds_of(value) if shape else frozenset()
    if NAME in topic or _MOVING.search(text):
        kinds = frozenset({"name" if NAME in topic else "place"})
    is_equation = shape is not None and shape.re is not _SHAPES[-1]
    past = _PAST_COPULA if is_equation else _PAST_VERB
    return Statement(
        text=text,
        value=value,
        topic=topic - {NAME},
        owner=owner_of(about),
        kinds=kinds,
        content=(topic | core_terms(value)) - {NAME},
        is_negative=is_negative(text),
        is_equation=is_equation,
        is_past=bool(past.search(about) or _USED_TO.search(text)),
    )


def swaps_roles(text: str, fact: str) -> bool:
    """Whether the text changes who does what to whom: "Tom owes me" against "I owe Tom"."""
    ours, theirs = ([bool(role.search(it)) for role in _USER_ROLES] for it in (text, fact))
    if any(ours) and ours == theirs[::-1] != theirs:
        return True
    if parse(fact).is_equation:  # "Ana is my sister" is the same as "my sister is Ana"
        said, known = parse(text), parse(fact)
        return (
            said.is_equation
            and bool(said.topic and known.topic)
            and said.topic.isdisjoint(known.topic)
        )
    shared = set(stems(text)) & set(stems(fact))
    first, second = (
        [it for it in dict.fromkeys(stems(each)) if it in shared] for each in (text, fact)
    )
    return first != second


def is_only_a_subject(text: str) -> bool:
    """Whether the text names a topic but gives no value, as "my name" and "the door code" do."""
    if parse(text).has_shape or not (found := _SUBJECT.fullmatch(text)):
        return False
    is_short = not found["middle"] and not text.lower().startswith("the ")
    last = terms(found["last"])
    return is_short or bool(last & (ATTRIBUTES | {NAME})) or terms(found["middle"]) == FAVORITE


def is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))


def core_terms(text: str) -> Terms:
    """Return the terms without negation, reading "hate" as "like" and "moved to" as "live in"."""
    plain = _SINCE_WHEN.sub("", _LIKING.sub("like", _MOVING.sub("live in", text)))
    return terms(_NEGATION.sub("", plain).replace("left-", "left")) - _INCIDENTAL


def owner_of(text: str) -> Terms:
    named = terms(" ".join(_OWNER.findall(text))) | (terms(text) & (PEOPLE | ROLES))
    return named | {"you"} if SECOND_PERSON.search(text) else named


def kinds_of(value: str) -> frozenset[str]:
    kinds, rest = set(), in_digits(value).removesuffix(" now")
    for kind, form in KINDS.items():
        rest, found = form.subn("", rest)
        if found:
            kinds.add(kind)
    if pattern(rf"{PREPOSITION} ").match(value) and not kinds & {"clock", "day"}:
        return frozenset({"place"})
    if kinds:
        return frozenset(kinds)
    if _A_NAME.fullmatch(rest):
        return frozenset({"name"})
    return frozenset({"thing" if pattern(r"an? ").match(rest) else "word"})
