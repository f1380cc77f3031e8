"""Reads a turn without the chat model. It acts only when it can account for all of the turn.

Each run of clauses is offered to the tools' readers, and the way of reading the turn that finds
the most requests wins. Whatever is left over makes the calls doubtful, so that the user is asked.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import compress

from schemas.base import LONGEST_TEXT
from schemas.tool_calls import Call
from services.foreground import answers, clauses, leftovers
from services.foreground.intents.classifier import Classifier
from services.foreground.leftovers import Part
from services.foreground.refusals import REFUSALS
from services.text.embedding import Embedder
from services.text.patterns import fluent, pattern, tidy
from services.text.sentences import split_sentences
from services.text.times import corrected
from services.text.yes_no import is_no
from services.tools.registry import to_call, tools
from services.tools.state import State
from services.tools.tool import Arguments, Reading, Request

# Probabilities, by the classifier.
DECLINED = 0.5  # from which a request counts as one that no tool covers
UNREAD = 0.7  # from which it counts as meant for a tool, though no reader took it
PLAIN_TALK = 0.8  # under which it may be an order, which the model's reply must not confirm

_NO_ORDER = pattern(r"^(?:should I|how (?:do|can) I)\b|\b(?:don't|do not|never)\b")

LEFT_ALONE = "Okay, I've left that alone."
UNCLEAR = 'I didn\'t understand all of that. Could you put it another way, such as "{}"?'


@dataclass(frozen=True)
class Plan:
    """Say these set words, then run these calls, then have the model answer what is left."""

    say: str = ""
    calls: tuple[Call, ...] | None = None  # none at all takes back the first half of the turn
    for_model: str | None = None
    may_be_an_order: bool = False


class FastPath:
    def __init__(self, embedder: Embedder, enabled: bool = True, in_english: bool = True) -> None:
        self._embedder = embedder
        self._classify = lru_cache(maxsize=256)(Classifier(embedder).probabilities)
        self._enabled = enabled
        self._in_english = in_english

    def plan(self, turn: str, state: State, model_has_tools: bool = False) -> Plan:
        """An answer to a tool's question is always read here, as only the user can say yes."""
        text = tidy(turn)
        if not state.asking or len(text) > LONGEST_TEXT:
            return self._plan(turn, state, model_has_tools)
        if state.asking.question and is_no(text):
            return Plan(LEFT_ALONE, state.asking.question.then or None)
        own = self._plan(turn, state, model_has_tools)
        calls = answers.follow_up(state.asking, self._request(corrected(text), state))
        is_new_request = any(call.tool != state.asking.call.tool for call in own.calls or ())
        return Plan(calls=calls) if calls and not (is_new_request and _fills(state)) else own

    def calls_asked_for(self, turn: str, state: State) -> list[Call]:
        """Those of which the readers are sure. The turn must not be long."""
        parts = self._best_reading(corrected(tidy(turn)), state)
        sure = compress(parts, leftovers.certainties(parts))
        return [to_call(arguments) for part in sure for arguments in part.calls]

    def is_plain_talk(self, turn: str, state: State) -> bool:
        return self._request(turn, state).probability("talk") >= PLAIN_TALK

    def _plan(self, turn: str, state: State, model_has_tools: bool) -> Plan:
        if not self._enabled:
            return Plan(for_model=turn)
        if clauses.is_long(turn):
            return self._plan_long(turn, state)
        text = corrected(tidy(turn))
        parts = self._best_reading(text, state)
        if not any(part.reading for part in parts):
            return self._plan_unread(turn, parts, self._request(text, state), model_has_tools)
        if leftovers.is_taken_back(parts):
            return Plan(LEFT_ALONE, calls=())
        rest = [part.request for part in parts if leftovers.is_request(part)]
        objections = [it for request in rest if (it := self._objection(request))]
        sure = leftovers.certainties(parts)
        if model_has_tools and not objections and not all(sure):
            return Plan(for_model=turn, may_be_an_order=True)
        calls = tuple(
            to_call(arguments, "requested" if is_sure and not objections else "doubtful")
            for part, is_sure in zip(parts, sure, strict=True)
            for arguments in part.calls
        )
        if objections:
            return Plan(" ".join(dict.fromkeys(objections)), calls)
        return Plan("", calls, " ".join(it.verbatim for it in rest) or None, may_be_an_order=True)

    def _plan_long(self, turn: str, state: State) -> Plan:
        """It may be pasted. So only its last sentence is read, and at most leads to an offer."""
        *_, last = split_sentences(tidy(turn[-LONGEST_TEXT:]))
        reading = self._read(self._request(corrected(last), state))
        calls = tuple(to_call(it, "doubtful") for it in reading.calls) if reading else ()
        if calls and all(tools()[call.tool].effect in ("changes", "sends") for call in calls):
            return Plan(calls=calls)
        return Plan(for_model=turn, may_be_an_order=True)

    def _plan_unread(
        self, turn: str, parts: Sequence[Part], whole: Request, model_has_tools: bool
    ) -> Plan:
        if self._in_english:
            example = self._example_meant(whole)
            if example and not model_has_tools:
                return Plan(UNCLEAR.format(example.rstrip(".?")))
            if not example and (refusal := self._refusal(whole)):
                return Plan(refusal)
        return Plan(for_model=turn, may_be_an_order=whole.probability("talk") < PLAIN_TALK)

    def _objection(self, request: Request) -> str | None:
        """What stands against a clause that no reader took, unless it is plain talk."""
        if self._example_meant(request):
            return f'I didn\'t understand "{request.text.rstrip(".?!")}".'
        return self._refusal(request)

    def _example_meant(self, request: Request) -> str | None:
        """How to ask for the tool that this seems to be meant for."""
        if _NO_ORDER.search(request.text) or leftovers.is_retraction(request.text):
            return None
        for tool in tools().values():
            if tool.cue.search(request.text) and request.probability(tool.name) >= UNREAD:
                return tool.examples[0]
        return None

    def _refusal(self, request: Request) -> str | None:
        if request.probability("cannot") < DECLINED or leftovers.was_told(request):
            return None
        return REFUSALS[request.likeliest("cannot")]

    def _best_reading(self, text: str, state: State) -> list[Part]:
        split = clauses.split(text)

        @cache
        def part(first: int, last: int, previous: Arguments | None) -> Part:
            request = self._request(text[split[first].start : split[last].end], state, previous)
            earlier, later = text[: split[first].start], text[split[last].end :]
            request = replace(request, earlier=earlier, later=later)
            return Part(request, self._read(request), split[first].joint)

        def hides_a_request(run: Part, first: int, last: int) -> bool:
            alone = (part(at, at, None) for at in range(first, last + 1))
            return any(
                leftovers.is_hidden(clause, run, self._refusal(clause.request) is not None)
                for clause in alone
            )

        def readings(first: int, previous: Arguments | None) -> Iterator[list[Part]]:
            if first == len(split):
                yield []
            for last in range(first, len(split)):
                run = part(first, last, previous)
                if last > first and (not run.reading or hides_a_request(run, first, last)):
                    continue
                if run.reading and previous and part(first - 1, last, None).reading:
                    run = replace(run, may_go_on=True)
                latest = run.calls[-1] if run.reading else previous
                yield from ([run, *rest] for rest in readings(last + 1, latest))

        def merit(parts: list[Part]) -> tuple[int, int, int]:
            counts = [len(part.calls) for part in parts]
            sure = zip(counts, leftovers.certainties(parts), strict=True)
            return sum(counts), sum(count for count, is_sure in sure if is_sure), -len(parts)

        return max(readings(0, None), key=merit)

    def _read(self, request: Request) -> Reading | None:
        """If several readers take it, the classifier decides."""
        cued = (tool for tool in tools().values() if tool.cue.search(request.text))
        readings = {tool.name: reading for tool in cued if (reading := tool.read(request))}
        if len(readings) > 1:
            return readings[max(readings, key=request.probability)]
        return next(iter(readings.values()), None)

    def _request(self, text: str, state: State, previous: Arguments | None = None) -> Request:
        words = clauses.without_opening(fluent(text))
        return Request(words, text, state, self._classify, self._similar, previous)

    def _similar(self, text: str, candidates: Sequence[str]) -> list[float]:
        meaning = self._embedder.topic(text)
        return [float(self._embedder.topic(candidate) @ meaning) for candidate in candidates]


def _fills(state: State) -> bool:
    """Any words could fill a field, so there a new request comes first."""
    return bool(state.asking and state.asking.question and state.asking.question.field)
