"""Reads the user's answer to a question that a tool has asked."""

from collections.abc import Sequence

from schemas.tool_calls import Call, CallResult, Option
from services.text.numerals import ORDINAL_WORDS, all_in_digits
from services.text.patterns import pattern
from services.text.words import stems, words
from services.text.yes_no import ANSWER_WORDS, YES, has_refusal, is_hedged, is_yes
from services.tools.registry import BadCall, arguments_of, to_call, tools
from services.tools.tool import Reading, Request

_EXPLICIT_YES = pattern(rf"\b(?:{YES}|do it|go ahead|please do|delete|remove)\b")
_ALL = pattern(r"\b(?:both|all|everything)\b")
_POSITIONS = {word: index for index, word in enumerate(ORDINAL_WORDS[:4])}
_POSITIONS |= {"last": -1, "former": 0, "latter": -1}


def follow_up(pending: CallResult, answer: Request) -> tuple[Call, ...]:
    """The calls that the answer leads to. Empty if the words do not answer this question."""
    assert pending.question
    if field := pending.question.field:
        calls = _filled(pending.call, field, answer)
    else:
        chosen = _chosen(pending.question.options, answer.verbatim)
        calls = tuple(call for option in chosen for call in option.calls)
        if _proposes_a_deletion(pending, calls) and not _EXPLICIT_YES.search(answer.verbatim):
            return ()
    return calls and (*calls, *pending.question.then)


def _proposes_a_deletion(pending: CallResult, calls: Sequence[Call]) -> bool:
    """Whether the request is already done, and Deskmate itself has suggested deleting something.

    "Okay, thanks" may then only acknowledge what was done, so it must not count as a yes.
    """
    deleting = {name for name, tool in tools().items() if tool.effect == "deletes"}
    return pending.result is not None and any(call.tool in deleting for call in calls)


def _filled(call: Call, field: str, answer: Request) -> tuple[Call, ...]:
    """The call with the missing field filled in from the answer."""
    try:
        arguments = arguments_of(call)
    except BadCall:  # the tool has changed since it asked
        return ()
    filled = tools()[call.tool].answer(arguments, field, answer)
    if isinstance(filled, Reading):
        return tuple(to_call(it, "requested" if filled.sure else "doubtful") for it in filled.calls)
    return (to_call(filled),) if filled else ()


def _chosen(options: Sequence[Option], answer: str) -> Sequence[Option]:
    """The options that the answer picks, by a yes, by position, by name or by "all"."""
    if len(options) == 1:
        return options if is_yes(answer) else ()
    if answer.endswith("?") or has_refusal(answer.removeprefix("No, ")):
        return ()
    content_words = [word for word in words(answer) if word not in ANSWER_WORDS]
    if not content_words:
        return options if _ALL.search(answer) and not is_hedged(answer) else ()
    if len(content_words) == 1 and _POSITIONS.get(content_words[0], len(options)) < len(options):
        return [options[_POSITIONS[content_words[0]]]]
    wanted = _terms(" ".join(content_words))
    named = [option for option in options if wanted and wanted <= _terms(option.words)]
    return named if len(named) == 1 else ()


def _terms(text: str) -> set[str]:
    return set(stems(all_in_digits(text)))
