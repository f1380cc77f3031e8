"""The handlers that remember, forget and recall the user's facts."""

from collections.abc import Sequence

from schemas.facts import MAX_FACT_LENGTH, MAX_FACTS, Fact, FactsForgotten
from schemas.tool_calls import Option, Question
from services.text.patterns import pattern, tidy
from services.text.phrasing import listed, sentence
from services.text.pronouns import said_back, to_user
from services.tools.facts import lookup, phrases, reader
from services.tools.facts.arguments import (
    Forget,
    Forgotten,
    Recall,
    Recalled,
    Remember,
    Remembered,
)
from services.tools.facts.revision import Relation, fits, new_value, relation, with_new_value
from services.tools.facts.statement import is_only_a_subject, parse
from services.tools.limits import MAX_READ_OUT
from services.tools.registry import to_call
from services.tools.state import State
from services.tools.tool import Ask, Outcome, Refused, Tool

MAX_FACTS_NAMED = 2  # when more are forgotten, the confirmation only counts them


def remember(asked: Remember, state: State) -> Outcome[Remembered]:
    text, corrects = _complete_fact(asked, state)
    if len(text) > MAX_FACT_LENGTH:
        raise Refused("That's too long for one fact. Tell me it in a short sentence.")
    related: dict[Relation, list[Fact]] = {it: [] for it in Relation}
    for old in state.facts:
        found = relation(text, old.text)
        is_corrected = old == corrects and found is not Relation.SAME
        related[Relation.CONTRADICTS if is_corrected else found].append(old)
    replaced, maybe_outdated = related[Relation.CONTRADICTS], related[Relation.MAY_CONTRADICT]
    gone = [*related[Relation.SAME], *replaced]
    if not gone and len(state.facts) >= MAX_FACTS:
        raise Refused(f"I can't keep more than {MAX_FACTS} facts. Have me forget one first.")
    if asked.instead and not gone and (meant := reader.in_focus(state)):
        maybe_outdated = [meant]
    # It takes over the old id, so that forgetting it erases its earlier values too.
    fact = Fact(id=gone[0].id if gone else state.new_id, at=state.now, text=text)
    doing = f"remember {said_back(text)}"
    if replaced:
        doing += f", {_instead_of(text, replaced)}"
    said, offer = sentence(f"Okay, I'll {doing}"), None
    if len(maybe_outdated) == 1:  # several similar facts show that the user wants to keep them all
        said += f" Should I forget {_spoken_list(maybe_outdated)}?"
        call = to_call(Forget(ids=(maybe_outdated[0].id,)), "confirmed")
        offer = Question(options=(Option(words="", calls=(call,)),))
    return Outcome(
        said,
        Remembered(fact=text, replaced=tuple(old.text for old in replaced)),
        doing=doing,
        save=[fact],
        delete=gone[1:],
        inverse=[FactsForgotten(facts=(fact,), everywhere=False)],
        offer=offer,
    )


def forget(asked: Forget, state: State) -> Outcome[Forgotten]:
    gone = _facts_to_forget(asked, state)
    named = _spoken_list(gone) if len(gone) <= MAX_FACTS_NAMED else f"all {len(gone)} of them"
    return Outcome(
        sentence(f"Okay, I've forgotten {named}"),
        Forgotten(count=len(gone)),
        doing=f"forget {named if len(gone) <= MAX_FACTS_NAMED else f'{len(gone)} facts'}",
        delete=gone,
        events=[FactsForgotten(facts=tuple(gone))],
    )


def recall(asked: Recall, state: State) -> Outcome[Recalled]:
    facts = list(state.facts)
    answers = lookup.answering(asked.question, facts)
    topic = asked.about or asked.question
    if asked.question:
        facts = [fact for fact in facts if lookup.has_same_owner(fact, asked.question)]
    if topic and not (facts := answers or lookup.containing(topic, facts)):
        raise Refused("I don't have that among the things that you've asked me to remember.")
    read_out = facts[-MAX_READ_OUT:]
    if not facts:
        said = "You haven't asked me to remember anything."
    elif len(answers) == 1:
        said = sentence(_spoken_list(read_out).removeprefix("that "))
    else:
        said = sentence(f"I remember {_spoken_list(read_out)}")
    if len(read_out) < len(facts):
        said += f" The page lists all {len(facts)}."
    return Outcome(said, Recalled(facts=tuple(fact.text for fact in read_out)), about=read_out)


def _complete_fact(asked: Remember, state: State) -> tuple[str, Fact | None]:
    """Return the complete fact to store, and the stored fact that it corrects, if any."""
    text, old = tidy(asked.fact), reader.in_focus(state)
    if not text:
        raise Ask("What should I remember?", field="fact")
    if is_only_a_subject(text):
        if known := lookup.answering(text, state.facts):
            raise Refused(sentence(f"I already remember {_spoken_list(known)}"))
        raise Ask(f"What is {to_user(text)}?", field="fact")
    value = new_value(text) or (text if asked.instead and len(text.split()) == 1 else None)
    if value is None:
        new = parse(text)
        is_alike = old and new.has_shape and new.topic and new.topic == parse(old.text).topic
        return text, old if asked.instead and is_alike else None
    if not (old and (whole := with_new_value(old.text, value))):
        raise Ask("What should I remember? Tell me the whole fact.", field="fact")
    if not (state.confirmed or fits(old.text, value)):
        question = f"Should I remember {said_back(whole)}, {_instead_of(whole, [old])}?"
        raise Ask(question, options=[("", asked)])
    return whole, old


