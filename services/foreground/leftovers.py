"""Judges the clauses that no reader accepted, and whether they cast doubt on the turn's calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from services.text.numerals import in_digits
from services.text.patterns import pattern
from services.text.times import find_mentions
from services.text.words import COURTESY_WORDS, stems, words
from services.tools.registry import tool_of
from services.tools.tool import Arguments, Reading, Request

MAX_ASIDES = 2  # clauses beside the requests; with more, the turn may be someone else's text

_STATEMENT = pattern(
    r"(?!I(?:'d| would)? (?:want|need|like)\b)(?:I|my|our|the|it|we|that|there|this|he|she|they|"
    r"those|these|you're|because|as|since|so|otherwise)\b[^?]*$|"
    r"(?!wh|how|let)\w+(?:'s| is| are| was| were| has| have) "
)
# Words by which a remark may qualify the request beside it, or show that it is only quoted.
_QUALIFYING = pattern(
    r"\b(?:if|unless|when|until|except|only|not|don't|never|instead|rather|mean|meant|"
    r"said|says|say|wrote|writes|written|reads|asked|told|dear|regards|sincerely)\b"
)
_CORRECTING = pattern(r", (?:no|sorry|wait|actually|or)\b|\b(?:I mean|no wait|or rather|unless)\b")
_TAKING_BACK = pattern(
    r"(?:(?:no|wait|actually|on second thoughts?|please)\W+)*(?:never ?mind|don't(?: bother)?|"
    r"(?:forget|scratch|cancel|undo) (?:it|that)|no|just kidding)\W*"
)
_DIGITS = pattern(r"\d+")
_OWN = pattern(r"\b(?:my|our|I)\b")


@dataclass(frozen=True)
class Part:
    """A run of clauses that was read as calls, or one clause that was not."""

    request: Request
    reading: Reading | None
    separator: str
    may_go_on: bool = False  # it can also be read as more of the part before it

    @property
    def calls(self) -> Sequence[Arguments]:
        return self.reading.calls if self.reading else ()

    @property
    def given(self) -> str:
        """All the words in the calls' arguments."""
        return " ".join(str(value) for call in self.calls for _, value in call if value)


def is_request(part: Part) -> bool:
    """Whether a clause that no reader accepted needs an answer, unlike "I'm boiling eggs"."""
    return _is_aside(part) and not (_STATEMENT.match(part.request.text) or _is_a_stray_word(part))


def is_taken_back(parts: Sequence[Part]) -> bool:
    """Whether the turn ends by withdrawing its own request, as with "never mind"."""
    *earlier, last = parts
    return is_retraction(last.request.text) and any(part.reading for part in earlier)


def is_retraction(text: str) -> bool:
    return _TAKING_BACK.fullmatch(text) is not None


def is_hidden(clause: Part, run: Part, is_refused: bool) -> bool:
    """Whether a clause is a separate request that the reading of a longer run would ignore."""
    other_tool = {type(call) for call in clause.calls} - {type(call) for call in run.calls}
    is_order = is_refused and "and" in clause.separator and is_request(clause)
    # "...and tell me when it slips" is `cannot.watch` alone, but the watch's reader has judged it.
    is_order &= all(tool_of(it).name != clause.request.likeliest("cannot") for it in run.calls)
    return bool(other_tool or is_order) and not _overlap(clause.request.text, run.given)


def certainties(parts: Sequence[Part]) -> list[bool]:
    """For each part, whether its calls may be run without asking."""
    asides = [part for part in parts if _is_aside(part)]
    remarks = [part.request.text for part in asides if not is_request(part)]
    in_doubt = len(asides) > MAX_ASIDES or any(
        _QUALIFYING.search(part.request.text) or _is_only_a_time(part) or _is_a_stray_word(part)
        for part in asides
    )
    in_doubt |= any(_CORRECTING.match(part.separator + part.request.verbatim) for part in asides)
    return [
        not part.reading or (not in_doubt and _is_sure(part, asides, remarks)) for part in parts
    ]


def covers_times(text: str, given: str) -> bool:
    """Whether every time and figure in the text shows in the arguments.

    A reader may reword a time, or turn a count such as "two timers" into calls, so a shared word
    is enough. A model's call gets the stricter test in `consent`, which compares meanings.
    """
    times = (text[it.body : it.end] for it in find_mentions(text))
    return set(_DIGITS.findall(text)) <= set(_DIGITS.findall(given)) and all(
        _DIGITS.search(time) or _overlap(time, given) or _overlap(in_digits(time), given)
        for time in times
    )


def was_told(request: Request) -> bool:
    """Whether the user asks about something personal that they have already told Deskmate."""
    if not (_OWN.search(request.text) and request.text.lower().startswith(("wh", "how", "do "))):
        return False
    state, asked = request.state, set(stems(request.text))
    said = (turn.text for turn in state.turns if turn.role == "user")
    told = [*(fact.text for fact in state.facts), *filter(_STATEMENT.match, said)]
    return any(2 * len(asked & set(stems(text))) > len(asked) for text in told)


def _is_sure(part: Part, asides: Sequence[Part], remarks: Sequence[str]) -> bool:
    assert part.reading
    text, given = part.request.text, f"{part.given} {part.reading.explained}"
    if not part.reading.sure or _CORRECTING.search(text):
        return False
    if any(tool_of(call).effect == "deletes" for call in part.calls) and asides:
        return False
    is_risky = any(tool_of(call).effect in ("deletes", "sends") for call in part.calls)
    if is_risky and part.may_go_on and part.separator == " and ":
        return False  # "remind me to lock up and cancel the alarm"
    # "I fly tomorrow. Remind me at 5" may not mean today.
    kinds = {mention.kind for mention in find_mentions(given)}
    if kinds and any(it.kind not in kinds for text in remarks for it in find_mentions(text)):
        return False
    return covers_times(text, given)


def _is_aside(part: Part) -> bool:
    """Whether no reader accepted the part, and it is more than courtesy."""
    return not part.reading and not COURTESY_WORDS.issuperset(words(part.request.text))


def _is_a_stray_word(part: Part) -> bool:
    """Whether the part is one word after a comma, as in "an eight minute timer, pasta"."""
    text = part.request.text
    return part.separator == ", " and len(words(text)) == 1 and not text.endswith("?")


def _is_only_a_time(part: Part) -> bool:
    """Whether the part is mostly a time, like the start of "at five, cancel the timer"."""
    text = part.request.text
    return len({at for it in find_mentions(text) for at in range(it.start, it.end)}) > len(text) / 2


def _overlap(text: str, given: str) -> bool:
    """Whether the two texts share a word or a stem."""
    return not set(stems(text) or words(text)).isdisjoint([*stems(given), *words(given)])
