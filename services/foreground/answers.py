"""Reads the user's answer to a question that a tool has asked."""

from collections.abc import Sequence

from schemas.tool_calls import Call, CallResult, Option
from services.text.numerals import ORDINAL_WORDS, all_in_digits
from services.text.patterns import pattern
from services.text.words import stems, words
from services.text.yes_no import ANSWER_WORDS, has_refusal, is_hedged, is_yes
from services.tools.registry import BadCall, arguments_of, to_call, tools
from services.tools.tool import Request

_ALL = pattern(r"\b(?:both|all|everything)\b")
_PLACES = {word: index for index, word in enumerate(ORDINAL_WORDS[:4])}
_PLACES |= {"last": -1, "former": 0, "latter": -1}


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
    if answer.endswith("?") or has_refusal(answer.removeprefix("No, ")):
        return ()
    telling = [word for word in words(answer) if word not in ANSWER_WORDS]
    if not telling:
        return options if _ALL.search(answer) and not is_hedged(answer) else ()
    if len(telling) == 1 and _PLACES.get(telling[0], len(options)) < len(options):
        return [options[_PLACES[telling[0]]]]
    wanted = _terms(" ".join(telling))
    named = [option for option in options if wanted and wanted <= _terms(option.words)]
    return named if len(named) == 1 else ()


def _terms(text: str) -> set[str]:
    return set(stems(all_in_digits(text)))
