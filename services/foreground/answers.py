"""Reads the user's answer to a question that a tool has asked."""

from collections.abc import Sequence

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from schemas.tool_calls import Call, CallResult, Option
from services.text.patterns import pattern
from services.text.words import COURTESY_WORDS, stems, vocabulary, words
from services.tools.registry import BadCall, arguments_of, to_call, tools
from services.tools.tool import Request

# An answer is made of these words alone: "okay, what's the time?" agrees to nothing.
_YES = pattern(
    r"\b(?:yes|yeah|yep|yup|sure|ok|okay|correct|right|do it|go ahead|please do|confirm\w*|"
    r"absolutely|definitely|of course|fine|sounds good|^(?:yes )?please\W*$)"
)
_NO = pattern(
    r"\b(?:no|nope|nah|not|don'?t|never ?mind|neither|none|keep|leave|skip|"
    r"^\W*(?:(?:please|just) )?(?:stop|cancel|(?:forget|scratch) (?:it|that))(?: please)?\W*$)"
)
_PLAIN_YES = pattern(r"\b(?:yes|yeah|yep|yup)\b(?!.*\b(?:wait|scratch|actually)\b)")
_CALLS_OFF = pattern(r"\b(?:stop|wait|scratch|(?:forget|forget about|cancel) (?:it|that))\b")
_ANSWER_WORDS = COURTESY_WORDS | vocabulary(
    """yes yeah yep yup correct confirm confirmed absolutely definitely course fine sounds good
    no nope nah not don't dont never nevermind neither none keep leave skip stop scratch alone
    cancel delete remove forget set search them those this one ones all both everything that's
    mean meant wait oh sorry worry bother about after"""
)
_ALL = pattern(r"\b(?:both|all|everything)\b")
_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "former": 0, "latter": -1}


def is_no(text: str) -> bool:
    return bool(_NO.search(text) or _is_hedged(text)) and _ANSWER_WORDS.issuperset(words(text))


def is_yes(text: str) -> bool:
    is_answer = _ANSWER_WORDS.issuperset(words(text)) and not text.endswith("?")
    return is_answer and bool(_YES.search(text)) and not (_NO.search(text) or _is_hedged(text))


def _is_hedged(text: str) -> bool:
    """ "Yes, cancel it" agrees to a cancelling, but "okay, cancel that" may call it off."""
    return bool(_CALLS_OFF.search(text)) and not _PLAIN_YES.search(text)


def follow_up(asking: CallResult, answer: Request) -> tuple[Call, ...]:
    """The calls that the answer leads to. None at all if it is no answer to this question."""
    assert asking.question
    if field := asking.question.field:
        calls = _filled(asking.call, field, answer)
    else:
        chosen = _chosen(asking.question.options, answer.verbatim)
        calls = tuple(call for option in chosen for call in option.calls)
    return calls and (*calls, *asking.question.then)


def _filled(call: Call, field: str, answer: Request) -> tuple[Call, ...]:
    try:
        arguments = arguments_of(call)
    except BadCall:  # the tool has changed since it asked
        return ()
    filled = tools()[call.tool].answer(arguments, field, answer)
    return (to_call(filled),) if filled else ()


def _chosen(options: Sequence[Option], answer: str) -> Sequence[Option]:
    if len(options) == 1:
        return options if is_yes(answer) else ()
    if answer.endswith("?") or _NO.search(answer.removeprefix("No, ")):
        return ()
    telling = [word for word in words(answer) if word not in _ANSWER_WORDS]
    if not telling:
        return options if _ALL.search(answer) and not _is_hedged(answer) else ()
    if len(telling) == 1 and _PLACES.get(telling[0], len(options)) < len(options):
        return [options[_PLACES[telling[0]]]]
    wanted = _terms(" ".join(telling))
    named = [option for option in options if wanted and wanted <= _terms(option.words)]
    return named if len(named) == 1 else ()


def _terms(text: str) -> set[str]:
    return set(stems(alpha2digit(text, "en", threshold=0)))
