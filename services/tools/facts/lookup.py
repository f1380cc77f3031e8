"""Finds the stored facts that a phrase names, or that answer a question."""

from collections.abc import Iterable

from schemas.facts import Fact
from services.text.patterns import pattern
from services.tools.facts.statement import (
    Statement,
    core_terms,
    is_negative,
    owner_of,
    parse,
    swaps_roles,
)
from services.tools.facts.terms import (
    ATTRIBUTES,
    FIRST_PERSON,
    NAME,
    SECOND_PERSON,
    Terms,
    terms,
)

# Cosine similarities. With 15 facts stored, 25 of 31 questions were at least this similar to the
# right fact, and 5 of 154 unrelated remarks to any fact.
NEAR = 0.35
MARGIN = 0.12  # a fact further than this below the best match is ignored

_ASKING = pattern(
    r"^(?:(?:(?:can|could|would|will|do) you|please|just|still|I forg[eo]t|"
    r"(?:tell|remind|give) me(?: again)?(?: of)?|remember|recall|know)\b[ ,]*)+"
)
_IDLE = pattern(
    r"\b(?:did I (?:say|tell you)|did|again|please|now|exactly)\b|"
    r"^(?:what|who|where|when)'?s\b"
)
_QUESTION = pattern(r"(?:what|which|who|where|when)(?:'?s)?\b|(?:how|am|is|are|do|does)\b")
# The kinds of value that a question asks for, by its opening. Other questions accept any kind.
_WANTED = {
    pattern(r"(?:at )?what time\b"): {"clock"},
    pattern(r"when|(?:what|which) (?:day|date)\b"): {"clock", "day", "number"},
    pattern(r"where"): {"place"},
    pattern(r"who"): {"name", "word"},
    pattern(r"how (?:many|much|old)\b"): {"number"},
    pattern(r"(?:what|which) colou?r(?= is| are)"): {"color"},
}
_WANTS_MORE = pattern(r"^how\b|\b(?:about|for|like)\W*$")
_NUMBER = terms("number")
_STATEMENT = pattern(r"(?!wh|how\b)(?:(?:I|we)\b|.*\b(?:is|are)\b)")


def containing(about: str, facts: Iterable[Fact]) -> list[Fact]:
    """Return the facts that contain every meaningful word of `about`."""
    wanted = terms(about)
    return [fact for fact in facts if wanted and wanted <= parse(fact.text).names]


def is_named(fact: Fact, about: str) -> bool:
    """Whether `about` names this fact so clearly that it can be deleted without asking.

    A statement must match the whole fact, because "I like" may have been cut off before "tea". The
    owner must match too: "my birthday" does not name "my sister's birthday".
    """
    statement = parse(fact.text)
    if swaps_roles(about, fact.text):
        return False
    if _STATEMENT.match(about):
        said = parse(about)
        return (said.content, said.is_negative) == (statement.content, statement.is_negative)
    return has_same_owner(fact, about) and not statement.is_compound


def has_same_owner(fact: Fact, about: str) -> bool:
    """False if the user asks about their own thing, and the fact is about someone else's."""
    return parse(fact.text).owner <= terms(about) or not FIRST_PERSON.search(about)


def is_topic(fact: Fact, about: str) -> bool:
    """Whether `about` covers the fact's whole topic, as "the door code" does and "the door" does
    not.
    """
    statement, said = parse(fact.text), terms(about)
    return (statement.topic or statement.names & {NAME} or statement.content) <= said


def subject_asked(text: str) -> str | None:
    """Strip the polite opening from a question, or return None if the text is no question.

    For example, "do you remember my code?" becomes "my code?".
    """
    question = _ASKING.sub("", text).removeprefix("that ")
    return question if question != text or _QUESTION.match(text) else None


def answering(question: str, facts: Iterable[Fact]) -> list[Fact]:
    """Return the facts that answer the question directly. Inference is left to the model."""
    opening = next(((it, kinds) for it, kinds in _WANTED.items() if it.match(question)), None)
    rest = _IDLE.sub("", question)
    if opening:
        rest = opening[0].sub("", rest, count=1) if opening[0].match(rest) else rest
    asked = core_terms(rest)
    wanted = {"name", "word"} if NAME in asked else opening[1] if opening else set()
    if not opening and _WANTS_MORE.search(question):
        return []
    if not (asked or question.lower().startswith("how old")):
        return []
    return [fact for fact in facts if _answers(parse(fact.text), rest, asked, wanted)]


def _answers(fact: Statement, question: str, asked: Terms, wanted: set[str]) -> bool:
    is_personal = bool(FIRST_PERSON.search(question))
    if bool(SECOND_PERSON.search(question)) != ("you" in fact.owner):
        return False
    if not fact.has_shape or (wanted and not wanted & fact.kinds):
        return bool(asked) and asked == fact.content and not wanted
    if not is_personal and asked == terms(fact.value):  # "Who is Ana?"
        return "name" in wanted and bool(fact.owner) and fact.topic == fact.owner
    if is_negative(question) != fact.is_negative and asked != fact.content:
        return False
    if fact.text.lower().startswith(("i ", "i'", "we ")) and not is_personal:
        return False
    if NAME in asked and fact.kinds == {"word"}:
        return False
    topic = asked - {NAME}
    if not topic:  # the user's own name or age
        is_alike = NAME in terms(fact.text) if asked else fact.is_equation
        return is_personal and not fact.topic and is_alike
    if fact.kinds == {"number"} and fact.topic and not fact.topic & ATTRIBUTES:
        topic -= _NUMBER  # "my locker is 12" answers "what's my locker number?"
    if not topic <= fact.content:
        return False
    # "My code" may be "my locker code", but "my birthday" is not "my sister's birthday".
    is_short_for = is_personal and bool(topic & ATTRIBUTES) and owner_of(question) == fact.owner
    return fact.topic <= topic or is_short_for
