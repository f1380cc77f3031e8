"""The slots of remembering and forgetting: the fact's own words, and which fact is meant."""

from schemas.actions import Forget, Recall, Remember
from schemas.facts import LONGEST_FACT
from services.foreground.commands.wording import SENTENCE_END, Clarification, pattern, trim
from services.runtime.person import to_user

TOO_LONG = Clarification("That's too long for one fact. Tell me it in a short sentence.")

_MEMORY = r"(?:your )?(?:memory|memories|notes|mind|records)"
_THING = r"(?:this|that|it|something|one thing|(?:this|the|a) (?:fact|detail|following))"
_TO_REMEMBER = pattern(
    r"(?<!\bI )(?<!can't )(?<!never )\b"
    r"(?:(?:remember|memori[sz]e|(?:don'?t|do not|never) (?:ever )?forget|"
    rf"(?:keep|bear) (?:{_THING} )?in mind|(?:make|take|keep|add) (?:a )?(?:mental )?note(?: of)?|"
    rf"(?:note|jot|write|put) (?:{_THING} )?down|(?<!my )(?<!the )note|"
    rf"(?:commit|save|add|store|put|keep) (?:{_THING} )?(?:to|in|into) {_MEMORY}|"
    rf"(?:save|store|file away)(?= {_THING})|for (?:future reference|the record|next time))\b"
    r"(?:[ ,]+(?:for (?:me|later|next time|the future|future reference)|please|from now on|"
    rf"(?:this|the following)(?: fact| detail| about me)?(?=[:,.]| that| I\b| my\b)|about me|"
    r"(?:the |this |a )?(?:fact|detail)(?= that|:))\b)*[ ,:.-]*)+(?:that(?:[ ,:]+|(?=\W*$)))?"
)
_TO_FORGET = pattern(
    r"(?<!\bI )\b(?:forget|unlearn|(?:stop|quit) remembering|(?:not|need to|longer) remember|"
    r"don'?t remember|delete|erase|remove|wipe|clear|drop|scrap|discard|get rid of|take|strike)\b"
)
_SAID = r"(?:I(?:'ve| have| ever| just)* (?:told you|said|mentioned|asked you to remember))"
_KNOWN = r"(?:you(?:'ve| have)? (?:know|remember|saved|stored|noted|learned|learnt))"
_FRAME = pattern(
    rf"^(?:\W*\b(?:please|(?:what(?:ever)?|that) (?:{_SAID}|{_KNOWN})|{_SAID}|{_KNOWN}|"
    r"(?:the|that|my|your|any) (?:saved )?(?:fact|note|memory|thing|one|bit|part|detail|"
    r"info\w*|stuff)s?|(?:everything|anything|all)(?= about| I| you| that)|about|regarding|"
    r"that|saying)\b)*"
)
_OUT_OF_MEMORY = pattern(rf"\b(?:from|out of|off|in) {_MEMORY}\b|\b(?:any ?more|any longer)\b")
_EVERYTHING = pattern(
    r"(?:\W*\b(?:everything|all|every|of|it|them|the|my|your|whole|entire|saved|stored|facts?|"
    rf"memory|memories|notes|what|that|about|me|{_SAID}|{_KNOWN}|so far|completely|clean)\b)+\W*"
)
_NAMES_THE_LOT = pattern(r"\b(?:everything|all|every|facts|memory|memories|notes|about me)\b")
_ABOUT_A_TOPIC = pattern(r"\b(?:about|of|regarding) (?!me\b|myself\b|(?:the |my |your )?\w*facts)")
_COURTESY = pattern(
    r"(?: please|[,.?!] (?:please|thanks(?: a lot)?|thank you|ok|okay|alright|yeah|cheers|got it|"
    r"for me|deskmate|(?:will|would|can|could) you|if you (?:can|would|don't mind)))[.?!]*$"
)
_TAKING_BACK = pattern(
    r"\W*(?:(?:actually|oh|no|wait|sorry|please|ok|okay)\W+)*(?:never ?mind(?: that)?|undo|"
    r"(?:forget|forget about|scratch|undo|cancel|delete|don'?t remember) (?:that|it))"
    r"(?:\W+(?:please|again|then))?\W*$"
)
_ASKING = pattern(
    r"(?:[ ,;-]*\b(?:(?:can|could|would|will) you|I(?:'d like| want| need) you to|please|just|so|"
    r"you (?:can|should|must)|and|ok|okay|oh|hey|now|also|deskmate|by the way|make sure (?:to|you)|"
    r"try to|always|actually|well|yes|no|thanks|right|alright))*[ ,;-]*$"
)
_NOTHING = pattern(r"(?:\W*\b(?:that|this|it|one|something|too|please|now|for|me|later)\b)*\W*")
_AN_OPENING = pattern(r"^(?:My|The|Our|We|You|Your|A|An|It|There|This|He|She|They)\b(?=[ '])")
_BEGINNING = (
    r"\W*(?:(?:please|hey|ok|okay|oh|um|uh|so|and|also|deskmate|(?:can|could|will) you)\W+)*"
)
_KEEP = r"(?:remember|(?:keep|bear) in mind|(?:make a )?note|(?:jot|write) down|don'?t forget)"
_CLAUSE = r"(?:(?:I|my|our|we|the)\b|(?-i:[A-Z][a-z]))(?! asked| said)\S* \S+"
_PLAINLY = {
    "remember": pattern(
        rf"{_BEGINNING}{_KEEP}(?: that|(?= I\b)) {_CLAUSE}|" rf".+[.,] {_BEGINNING}{_KEEP} that\W*$"
    ),
    "forget": pattern(
        rf"{_BEGINNING}(?:(?:forget|don'?t remember) that {_CLAUSE}|"
        r"(?:forget|delete|erase|remove) the (?:fact|note|memory) (?:about|that) )"
    ),
}
_ONLY_A_SUBJECT = pattern(r"(?:my|our) (?:\w+'s )?\w+")
_IT_IS = pattern(r"^(?:it's|I'm|.*\bis) ")
_REMINISCING = pattern(r"^(?!.*\b(?:(?:can|could|would|will) you|please|ok|okay|alright)\b).*\?$")


