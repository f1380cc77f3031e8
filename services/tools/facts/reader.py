"""Reads requests to remember, forget or recall a fact.

A fact can be about anything, and its topic can mislead the classifier. So an explicit request is
recognised by its wording, and the classifier decides only the other cases.
"""

from schemas.facts import Fact
from services.text.patterns import pattern, trim
from services.text.sentences import NOT_AFTER_A_TITLE
from services.text.words import COURTESY_WORDS, words
from services.tools.facts import lookup, phrases
from services.tools.facts.arguments import Forget, Recall, Remember
from services.tools.facts.revision import Relation, fits, new_value, relation
from services.tools.facts.statement import core_terms, is_only_a_subject, parse
from services.tools.facts.terms import ATTRIBUTES, FIRST_PERSON, NAME, SECRETS, terms
from services.tools.non_answers import is_non_answer, may_be_a_remark
from services.tools.scope import asks_for_more, has_further_command
from services.tools.state import State
from services.tools.tool import Reading, Request

SURE, LIKELY = 0.8, 0.5  # by the classifier
MAX_FACTS_OFFERED = 3

_CLAUSE_OR_NOUN = pattern(r"(?:my|our|the|(?-i:[A-Z]\w+))\b\S* \S+ \S")
_SOMETHING_OWN = pattern(r"(?:my|our) \S+ \S")
_SUBJECT_AND_VERB = pattern(
    r"(?:I|we|you)\b\S* \S|(?:(?:my|our|the) \w+|(?-i:[A-Z]\w+)) \w+[^s]s (?!(?:of|from|in|we|I)\b)"
)
_NOT_A_FACT = pattern(
    r"(?:to|not to|when|how|what|who|where|why|if|whether|back when|me|us|"
    r"(?:the |that )?(?:time|day|night) (?:when|we|I|you)|I (?:asked|said|told))\b"
)
_A_QUESTION = pattern(r"^(?!.*\b(?:(?:can|could|would|will) you|please|ok|okay|alright)\b).*\?$")
_POINTING = pattern(r"\b(?:this|these) (?!morning|evening|afternoon|week|month|year)|^this\b")
_JOINT = pattern(
    rf"(?<=[.?!;]){NOT_AFTER_A_TITLE} |,? (?:and|then|but)\b(?: then| also| that)? |, "
)
_SECOND_THOUGHT = pattern(r"\W*(?:oh\W+)?(?:actually|no|sorry|wait|oops|correction|I meant?)\b")
_UPDATE = pattern(
    r"(?:(?:please|(?:can|could) you) )*(?:update|change|correct) (?P<topic>.+?) to (?P<value>.+)"
)
_IT_IS = pattern(r"^(?:it's|it is|its|that's|I'm|I am|call me) ")
_A_TOPIC = pattern(
    r"\b(?:about|of|regarding) (?!me\b|myself\b|what\b|(?:the |my |your )?(?:facts|things))(.+)"
)
_OWN_THING = pattern(
    r"(?:what(?:'?s| is| was)? )?"
    r"(?:my|our|the(?= (?:\w+ )?(?:door|gate|alarm|lock\w*|safe|wi-?fi)))"
    r" (?P<of>(?:\S+ ){0,3}?)(?P<last>\w+)(?: is| again)?"
)
_TELL_ALL = pattern(r"\b(?:remember\w*|memor\w+|facts?|notes|know|saved|stored|noted|learn\w+)\b")


def read_remember(request: Request) -> Reading | None:
    said = phrases.to_remember(request.text)
    if not said:
        return _read_revision(request)
    fact, probability = said.fact, request.probability("remember")
    if (
        _NOT_A_FACT.match(fact)
        or _A_QUESTION.match(request.text)
        or _continues_into_request(request, fact)
    ):
        return None
    if not fact:
        return _read_remember_that(request, said)
    is_clause = _is_clause(fact) or (said.says_that and bool(_CLAUSE_OR_NOUN.match(fact)))
    is_value = said.instead and len(fact.split()) == 1
    is_plain = said.is_order and (is_clause or is_value or is_only_a_subject(fact))
    # "Note that I'll be abroad" may be meant for a bank.
    may_be_for_another_service = (
        "remember" not in words(request.text) and request.probability("cannot") >= SURE
    )
    may_be_one = is_plain or (said.is_order and bool(_SOMETHING_OWN.match(fact)))
    if probability < LIKELY and (not may_be_one or may_be_for_another_service):
        return None
    if (
        said.points_back
        and request.later
        and {"that", "it", "this"}.isdisjoint(words(request.text))
    ):
        return None  # "just so you know for next time" leads up to the fact
    if said.points_back and not (is_clause or parse(fact).topic):
        return None
    if not said.is_order and _JOINT.search(request.text.partition(fact)[0]):
        return None  # the earlier words are a separate clause, which is read on its own
    is_likely = probability >= SURE and (said.says_that or parse(fact).has_shape)
    is_clear = not (_POINTING.search(fact) or (said.points_back and ". " in fact))
    is_sure = is_clear and (is_plain or (said.is_order and is_likely))
    return Reading([Remember(fact=fact, instead=said.instead)], is_sure)