def _facts_to_forget(asked: Forget, state: State) -> list[Fact]:
    """Return the facts to delete. Unless the words name exactly one, the user is asked first."""
    if asked.everything and not asked.about and (count := len(state.facts)):
        lot = {1: "the one fact", 2: "both facts"}.get(count, f"all {count} facts")
        all_of_them = Forget(ids=tuple(fact.id for fact in state.facts))
        raise Ask(f"Should I really forget {lot} that I remember?", options=[("", all_of_them)])
    picked = [fact for fact in state.facts if fact.id in asked.ids]
    if picked and state.confirmed and not asked.about:
        return picked
    held = lookup.containing(asked.about, state.facts)
    if not held and (exception := phrases.split_exception(asked.about)):
        raise _ask_to_forget_all_but(*exception, state)
    named = [fact for fact in held if lookup.is_named(fact, asked.about)]
    whole = [fact for fact in named if relation(asked.about, fact.text) is Relation.SAME]
    if len(whole) == 1 or len(named) == len(held) == 1:
        return whole or named
    if not (offered := held or picked):
        raise Refused("I have no fact like that, so there's nothing to forget.")
    if len(offered) > reader.MAX_FACTS_OFFERED:
        raise Refused(f"I remember {len(offered)} things like that. Be more specific.")
    raise Ask(
        f"Should I forget {', or '.join(said_back(fact.text) for fact in offered)}?",
        options=[(fact.text, Forget(ids=(fact.id,))) for fact in offered],
    )


def _ask_to_forget_all_but(about: str, spared: str, state: State) -> Ask | Refused:
    """An empty `about` means every fact. Each exception must name a fact, or nothing is offered."""
    matches = [
        lookup.containing(part, state.facts) for part in pattern(r",? and |, ").split(spared)
    ]
    if not all(matches):
        return Refused("I'm not sure what you want me to keep, so I've forgotten nothing.")
    kept = [fact for fact in state.facts if any(fact in found for found in matches)]
    candidates = lookup.containing(about, state.facts) if about else state.facts
    if not (gone := [fact for fact in candidates if fact not in kept]):
        return Refused("That leaves nothing to forget.")
    named = _spoken_list(gone) if len(gone) <= MAX_FACTS_NAMED else f"{len(gone)} facts"
    return Ask(
        f"I'll still remember {_spoken_list(kept)}. Should I forget {named}?",
        options=[("", Forget(ids=tuple(fact.id for fact in gone)))],
    )


def _instead_of(text: str, replaced: Sequence[Fact]) -> str:
    new, old = parse(text), parse(replaced[0].text)
    is_same_start = text.removesuffix(new.value) == old.text.removesuffix(old.value)
    is_same_sort = new.is_equation and old.is_equation and new.is_negative == old.is_negative
    if len(replaced) == 1 and old.has_shape and (is_same_start or is_same_sort):
        return f"instead of {to_user(old.value)}"
    return f"instead of the fact {_spoken_list(replaced)}"


def _spoken_list(facts: Sequence[Fact]) -> str:
    return listed([said_back(fact.text) for fact in facts])


TOOLS = [
    Tool(
        name="remember",
        arguments=Remember,
        result=Remembered,
        effect="changes",
        examples=("Remember that my sister is Ana.", "My locker is 12, remember that."),
        # A correction needs no word for remembering.
        cue=pattern(
            r"\b(?:remember|memor\w+|forget|mind|notes?|down|save|store|file|reference|record|"
            r"next time|is|are|it'?s?|that|I|we|my|our|update|change|correct)\b"
        ),
        read=reader.read_remember,
        run=remember,
        answer=reader.answer_remember,
        ability="remember facts",
    ),
    Tool(
        name="forget",
        arguments=Forget,
        result=Forgotten,
        effect="deletes",
        examples=("Forget the door code.", "Forget that I like jazz."),
        cue=pattern(
            r"\b(?:forget|unlearn|remember\w*|delete|erase|remove|wipe|clear|drop|scrap|discard|"
            r"get rid|memory|notes)\b"
        ),
        read=reader.read_forget,
        run=forget,
    ),
    Tool(
        name="recall",
        arguments=Recall,
        result=Recalled,
        effect="reads",
        examples=("What do you remember?", "What do you know about me?"),
        cue=pattern(r"\b(?:wh\w+|how|my|our|me|I|is|are|does|remember\w*|memor\w+|facts?|notes)\b"),
        read=reader.read_recall,
        run=recall,
    ),
]
