"""Extracts the fact, or the user's words for it, from a request to remember or forget."""

from dataclasses import dataclass

from services.text.patterns import pattern, trim
from services.text.sentences import split_sentences
from services.text.words import COURTESY_WORDS, vocabulary, words

_MEMORY = r"(?:your )?(?:memory|memories|notes|mind|records)"
_THING = r"(?:this|that|it|something|one thing|(?:this|the|a) (?:fact|detail|following))"
_TO_REMEMBER = pattern(
    r"(?<!\bI )(?<!n't )(?<!not )(?<!never )\b"
    r"(?:(?:remember|memori[sz]e|(?:don'?t|do not|never) (?:ever )?forget|"
    rf"(?:keep|bear) (?:{_THING} )?in mind|(?:make|take|keep|add) (?:a )?(?:mental )?note(?: of)?|"
    rf"(?:note|jot|write|put) (?:{_THING} )?down|(?<!my )(?<!the )note|"
    rf"(?:commit|save|add|store|put|keep) (?:{_THING} )?(?:to|in|into) {_MEMORY}|"
    rf"(?:save|store|file away)(?= {_THING})|for (?:future reference|the record|next time))\b"
    r"(?:[ ,]+(?:for (?:me|later|next time|the future|future reference)|please|from now on|"
    r"(?:this|the following)(?: fact| detail| about me)?(?=[:,.]| that| I\b| my\b)|about me|"
    r"(?:the |this |a )?(?:fact|detail)(?= that|:))\b)*[ ,:.-]*)+(?:that(?:[ ,:]+|(?=\W*$)))?"
)
_TO_FORGET = pattern(
    r"(?<!n't )(?<!dont )(?<!not )(?<!ever )"
    r"\b(?:(?P<forget>forget|unlearn|(?:stop|quit) remembering|"
    r"(?:(?:do )?not|don'?t|(?:don'?t|no|no longer) (?:need|have) to|no longer) remember)|"
    r"delete|erase|remove|wipe|clear|drop|scrap|discard|get rid of|take|strike)\b"
)
_SAID = r"(?:I(?:'ve| have| ever| just)* (?:told you|said|mentioned|asked you to remember))"
_KNOWN = r"(?:you(?:'ve| have)? (?:know|remember|saved|stored|noted|learned|learnt))"
_FRAME = pattern(
    rf"^(?:\W*\b(?:please|(?:what(?:ever)?|that) (?:{_SAID}|{_KNOWN})|{_SAID}|{_KNOWN}|"
    r"(?:the|that|my|your|any) (?:saved )?(?:fact|note|memory|thing|one|bit|part|detail|"
    r"info\w*|stuff)s?|(?:everything|anything|all)(?= about| I| you| that)|about|regarding|"
    r"that|saying)\b)*"
)
_OF_MEMORY = pattern(
    rf"\b(?:facts?|memory|memories|your notes|note about|{_KNOWN}|{_SAID}|remember\w*)\b"
)
_OUT_OF_MEMORY = pattern(rf"\b(?:from|out of|off|in) {_MEMORY}\b|\b(?:any ?more|any longer|now$)")
_EVERYTHING = pattern(
    r"(?:\W*\b(?:everything|all|every|of|it|them|the|my|your|whole|entire|saved|stored|facts?|"
    rf"memory|memories|notes|what|that|about|me|{_SAID}|{_KNOWN}|so far|completely|clean)\b)+\W*"
)
_NAMES_EVERYTHING = pattern(r"\b(?:everything|all|every|facts|memory|memories|notes|about me)\b")
_EXCEPT = pattern(
    r"[,.]? (?:except(?: for)?|but(?: not| keep)?|apart from|aside from|other than|besides|"
    r"save for|excluding) "
)
# An exclamation mark may be part of a password, so it is kept after one.
_ENDS_IN_A_PASSWORD = pattern(r"\bpass(?:word|phrase)\b.* (?:is|to)(?: now)? \S+$|[a-z]\d+$")
_COURTESY = pattern(
    r"(?: please|[,.?!] (?:please|thanks(?: a lot)?|thank you|ok|okay|alright|yeah|cheers|got it|"
    r"for me|deskmate|(?:will|would|can|could) you|if you (?:can|would|don't mind)))[.?!]*$"
)
_ASKING = pattern(
    r"(?:[ ,;-]*\b(?:(?:can|could|would|will) you|I(?:'d like| want| need) you to|please|just|so|"
    r"you (?:can|should|must)|and|ok|okay|oh|hey|now|also|deskmate|by the way|make sure (?:to|you)|"
    r"try to|always|actually|well|yes|no|thanks|right|alright))*[ ,;-]*$"
)
_INSTEAD = pattern(r"^instead\b[ ,]*(?:that )?|[ ,]*\binstead\W*$")
_NOTHING = pattern(r"(?:\W*\b(?:that|this|it|one|something|too|please|now|for|me|later)\b)*\W*")
_AN_OPENING = pattern(r"^(?:My|The|Our|We|You|Your|A|An|It|There|This|He|She|They)\b(?=[ '])")
_LEAD_WORDS = COURTESY_WORDS | vocabulary(
    "always try make here's something thing one more instead completely"
)
# "I must remember" and "do you remember" are not orders, though they use only courtesy words.
_NO_ORDER = pattern(r"\b(?:I|we)\b(?!.*\byou\b)|\b(?:do|have) you\b")