def answer_remember(asked: Remember, field: str, answer: Request) -> Reading | None:
    """Read the reply to "What should I remember?" or to a question like "What is your name?"."""
    text = phrases.statement(answer.text)
    if answer.text.endswith("?") or is_non_answer(text) or lookup.subject_asked(text):
        return None
    if said := phrases.to_remember(answer.text):
        text = said.fact
    if is_only_a_subject(asked.fact):
        return _read_value(asked.fact, text if said else answer.text)
    is_a_request = answer.probability("cannot") >= SURE and not _is_clause(text)
    is_sure = _is_clause(text) or parse(text).has_shape or is_only_a_subject(text)
    return None if is_a_request else Reading([Remember(fact=text)], is_sure)


def _read_value(subject: str, reply: str) -> Reading:
    """Make a fact of a subject and the reply: "my name" and "It's Sam", or "My name is Sam"."""
    said = parse(reply)
    repeats_subject = said.is_equation and core_terms(subject) - {NAME} >= said.topic
    value = said.value if repeats_subject else _IT_IS.sub("", reply)
    fact = phrases.statement(f"{subject} is {value}")
    value = fact.partition(" is ")[2]
    # A transcript may have no capitals, but if it has any, a name has one: "I'm busy" is no name.
    is_no_name = NAME in terms(subject) and value.islower() and not reply.islower()
    return Reading([Remember(fact=fact)], sure=not (is_no_name or may_be_a_remark(value)))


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
    held = lookup.containing(said.about, state.facts)
    if not held and (exception := phrases.split_exception(said.about)):
        is_meant = is_likely or (said.is_order and (said.says_forget or said.names_memory))
        is_whole = not has_further_command(f", {exception[1]}")
        return Reading([Forget(about=said.about)]) if is_meant and is_whole else None
    if _continues_into_request(request, said.about):
        return None
    is_explicit = said.names_memory or (said.says_forget and _is_clause(said.about))
    if said.is_order and any(lookup.is_topic(fact, said.about) for fact in held):
        # "Delete my dentist appointment" may mean a calendar.
        is_sure = said.says_forget or is_explicit or bool(terms(said.about) & ATTRIBUTES)
    elif is_likely or (said.is_order and (is_explicit or (held and said.says_forget))):
        # "Forget about Friday" may be a figure of speech.
        is_own = is_likely and bool(FIRST_PERSON.search(said.about))
        is_sure = said.is_order and (is_explicit or is_own)
    else:
        return None
    forget = Forget(about=said.about, ids=() if held else _similar_fact_ids(request, said.about))
    return Reading([forget], is_sure)


def read_recall(request: Request) -> Reading | None:
    text, facts = trim(request.text), request.state.facts
    if (question := lookup.subject_asked(text)) and lookup.answering(question, facts):
        return Reading([Recall(question=question)])
    if _TELL_ALL.search(text) and (topic := _A_TOPIC.search(text)):
        is_own = question and FIRST_PERSON.search(topic[1]) and lookup.containing(topic[1], facts)
        return Reading([Recall(about=topic[1])]) if is_own else None
    if _TELL_ALL.search(text) and request.probability("recall") >= LIKELY:
        return None if asks_for_more(request, "recall") else Reading([Recall()])
    return _read_code_asked(request, question) if question and not text.startswith("I ") else None


def in_focus(state: State) -> Fact | None:
    match state.focus:
        case [Fact() as fact]:
            return fact
    return None


