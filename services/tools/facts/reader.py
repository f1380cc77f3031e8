"""Reads requests about facts.

A fact can be about anything, and its topic can drown out the request for the classifier. So a
plain order is taken at its word, and the classifier decides only the rest.
"""

from schemas.facts import Fact
from services.text.patterns import pattern, trim
from services.text.words import COURTESY_WORDS, words
from services.tools.facts import lookup, phrases
from services.tools.facts.arguments import Forget, Recall, Remember
from services.tools.facts.revision import Relation, fits, new_value, relation
from services.tools.facts.statement import parse
from services.tools.facts.terms import ATTRIBUTES, FIRST_PERSON, SECRETS, terms
from services.tools.scope import asks_for_more, goes_on_to_an_order
from services.tools.state import State
from services.tools.tool import Reading, Request

SURE, LIKELY = 0.8, 0.5  # by the classifier
MOST_OFFERED = 3

ONLY_A_SUBJECT = pattern(r"(?:my|our) (?:\w+'s )?(?:(?:favou?rite|phone|door|locker) )?\w+")

_CLAUSE = pattern(r"(?:I|we|you)\b\S* \S|(?:my|our|the|(?-i:[A-Z]\w+))\b\S* \S+ \S")
_NOT_A_FACT = pattern(
    r"(?:to|not to|when|how|what|who|where|why|if|whether|back when|me|us|"
    r"(?:the |that )?(?:time|day|night) (?:when|we|I|you)|I (?:asked|said|told))\b"
)
_A_QUESTION = pattern(r"^(?!.*\b(?:(?:can|could|would|will) you|please|ok|okay|alright)\b).*\?$")
_POINTING = pattern(r"\b(?:this|these) (?!morning|evening|afternoon|week|month|year)|^this\b")
_JOINT = pattern(r"(?<=[.?!;]) |,? (?:and|then|but)\b(?: then| also| that)? |, ")
_SECOND_THOUGHT = pattern(r"\W*(?:oh\W+)?(?:actually|no|sorry|wait|oops|correction|I meant?)\b")
_UPDATE = pattern(
    r"(?:(?:please|(?:can|could) you) )*(?:update|change|correct) (?P<topic>.+?) to (?P<value>.+)"
)
_IT_IS = pattern(r"^(?:it's|I'm|.*\bis) ")
_A_TOPIC = pattern(
    r"\b(?:about|of|regarding) (?!me\b|myself\b|what\b|(?:the |my |your )?(?:facts|things))(.+)"
)
_OWN_THING = pattern(
    r"(?:what(?:'?s| is| was)? )?(?:my|our|the(?= (?:\w+ )?(?:door|gate|alarm|lock\w*|safe|wi-?fi)))"
    r" (?P<thing>(?:\S+ ){0,3}?(?P<last>\w+))(?: is| again)?"
)
_TELL_ALL = pattern(r"\b(?:remember\w*|memor\w+|facts?|notes|know|saved|stored|noted|learn\w+)\b")


def read_remember(request: Request) -> Reading | None:
    said = phrases.to_remember(request.text)
    if not said:
        return _read_revision(request)
    fact, probability = said.fact, request.probability("remember")
    if _NOT_A_FACT.match(fact) or _A_QUESTION.match(request.text) or _goes_on(request, fact):
        return None
    if not fact and not COURTESY_WORDS.issuperset(words(request.earlier)) and not _is_vague(request):
        return None  # it is read together with the clause that it points to
    if said.is_order and not fact and (earlier := _just_stated(request)):
        return Reading([Remember(fact=earlier, instead=said.instead)])
    is_clause = bool(_CLAUSE.match(fact) or new_value(fact)) or parse(fact).is_equation
    is_plain = said.is_order and (is_clause or bool(ONLY_A_SUBJECT.fullmatch(fact)))
    # "Note that I'll be abroad" may be meant for a bank.
    is_rivalled = "remember" not in words(request.text) and request.probability("cannot") >= SURE
    if probability < LIKELY and (not is_plain or is_rivalled):
        return None
    if not said.is_order and _JOINT.search(request.text.partition(fact)[0]):
        return None  # what comes before is a clause of its own, and is read as one
    is_sure = is_plain or (said.is_order and probability >= SURE)
    is_sure &= not _POINTING.search(fact) and not (said.points_back and ". " in fact)
    return Reading([Remember(fact=fact, instead=said.instead)], sure=is_sure or not fact)


def answer_remember(asked: Remember, field: str, answer: Request) -> Remember | None:
    text = phrases.statement(answer.text)
    if answer.text.endswith("?") or not text or lookup.subject_asked(text):
        return None
    if said := phrases.to_remember(answer.text):
        text = said.fact
    if ONLY_A_SUBJECT.fullmatch(asked.fact):
        return Remember(fact=f"{asked.fact} is {_IT_IS.sub('', text)}")
    is_a_request = answer.probability("cannot") >= SURE and not _CLAUSE.match(text)
    return None if is_a_request else Remember(fact=text)


