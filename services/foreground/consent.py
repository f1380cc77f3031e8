"""Checks that the user asked for a model's call. If not, the user must confirm the call."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from schemas.tool_calls import Call
from services.foreground import clauses
from services.foreground.fast_path import FastPath
from services.text.numerals import in_digits
from services.text.patterns import pattern, tidy
from services.text.sentences import split_sentences
from services.text.times import Mention, corrected, find_mentions
from services.text.words import stems, words
from services.tools.registry import tools
from services.tools.state import State

MAX_SENTENCES = 2  # with more, the turn may be someone else's text

_FIGURE = re.compile(r"\d+(?:\.\d+)?")
# Signs that a command is only quoted, or is not to be carried out.
_QUOTED_OR_NEGATED = pattern(
    r"\b(?:said|says|wrote|writes|written|reads|asked|told|dear|regards|sincerely|unless|never|"
    r"(?:don't|do not)(?! (?:let me )?forget))\b|: "
)


@dataclass(frozen=True)
class Consent:
    turn: str
    state: State
    fast_path: FastPath
    quotes_the_web: bool  # web text in the prompt may have suggested the call

    def judge(self, calls: Sequence[Call], earlier: Sequence[Call]) -> list[Call]:
        """Marks as doubtful each call that the user did not ask for.

        `earlier` holds the calls already made in this turn.
        """
        made = [*earlier, *calls]
        return [
            call
            if self._is_authorised(call, made[: len(earlier) + index], made)
            else call.model_copy(update={"consent": "doubtful"})
            for index, call in enumerate(calls)
        ]

    @cached_property
    def _asked_for(self) -> list[Call]:
        return self.fast_path.calls_asked_for(self.turn, self.state)

    def _is_authorised(self, call: Call, before: Sequence[Call], all_calls: Sequence[Call]) -> bool:
        """Whether the call may run without confirmation."""
        effect = tools()[call.tool].effect
        if effect == "reads" or clauses.is_long(self.turn):
            return effect == "reads"
        if effect == "deletes" and any(tools()[it.tool].effect == "deletes" for it in before):
            return False
        if any(_is_same(call, asked) for asked in self._asked_for):
            return True
        # A call that no reader found is allowed only if it is a change, which is easily undone.
        return (
            effect == "changes" and not self.quotes_the_web and self._matches_turn(call, all_calls)
        )

    def _matches_turn(self, call: Call, all_calls: Sequence[Call]) -> bool:
        """Whether the turn is the user's own command, with exactly the call's times and numbers."""
        turn = corrected(tidy(self.turn))
        given = _values(all_calls)
        copied = set(words(" ".join(given)))
        signs = (words(sign) for sign in _QUOTED_OR_NEGATED.findall(turn))
        return (
            bool(tools()[call.tool].cue.search(turn))
            and len(split_sentences(turn)) <= MAX_SENTENCES
            and all(sign and copied.issuperset(sign) for sign in signs)
            and _has_numbers([turn], of=_values([call]))
            and _has_numbers(given, of=[turn])
            and not self.fast_path.is_plain_talk(turn, self.state)
        )


def _is_same(call: Call, other: Call) -> bool:
    """Whether two calls are equal, ignoring word order and words such as "the"."""
    ours, theirs = _values([call]), _values([other])
    return (
        (call.tool, _terms(call)) == (other.tool, _terms(other))
        and _has_numbers(ours, of=theirs)
        and _has_numbers(theirs, of=ours)
    )


def _terms(call: Call) -> dict[str, set[str]]:
    terms = {key: set(stems(in_digits(_text(value)))) for key, value in call.arguments.items()}
    return {key: found for key, found in terms.items() if found}


def _values(calls: Sequence[Call]) -> list[str]:
    """The argument values as text, without ids, whose digits mean nothing."""
    arguments = (argument for call in calls for argument in call.arguments.items())
    return [_text(value) for key, value in arguments if key != "ids" and not key.endswith("_id")]


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _has_numbers(texts: Sequence[str], of: Sequence[str]) -> bool:
    """Whether `texts` contain every number and time in `of`. "5 hours" is not "5 minutes"."""
    times = {_meaning(mention) for text in texts for mention in find_mentions(text)}
    return _figures(of) <= _figures(texts) and all(
        _meaning(mention) in times or in_digits(text[mention.body : mention.end]).isdigit()
        for text in of
        for mention in find_mentions(text)
    )


def _meaning(mention: Mention) -> tuple[object, ...]:
    return mention.meaning, mention.repeats, mention.shift


def _figures(texts: Sequence[str]) -> set[float]:
    """The numbers in the texts, except zero, so that "5:00" matches "5"."""
    return {float(figure) for text in texts for figure in _FIGURE.findall(in_digits(text))} - {0}