def plainly_asked(text: str) -> str | None:
    """A fact can be about anything, and its topic can drown out even the plainest request."""
    return next((label for label, form in _PLAINLY.items() if form.match(text)), None)


def fill_remember(text: str, answer: str = "") -> Remember | Clarification | None:
    """The fact follows the request or, as in "it's 7731, remember that", comes just before it."""
    request = _TO_REMEMBER.search(text)
    if not request or _REMINISCING.match(text):
        return None
    after, before = _statement(text[request.end() :]), _last_sentence(text[: request.start()])
    if after.lower().startswith("to "):  # "remember to…" is something to do, and no fact
        return None
    fact, answer = after or (before if " " in before else ""), "" if "?" in answer else answer
    if _ONLY_A_SUBJECT.fullmatch(fact):  # "remember my name"
        if not (value := _statement(_IT_IS.sub("", answer))):
            return Clarification(f"What is {to_user(fact)}?")
        fact = f"{fact} is {value}"
    elif not (fact := fact or _statement(answer)):
        return Clarification("What should I remember?")
    return TOO_LONG if len(fact) > LONGEST_FACT else Remember(fact=fact)


def fill_forget(text: str) -> Forget | None:
    """Only what the user called it. Which fact that is takes knowing them all."""
    request = _TO_FORGET.search(text)
    if not request:
        return None
    rest = SENTENCE_END.split(text[request.end() :])[0].partition(", ")[0]
    if _EVERYTHING.fullmatch(trim(rest)) and _NAMES_THE_LOT.search(rest):
        return Forget()
    about = trim(_OUT_OF_MEMORY.sub("", _FRAME.sub("", rest)))
    if _NOTHING.fullmatch(about):
        about = trim(_last_sentence(text[: request.start()]))
    return Forget(about=about) if about else None


def fill_recall(text: str) -> Recall | None:
    """A question about one thing is the model's, which is given the facts that bear on it."""
    return None if _ABOUT_A_TOPIC.search(text) else Recall()


def takes_back(text: str) -> bool:
    return bool(_TAKING_BACK.match(text))


def _last_sentence(text: str) -> str:
    return _statement(SENTENCE_END.split(_ASKING.sub("", text))[-1])


def _statement(text: str) -> str:
    """Gentler than `trim`, as "Ana works for me" needs all its words."""
    while courtesy := _COURTESY.search(text):
        text = text[: courtesy.start()]
    text = text.strip(" ,.;:!?")
    return "" if _NOTHING.fullmatch(text) else _AN_OPENING.sub(lambda word: word[0].lower(), text)
