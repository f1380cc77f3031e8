"""Recognises "yes" and "no".

`is_yes` and `is_no` decide whether a tool may act, so they judge every word of the answer. The
looser tests below them only steer turn-taking.
"""

from services.text.patterns import pattern
from services.text.words import COURTESY_WORDS, normalise, vocabulary, words

YES = "yes|yeah|yep|yup"
NO = "no|nope|nah"
_AGREEMENT = f"{YES}|ok|okay|sure|of course|fine"

_YES = pattern(
    rf"\b(?:{_AGREEMENT}|correct|right|do it|go ahead|please do|confirm\w*|"
    r"absolutely|definitely|sounds good|^(?:yes )?please\W*$)"
)
_NO = pattern(
    rf"\b(?:{NO}|not|don'?t|never ?mind|neither|none|keep|leave|skip|"
    r"^\W*(?:(?:please|just) )?(?:stop|cancel|(?:forget|scratch) (?:it|that))(?: please)?\W*$)"
)
_PLAIN_YES = pattern(rf"\b(?:{YES})\b(?!.*\b(?:wait|scratch|actually)\b)")
_CALLS_OFF = pattern(r"\b(?:stop|wait|scratch|(?:forget|forget about|cancel) (?:it|that))\b")
_BARE_YES_OR_NO = pattern(f"{YES}|{NO}")
_ASSENT = pattern(rf"\b(?:{_AGREEMENT}|yea|uh huh|mm hmm)\b")
# A yes or a no has only these words, so "okay, what's the time?" agrees to nothing.
ANSWER_WORDS = COURTESY_WORDS | vocabulary(
    f"""{YES} correct confirm confirmed absolutely definitely course fine sounds good
    {NO} not don't dont never nevermind neither none keep leave skip stop scratch alone
    cancel delete remove forget set search them those this one ones all both everything that's
    mean meant wait oh sorry worry bother about after"""
)


def is_yes(text: str) -> bool:
    is_answer = ANSWER_WORDS.issuperset(words(text)) and not text.endswith("?")
    return is_answer and bool(_YES.search(text)) and not (has_refusal(text) or is_hedged(text))


def is_no(text: str) -> bool:
    return (has_refusal(text) or is_hedged(text)) and ANSWER_WORDS.issuperset(words(text))


def has_refusal(text: str) -> bool:
    """Whether any word of the text declines, whatever the other words are."""
    return bool(_NO.search(text))


def is_hedged(text: str) -> bool:
    """Whether the answer may withdraw the request, as "okay, cancel that" may.

    "Yes, cancel it" is not hedged: it agrees to cancelling something.
    """
    return bool(_CALLS_OFF.search(text)) and not _PLAIN_YES.search(text)


def is_bare_yes_or_no(text: str) -> bool:
    """Whether the text is a single word for yes or no."""
    return bool(_BARE_YES_OR_NO.fullmatch(normalise(text)))


def has_assent(text: str) -> bool:
    """Whether any word of the text agrees, counting sounds such as "uh huh"."""
    return bool(_ASSENT.search(normalise(text)))