@dataclass(frozen=True)
class ToRemember:
    fact: str
    instead: bool
    is_order: bool  # nothing but courtesies comes before the request
    says_that: bool  # as in "remember that it's 7731"
    points_back: bool = False  # as in "it's 7731, remember that"


@dataclass(frozen=True)
class ToForget:
    about: str
    everything: bool
    is_order: bool
    says_forget: bool  # rather than "delete", or the like
    names_memory: bool  # as in "the fact about", or "from your memory"
    rest: str  # what follows the request's own clause


def to_remember(text: str) -> ToRemember | None:
    if not (request := _TO_REMEMBER.search(text)):
        return None
    lead, (rest, insteads) = text[: request.start()], _INSTEAD.subn("", text[request.end() :])
    if (after := statement(rest)) or _is_order(lead):
        instead = bool(insteads) or "instead" in words(lead)
        return ToRemember(after, instead, _is_order(lead), "that" in words(request[0]))
    before, more = _INSTEAD.subn("", _ASKING.sub("", lead))
    fact = statement(before)
    stands_apart = not _NO_ORDER.search(pattern(r"[,.;] ").split(lead)[-1])
    return ToRemember(fact, bool(insteads or more), stands_apart, True, points_back=True)


def to_forget(text: str) -> ToForget | None:
    if not (request := _TO_FORGET.search(text)):
        return None
    lead, after = text[: request.start()], text[request.end() :]
    sentence = split_sentences(after)[0]
    if _EXCEPT.match(after, len(sentence)):  # "Forget everything. Except the door code."
        sentence = after
    exception = split_exception(sentence)
    clause = sentence if exception else sentence.partition(", ")[0]
    everything = _means_everything(clause)
    about = "" if everything else trim(_OUT_OF_MEMORY.sub("", trim(_FRAME.sub("", clause))))
    if exception and not exception[0]:
        about = f"everything except {exception[1]}"
    is_order = _is_order(lead)
    if not everything and _NOTHING.fullmatch(about):  # "I've sold the car, so forget that"
        about = "" if is_order else statement(split_sentences(_ASKING.sub("", lead))[-1])
    names_memory = bool(_OF_MEMORY.search(request[0] + clause))
    rest = after[len(clause) :]
    return ToForget(about, everything, is_order, bool(request["forget"]), names_memory, rest)


def split_exception(text: str) -> tuple[str, str] | None:
    """Split "X except Y" into what to forget and what to keep. Everything is an empty string."""
    about, *spared = _EXCEPT.split(text, maxsplit=1)
    if not spared:
        return None
    return "" if _means_everything(about) else trim(about), trim(_FRAME.sub("", spared[0]))


def _means_everything(text: str) -> bool:
    return bool(_EVERYTHING.fullmatch(trim(text)) and _NAMES_EVERYTHING.search(text))


def statement(text: str) -> str:
    """Strip closing courtesies and punctuation from a fact.

    This removes less than `trim`, because a fact such as "Ana works for me" needs all its words.
    """
    whole = text
    while courtesy := _COURTESY.search(text):
        text = text[: courtesy.start()]
    text = text.strip(" ,.;:!?")
    if _ENDS_IN_A_PASSWORD.search(text):
        after = whole.partition(text)[2]
        text += after.removesuffix(after.lstrip("!"))
    return "" if _NOTHING.fullmatch(text) else _AN_OPENING.sub(lambda word: word[0].lower(), text)


def _is_order(lead: str) -> bool:
    return _LEAD_WORDS.issuperset(words(lead)) and not _NO_ORDER.search(lead)
