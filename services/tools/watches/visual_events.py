"""Checks that the words describe something that the camera can notice.

The classifier goes by a sentence's shape, so it takes a cat coming in for a visitor. Its choice
counts only if the words name the right subject, the right action and a place in view.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

from schemas.triggers import Condition
from services.text.patterns import pattern
from services.text.quotes import CONDITION
from services.text.sentences import NOT_AFTER_A_TITLE, split_sentences
from services.text.words import COURTESY_WORDS, FUNCTION_WORDS, vocabulary, words
from services.tools.watches.conditions import WORDINGS, any_of

_PERSON = any_of(
    r"(?:some|any|every|no) ?(?:one|body)|who(?:ever)?|s?he|they|him|them|us|we|company|people|"
    r"folks|child(?:ren)?|\w*m[ae]n|lady|ladies|wife|boss|family|staff|police|(?:mrs?|ms|dr)|"
    r"(?:person|human|face|guy|girl|boy|kid|toddler|teen(?:ager)?|adult|stranger|intruder|burglar|"
    r"visitor|guest|caller|customer|client|patient|student|pupil|teacher|tutor|professor|doctor|"
    r"nurse|\w*friend|buddy|pal|\w*mate|roomie|partner|spouse|husband|hubby|fianc\w+|\w*mother|"
    r"\w*father|m[ou]m(?:my)?|dad(?:dy)?|\w*parent|(?:step|grand)?son|\w*daughter|\w*brother|"
    r"\w*sister|sibling|grand\w+|gran(?:ny)?|nan(?:a|ny)?|aunt(?:ie)?|uncle|cousin|niece|nephew|"
    r"in-law|colleague|co-?worker|manager|supervisor|assistant|secretary|intern|employee|"
    r"candidate|neighbou?r|landlord|landlady|tenant|cleaner|plumber|electrician|courier|driver|"
    r"\w*sitter|coach|trainer|other|intrusion|arrival)s?"
)
_THE_ROOM = any_of(
    r"(?:watch|guard|monitor|mind|eye on|eyes on) (?:the|my) (?:door(?:way)?|entrance|room|office|"
    r"back|six)|to myself|alone|just me|only one|(?:room|office)(?:'s| is) empty|coast is clear"
)


class Fit(IntEnum):
    NO = 0
    PERHAPS = 1
    SURELY = 2


@dataclass(frozen=True)
class VisualEvent:
    doing: re.Pattern[str]
    opposite: re.Pattern[str]  # these describe it only if negated: "when I'm not upright"
    of_others: bool = False  # it is other people that are watched, not the user


VISUAL_EVENTS: dict[Condition, VisualEvent] = {
    "slouch": VisualEvent(
        any_of(
            r"(?:slouch|slump|hunch|postur|droop|stoop|sag|slid|curl|cran|collaps|lean|sink)\w*|"
            r"upright|straight\w*|sit(?:ting|s)? (?:up|prop|corr|bad|poor|right|tall|wrong|well|"
            r"like|crook)\w*|how I(?:'m)? sit\w*|shoulders|spine|neck|(?:my|banana) back|"
            r"my (?:head|chin)|ben[dt]\w* (?:over|forward)|fold\w*|shrimp|prawn"
        ),
        any_of(
            r"(?:sit\w* |my \w+(?: is|'s) )?(?:up|upright|straight\w*|tall|proper\w*|correct\w*|"
            r"right|well|nicely|good|better)(?: straight| posture)?|posture improves"
        ),
    ),
    "hand_raised": VisualEvent(
        pattern(
            r"\b(?:rais|lift)\w* (?:\w+ ){0,2}(?:hand|arm|palm|finger)s?\b|\bwav(?:e|es|ing)\b|"
            r"\b(?:hand|arm|palm|finger)s?(?:'s)?[ -](?:\w+ ){0,2}(?:up|rais\w+|ris\w+|lifted|air|"
            r"above|over my head|high)\b|\b(?:put|hold|stick|throw)\w* up (?:\w+ ){1,2}(?:hand|arm)"
        ),
        any_of(r"down|lower\w*"),
    ),
    "repetition": VisualEvent(
        any_of(
            r"reps?|repetitions?|squa[td]\w*|lunges?|\w+[ -]?ups|knee bends?|exercis\w+|"
            r"work(?:ing)? ?out|my sets?|burpees?|crunches|curls|jacks|down and up|"
            r"gym|leg day"
        ),
        any_of(r"rest\w*"),
    ),
    "person_leaves": VisualEvent(
        any_of(
            r"leav(?:es?|ing)|left|exit\w*|depart\w*|go|goes|going|gone|disappear\w*|vanish\w*|"
            r"out|outta|off|away|empty|alone|to myself|just me|only one|clear|no longer|fewer"
        ),
        any_of(r"t?here|around|about|see\w*|in (?:the |this )?\w+|behind|with me|present|visible"),
        of_others=True,
    ),
    "person_enters": VisualEvent(
        any_of(
            r"(?:enter|arriv|appear|approach|join|sneak|creep|greet|welcom|announc|return)\w*|"
            r"com(?:es?|ing)|came|in|into|inside|through|up|by|back|home|here|there|around|behind|"
            r"past|near|see|spot|notice|detect|new|another|second|else|other|shoulder|camera|door"
            r"(?:way)?|entrance|room|office|six|visitors?|company|(?:watch|look|out|peeled) for"
        ),
        any_of(r"alone|only|just me|my own|myself"),
        of_others=True,
    ),
}

# Where the camera can see: to arrive at or to leave anywhere else is out of its sight.
_HERE = COURTESY_WORDS | vocabulary(
    """room office study studio cabin shop class classroom door doorway entrance here there view
    sight frame shot picture camera webcam screen desk me us myself behind back home house from
    through into and or again say tell yeah"""
)
_PLACE = pattern(
    r"\b(?:at|to|from|in|into|on|out of|leaves?|left|enters?|exits?|joins?) "
    r"(?:(?:the|my|our|this|that|your|his|her|their|an?) )?(?:(?:front|back|living|home) )?"
    r"(?=(?P<place>[\w']+))|\b(?P<online>o(?:n|ff)line)\b"
)
_CONDITION_CLAUSE = pattern(
    rf"\b{CONDITION}(?: that)? (?!you (?:can|could|would|don't|said)\b)"
    rf"(?P<clause>[^,.?!|][^,?!|]*?)(?=$|[,.?!|]{NOT_AFTER_A_TITLE}|"
    r" (?:then|so|just(?! me)|please|tell|let me|say|shout|give|"
    r"warn|alert|notify|remind|ask|greet|yell|holler|ping|nudge|beep|buzz|nag|speak up|call|gimme|"
    r"announce|you (?!see|notice|spot|catch)\w+|I want|I'd|(?:can|could) you|"
    r"and (?:tell|let|say))\b)"
)
_NEGATED = pattern(
    r"n't\b|\b(?:not|never|no ?(?:one|body|longer)|stop\w*|quit\w*|dont|doesnt|isnt)\b"
)
_NOT_THE_USER = pattern(r"\b(?:who|that)(?: is ?n[o']t|'s not) (?:me|mine)\b")
# These words narrow a condition in a way that the camera cannot detect.
_NARROWED = any_of(
    r"wearing|carrying|holding|dressed|with(?! me| us| my)|without|unless|except|after|before|"
    r"until|when|whenever|if|(?:other than|but|besides|apart from)(?! me| myself)|"
    r"for (?:more|over|longer|too|a while|a minute)|(?:left|right|both) (?:hand|arm)s?|twice|"
    r"two(?! of us)|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|"
    r"(?:twen|thir|for|fif|six)ty|hundred|\d+"
)
_SUBJECT = pattern(
    r"(?:you (?:see|notice|spot|catch) )?"
    r"(?:(?P<thing>(?:the|my|an?|our|your|his|her|their|this|that|some|any|it)\b)|(?P<word>[\w-]+))"
)
_USER = vocabulary("i i'm im i've me")
# A clause of only these words refers to an event named elsewhere: "...and say when it slips".
_VAGUE = FUNCTION_WORDS | vocabulary(
    """i'm im it's not don't start stop doing so again slip slips get gets goes go bad worse wrong
    off happens see catch notice them up forget need needed want"""
)
_OWNED = pattern(r"\w's (?!\w+ing\b|(?:gone|left|out|in|here|there|back|home|a|behind|\w+ly)\b)")
_END_OF_SUBJECT = any_of("from|for|with")

# Words for whoever is there. Any other word for a person means someone in particular.
_ANYONE = any_of(
    r"person|people|humans?|faces?|visitors?|guests?|callers?|strangers?|intruders?|company|others?|"
    r"friends|guy|(?:gentle|wo)?man|lady|next|first"
)
_PARTICULAR = pattern(
    rf"(?<!of )\b(?:my|our|the|his|her|their) (?:\w+ )?{_PERSON.pattern}|"
    r"(?<!a )\b(?:m[ou]m(?:my)?|dad(?:dy)?|gran(?:ny|dma|dpa|dad)?|nana?|mrs?|ms|dr|"
    r"aunt(?:ie)?|uncle)\b"
)
_HE_OR_SHE = any_of("s?he")
_NO_NAME = _USER | vocabulary("there you we")


def particular_person(when: Condition, text: str) -> str | None:
    """Return the words for one particular person, such as "Tom" or "my wife", if there are any."""
    if not VISUAL_EVENTS[when].of_others:
        return None
    clause = condition_clause(text) or ""
    if (found := _PARTICULAR.search(clause or text)) and not _ANYONE.search(found[0]):
        return found[0]
    # "When he leaves" is whoever is in view now, but "when he comes in" is someone in particular.
    if when == "person_enters" and (found := _HE_OR_SHE.match(clause)):
        return found[0]
    subject = _SUBJECT.match(clause)
    name = subject["word"] if subject else None
    if not name or name.lower() in _NO_NAME or _PERSON.match(name) or _THE_ROOM.search(clause):
        return None
    return name if name.istitle() or not _PERSON.search(clause) else None


def about_anyone(clause: str) -> str:
    """Replace a relation such as "my wife" or "Mum" with "someone"."""
    return _PARTICULAR.sub("someone", clause)


def condition_clause(text: str) -> str | None:
    """Return the clause after "when", "if" or a similar word."""
    found = _CONDITION_CLAUSE.search(split_sentences(text)[-1]) or _CONDITION_CLAUSE.search(text)
    return found["clause"] if found else None


def fit(when: Condition, text: str) -> Fit:
    event = VISUAL_EVENTS[when]
    clause = _NOT_THE_USER.sub("", condition_clause(text) or "")
    if _is_contrary(event, clause, text):
        return Fit.NO
    fits = _fit_of_others(event, text) if event.of_others else _fit_of_user(event, text)
    return min(fits, Fit.PERHAPS) if _NARROWED.search(clause) else fits


def topic(when: Condition) -> re.Pattern[str]:
    """Return a pattern for all the words that may name what is watched."""
    event = VISUAL_EVENTS[when]
    named = (_PERSON, _THE_ROOM, event.doing, event.opposite, WORDINGS[when].named_by)
    return pattern("|".join(it.pattern for it in named))


def _is_contrary(event: VisualEvent, clause: str, text: str) -> bool:
    """Whether the opposite event is meant, as in "if nobody comes" or "when I sit up straight"."""
    if _NEGATED.search(clause):
        return not event.opposite.search(text if _VAGUE.issuperset(words(clause)) else clause)
    rest, opposites = event.opposite.subn("", clause)
    return bool(opposites) and not (event.doing.search(rest) or _VAGUE.issuperset(words(clause)))


def _fit_of_user(event: VisualEvent, text: str) -> Fit:
    clause = condition_clause(text) or ""
    if not event.doing.search(text):
        return Fit.NO
    is_named = event.doing.search(clause) or _VAGUE.issuperset(words(clause))
    is_of_another = _PERSON.search(clause) and _USER.isdisjoint(words(clause))
    if not is_named or is_of_another:
        return Fit.PERHAPS
    return Fit.SURELY


def _fit_of_others(event: VisualEvent, text: str) -> Fit:
    clause = condition_clause(text)
    if not event.doing.search(clause or text):
        return Fit.NO
    if clause is None:
        return Fit.SURELY if _THE_ROOM.search(text) or _PERSON.search(text) else Fit.NO
    if _THE_ROOM.search(clause):
        return Fit.SURELY
    return Fit.NO if _is_elsewhere(clause) else _fit_as_a_person(clause)


def _is_elsewhere(clause: str) -> bool:
    places = (found["place"] or found["online"] for found in _PLACE.finditer(clause))
    return any(place.lower() not in _HERE and not _PERSON.match(place) for place in places)


def _fit_as_a_person(clause: str) -> Fit:
    if _OWNED.search(clause):  # "my son's parcel"
        return Fit.NO
    if _PERSON.search(_END_OF_SUBJECT.split(clause)[0]):  # and not "a parcel from my son"
        return Fit.SURELY
    subject = _SUBJECT.match(clause)
    if subject is None or subject["thing"] or subject["word"].lower() in _USER:
        return Fit.NO
    # A name is known by its capital. Without one, "sarah" looks just like "dinner".
    return Fit.SURELY if subject["word"].istitle() else Fit.PERHAPS
