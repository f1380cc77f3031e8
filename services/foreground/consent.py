"""Whether the user's own words stand behind a model's call. If they do not, the user is asked."""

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

MOST_SENTENCES = 2  # with more, the turn may be someone else's text

_FIGURE = re.compile(r"\d+(?:\.\d+)?")
# Signs that an order is only quoted, or is not to be carried out.
_DISOWNING = pattern(
    r"\b(?:said|says|wrote|writes|written|reads|asked|told|dear|regards|sincerely|unless|never|"
    r"(?:don't|do not)(?! (?:let me )?forget))\b|: "
)


@dataclass(frozen=True)
class Consent:
    turn: str
    state: State
    fast_path: FastPath
    quotes_the_web: bool  # the prompt does, so the idea may not be the user's

    def judge(self, calls: Sequence[Call], earlier: Sequence[Call]) -> list[Call]:
        """`earlier` are those already made in this turn."""
        made = [*earlier, *calls]
        return [
            call
            if self._stands(call, made[: len(earlier) + place], made)
            else call.model_copy(update={"consent": "doubtful"})
            for place, call in enumerate(calls)
        ]

    @cached_property
    def _asked_for(self) -> list[Call]:
        return self.fast_path.calls_asked_for(self.turn, self.state)

    def _stands(self, call: Call, before: Sequence[Call], all_calls: Sequence[Call]) -> bool:
        effect = tools()[call.tool].effect
        if effect == "reads" or clauses.is_long(self.turn):
            return effect == "reads"
        if effect == "deletes" and any(tools()[it.tool].effect == "deletes" for it in before):
            return False
        if any(_is_same(call, asked) for asked in self._asked_for):
            return True
        # The readers are strict. Only a change may go beyond them, as it is easily undone.
        return effect == "changes" and not self.quotes_the_web and self._fits(call, all_calls)

    def _fits(self, call: Call, all_calls: Sequence[Call]) -> bool:
        """Whether the turn is the user's own order, with the very times and figures of the call."""
        turn = corrected(tidy(self.turn))
        given = _values(all_calls)
        copied = set(words(" ".join(given)))
        signs = (words(sign) for sign in _DISOWNING.findall(turn))
        return (
            bool(tools()[call.tool].cue.search(turn))
            and len(split_sentences(turn)) <= MOST_SENTENCES
            and all(sign and copied.issuperset(sign) for sign in signs)
            and _has_numbers([turn], of=_values([call]))
            and _has_numbers(given, of=[turn])
            and not self.fast_path.is_plain_talk(turn, self.state)
        )


def _is_same(call: Call, other: Call) -> bool:
    """But for the order of its words, and such words as "the"."""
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
    """Without ids, whose digits mean nothing."""
    arguments = (argument for call in calls for argument in call.arguments.items())
    return [_text(value) for key, value in arguments if key != "ids" and not key.endswith("_id")]


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _has_numbers(texts: Sequence[str], of: Sequence[str]) -> bool:
    """Whether they hold every figure and time. "5 hours" is not in "5 minutes"."""
    times = {_meaning(mention) for text in texts for mention in find_mentions(text)}
    return _figures(of) <= _figures(texts) and all(
        _meaning(mention) in times or in_digits(text[mention.body : mention.end]).isdigit()
        for text in of
        for mention in find_mentions(text)
    )


def _meaning(mention: Mention) -> tuple[object, ...]:
    return mention.meaning, mention.repeats, mention.shift


def _figures(texts: Sequence[str]) -> set[float]:
    """Without the noughts of "5:00"."""
    return {float(figure) for text in texts for figure in _FIGURE.findall(in_digits(text))} - {0}
