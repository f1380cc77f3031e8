"""Recognises a reply that does not answer a tool's open question, such as "What is your name?".

Almost any words could be a query or a name, so a tool must rule out the replies that stall, refuse
or change the subject. A non-answer is ignored. A reply that may be a remark needs a yes.
"""

from services.text.patterns import pattern
from services.text.words import COURTESY_WORDS, vocabulary, words

MAX_PLAIN_ANSWER_WORDS = 7

_STALLING_WORDS = vocabulary(
    """maybe perhaps later tomorrow another other some time anyway anyways moment second sec minute
    bit hold hang wait sorry pardon why what huh hmm oh no nope nah not never nevermind nothing
    none whatever dunno idea clue unsure yet doesn't doesnt don't dont matter matters worry worries
    bother problem forget skip stop cancel leave pass thanks thank cheers ok okay yes yeah sure
    alright fine good great cool bye goodbye goodnight night hello hi secret private business guess
    think thinking please"""
)
_KNOWN_WORDS = (
    _STALLING_WORDS | COURTESY_WORDS | vocabulary("one on in about all give your that's though")
)
_REFUSAL = pattern(
    r"\W*(?:(?:no|sorry|oh|well|actually)\W+)*(?:(?:hold|hang) on\b|wait\W*[,.!]|never ?mind\b|"
    r"(?:I|we)(?:'d| would|'m| am)? (?:rather|prefer) not\b|"
    r"(?:I|we)(?: do not| don't| can't| cannot| won't|'m not| am not) (?:\w+ ){0,2}"
    r"(?:know|remember|recall|tell\w*|say\w*|share|sure|care|mind)"
    r"(?: (?:you|it|that|now|yet))*\W*$|"
    r"I(?:'ll| will) (?:tell|ask|let|get back|think|do it)\b|"
    r"I(?:'ve| have)? (?:forgot\w*|changed my mind|no idea)\W*$)"
)
_FINITE_VERB = pattern(
    r"\b(?:is|are|am|was|were|has|have|had|does|did|said|came|went|got|\w+n't|\w+'(?:m|re|ll|ve|d))\b|"
    r"\b(?:it|that|there|here|he|she|let)'s\b|'s (?:\w+ing|here|ready|back|home|on|at|in)\b"
)
_CONVERSATIONAL = pattern(
    r"\b(?:I|me|we|you|your|he|she|they|it|(?:some|no)(?:one|body)|just|not|maybe|later|again)\b|"
    r"\w\wed\W*$|[.?!;] "
)


def is_non_answer(reply: str) -> bool:
    """Whether the reply only stalls, refuses or signs off: "Maybe later", "Thanks anyway"."""
    said = set(words(reply))
    only_stalls = said <= _KNOWN_WORDS and not said.isdisjoint(_STALLING_WORDS)
    return not said or only_stalls or bool(_REFUSAL.match(reply))


def is_sentence(text: str) -> bool:
    """Whether the text has a verb of its own, which a name or a topic seldom has."""
    return bool(_FINITE_VERB.search(text))


def may_be_a_remark(reply: str) -> bool:
    """Whether the reply reads more like conversation than like a name, a value or a topic."""
    is_long = len(words(reply)) > MAX_PLAIN_ANSWER_WORDS
    return is_long or is_sentence(reply) or bool(_CONVERSATIONAL.search(reply))