def read_forget(request: Request) -> Reading | None:
    said, state = phrases.to_forget(request.text), request.state
    if not said or not COURTESY_WORDS.issuperset(words(said.rest)):
        return None
    is_likely = request.probability("forget") >= LIKELY
    if said.everything:
        is_meant = is_likely or (said.is_order and said.names_memory)
        return Reading([Forget(everything=True)]) if is_meant else None
    if not said.about:
        return _read_forget_that(said, state)
    if _goes_on(request, said.about):
        return None
    held = lookup.holding(said.about, state.facts)
    forget = Forget(about=said.about, ids=() if held else _near(request, said.about))
    if not said.is_order:
        return Reading([forget], sure=False) if is_likely else None
    is_explicit = said.names_memory or (said.says_forget and bool(_CLAUSE.match(said.about)) and (
        parse(said.about).has_shape or "that" in words(request.text)
    ))  # fmt: skip
    if any(lookup.is_topic(fact, said.about) for fact in held):
        # "Delete my dentist appointment" may mean a calendar.
        is_sure = said.says_forget or is_explicit or bool(terms(said.about) & ATTRIBUTES)
        return Reading([forget], sure=is_sure)
    if is_likely or said.names_memory or (is_explicit and held):
        return Reading([forget], sure=is_explicit or request.probability("forget") >= SURE)
    return Reading([forget], sure=False) if held and said.says_forget else None


def read_recall(request: Request) -> Reading | None:
    text, facts = trim(request.text), request.state.facts
    if (question := lookup.subject_asked(text)) and lookup.answering(question, facts):
        return Reading([Recall(about=question)])
    if _TELL_ALL.search(text) and (topic := _A_TOPIC.search(text)):
        is_own = question and FIRST_PERSON.search(topic[1]) and lookup.holding(topic[1], facts)
        return Reading([Recall(about=topic[1])]) if is_own else None
    if _TELL_ALL.search(text) and request.probability("recall") >= LIKELY:
        return None if asks_for_more(request, "recall") else Reading([Recall()])
    if question and _is_unknown_secret(request, question):
        return Reading([Recall(about=question)])
    return None


def in_focus(state: State) -> Fact | None:
    match state.focus:
        case [Fact() as fact]:
            return fact
    return None


def _read_revision(request: Request) -> Reading | None:
    """A new value for a stored fact, with no word for remembering it."""
    text, state = phrases.statement(request.text), request.state
    if request.text.endswith("?") or not state.facts or _JOINT.search(text.replace(", not ", " ")):
        return None
    if value := new_value(text):
        fact = in_focus(state)
        just_told = fact and any(fact.id in result.ids for result in state.last_results)
        if not (fact and just_told and fits(fact.text, value)):
            return None
        is_correction = bool(_SECOND_THOUGHT.match(request.verbatim))
        is_exact = not parse(fact.text).kinds & {"word", "thing"}  # unlike "no, it's fine"
        if not (is_exact or is_correction) or request.probability("talk") >= SURE and not is_exact:
            return None
        return Reading([Remember(fact=text, instead=True)], sure=is_correction and is_exact)
    if update := _UPDATE.fullmatch(text):
        text = f"{update['topic']} is {update['value']}"
    if lookup.subject_asked(text) or parse(text).is_negative and not parse(text).is_personal:
        return None
    is_news = any(relation(text, fact.text) is Relation.CONTRADICTS for fact in state.facts)
    return Reading([Remember(fact=text)], sure=False) if is_news else None


def _read_forget_that(said: phrases.ToForget, state: State) -> Reading | None:
    """Of a fact that was just told. Straight after a change it is an undo."""
    fact, results = in_focus(state), state.last_results
    just_told = fact and any(fact.id in result.ids for result in results)
    if not (fact and just_told and said.is_order):
        return None
    if not any(result.changed for result in results):
        return Reading([Forget(ids=(fact.id,))])
    return Reading([Forget(about=fact.text)]) if said.names_memory else None


def _goes_on(request: Request, text: str) -> bool:
    """Whether what was taken for a fact runs on into another request."""
    _, *later = _JOINT.split(text)
    others = [part for part in later if not (_CLAUSE.match(part) or parse(part).is_equation)]
    questions = (part for part in later if lookup.subject_asked(part))
    rest = ", ".join(["", *others])
    return any(questions) or goes_on_to_an_order(text) or asks_for_more(request, text=rest or ".")


def _just_stated(request: Request) -> str | None:
    """What "remember that" means as a turn of its own."""
    if not request.state.recent or request.state.last_results or _is_vague(request):
        return None
    turn = request.state.recent[0][0]
    text = phrases.statement(turn.text)
    is_one_fact = turn.role == "user" and not (turn.text.endswith("?") or parse(text).is_compound)
    return text if is_one_fact and _CLAUSE.match(text) and parse(text).has_shape else None


def _is_vague(request: Request) -> bool:
    """ "Remember something" points to nothing that was said."""
    return {"that", "it", "this"}.isdisjoint(words(request.text))


def _near(request: Request, about: str) -> tuple[str, ...]:
    """Meaning may bring a fact to mind, but only the user's words or their yes delete it."""
    facts = request.state.facts
    scores = request.similar(about, [fact.text for fact in facts])
    least = max(lookup.NEAR, max(scores, default=0) - lookup.MARGIN)
    ranked = sorted(zip(scores, (fact.id for fact in facts), strict=True), reverse=True)
    return tuple(fact_id for score, fact_id in ranked[:MOST_OFFERED] if score >= least)


def _is_unknown_secret(request: Request, question: str) -> bool:
    """A model would make up a code that it was never told."""
    asked = _OWN_THING.fullmatch(question)
    if not (asked and terms(asked["last"]) & SECRETS):
        return False
    topic = terms(asked["thing"])
    told = [fact.text for fact in request.state.facts]
    told += [
        it.text for it in request.state.turns if it.role == "user" and parse(it.text).is_equation
    ]
    return not any(topic <= terms(text) for text in told if not lookup.subject_asked(text))