def _read_remember_that(request: Request, said: phrases.ToRemember) -> Reading | None:
    """Read a request that holds no fact, such as "remember that" or "remember something"."""
    state, points = request.state, not {"that", "it", "this"}.isdisjoint(words(request.text))
    if points and not COURTESY_WORDS.issuperset(words(request.earlier)):
        return None  # it is read together with the clause that it points to
    if points and said.is_order and state.recent and not state.last_results:
        turn = state.recent[0][0]
        fact = phrases.statement(turn.text)
        is_question = turn.text.endswith("?") or lookup.subject_asked(fact)
        is_one_fact = _is_clause(fact) and not (is_question or parse(fact).is_compound)
        if turn.role == "user" and is_one_fact:
            return Reading([Remember(fact=fact, instead=said.instead)])
    return Reading([Remember()]) if request.probability("remember") >= LIKELY else None


def _read_revision(request: Request) -> Reading | None:
    """Read a new value for a stored fact, when the user does not say "remember"."""
    text, state = phrases.statement(request.text), request.state
    if request.text.endswith("?") or not state.facts or _JOINT.search(text.replace(", not ", " ")):
        return None
    if value := new_value(text):
        fact = _just_mentioned(state)
        # Unless the value is a number, a day or the like, it may be a remark: "no, it's fine".
        if not fact or not fits(fact.text, value) or parse(fact.text).kinds & {"word", "thing"}:
            return None
        is_sure = bool(_SECOND_THOUGHT.match(request.verbatim))
        return Reading([Remember(fact=text, instead=True)], is_sure)
    if update := _UPDATE.fullmatch(text):
        text = f"{update['topic']} is {update['value']}"
    if lookup.subject_asked(text):
        return None
    is_news = any(relation(text, fact.text) is Relation.CONTRADICTS for fact in state.facts)
    return Reading([Remember(fact=text)], sure=False) if is_news else None


def _read_forget_that(said: phrases.ToForget, state: State) -> Reading | None:
    """Read "forget that" about the fact just mentioned. Straight after a change it means undo."""
    if not (said.is_order and (fact := _just_mentioned(state))):
        return None
    if not any(result.changed for result in state.last_results):
        return Reading([Forget(ids=(fact.id,))])
    return Reading([Forget(about=fact.text)]) if said.names_memory else None


def _just_mentioned(state: State) -> Fact | None:
    fact = in_focus(state)
    return fact if fact and any(fact.id in result.ids for result in state.last_results) else None


def _continues_into_request(request: Request, text: str) -> bool:
    """Whether the text that was taken for a fact continues into another request."""
    _, *later = _JOINT.split(text)
    others = [part for part in later if not (_CLAUSE_OR_NOUN.match(part) or _is_clause(part))]
    questions = (part for part in later if lookup.subject_asked(part))
    rest = ", ".join(["", *others])
    return any(questions) or has_further_command(text) or asks_for_more(request, text=rest or ".")


def _is_clause(text: str) -> bool:
    return bool(_SUBJECT_AND_VERB.match(text) or new_value(text)) or parse(text).is_equation


def _similar_fact_ids(request: Request, about: str) -> tuple[str, ...]:
    """Return the ids of facts with a similar meaning. They are only offered, never deleted
    outright.
    """
    facts = request.state.facts
    scores = request.similar(about, [fact.text for fact in facts])
    least = max(lookup.NEAR, max(scores, default=0) - lookup.MARGIN)
    ranked = sorted(zip(scores, (fact.id for fact in facts), strict=True), reverse=True)
    return tuple(fact_id for score, fact_id in ranked[:MAX_FACTS_OFFERED] if score >= least)


def _read_code_asked(request: Request, question: str) -> Reading | None:
    """Read a question about a code or password, because the model would invent an unknown one."""
    asked, state = _OWN_THING.fullmatch(question), request.state
    if not (asked and terms(asked["last"]) & SECRETS):
        return None
    own = [fact for fact in state.facts if lookup.has_same_owner(fact, question)]
    if lookup.containing(asked["of"], own):
        return Reading([Recall(about=asked["of"].strip())])
    topic = terms(asked["of"] or asked["last"])
    said = (turn.text for turn in state.turns if turn.role == "user")
    was_told = any(
        topic <= terms(text) and parse(text).is_equation and not lookup.subject_asked(text)
        for text in said
    )
    return None if was_told else Reading([Recall(question=question)])
