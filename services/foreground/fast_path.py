"""Handles a turn without the chat model, but only if every part of the turn is understood.

Each run of clauses is offered to the tools' readers, and the reading that finds the most requests
wins. Any words left over make the calls doubtful, so that the user is asked to confirm them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import compress

from schemas.base import MAX_TEXT_LENGTH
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

# Thresholds on the classifier's probabilities.
DECLINED = 0.5  # from here up, no tool covers the request
UNREAD = 0.7  # from here up, the request is meant for a tool, though no reader accepted it
PLAIN_TALK = 0.8  # below this it may be a command, which the model must not claim to have done

_NOT_A_COMMAND = pattern(r"^(?:should I|how (?:do|can) I)\b|\b(?:don't|do not|never)\b")

LEFT_ALONE = "Okay, I've left that alone."
UNCLEAR = 'I didn\'t understand all of that. Could you put it another way, such as "{}"?'


@dataclass(frozen=True)
class Plan:
    """How to reply: say fixed words, then run calls, then have the model answer the rest."""

    say: str = ""
    calls: tuple[Call, ...] | None = None  # an empty tuple undoes the first half of the turn
    for_model: str | None = None
    may_be_a_command: bool = False


class FastPath:
    def __init__(self, embedder: Embedder, enabled: bool = True, in_english: bool = True) -> None:
        self._embedder = embedder
        self._classify = lru_cache(maxsize=256)(Classifier(embedder).probabilities)
        self._enabled = enabled
        self._in_english = in_english

    def plan(self, turn: str, state: State, model_has_tools: bool = False) -> Plan:
        """Plans the reply to a turn.

        An answer to a tool's question is always handled here, because only the user may say yes.
        """
        text = tidy(turn)
        if not state.pending_question or len(text) > MAX_TEXT_LENGTH:
            return self._plan(turn, state, model_has_tools)
        if state.pending_question.question and is_no(text):
            return Plan(LEFT_ALONE, state.pending_question.question.then or None)
        own = self._plan(turn, state, model_has_tools)
        calls = answers.follow_up(state.pending_question, self._request(corrected(text), state))
        is_new_request = any(
            call.tool != state.pending_question.call.tool for call in own.calls or ()
        )
        return (
            Plan(calls=calls)
            if calls and not (is_new_request and _is_waiting_for_field(state))
            else own
        )

    def calls_asked_for(self, turn: str, state: State) -> list[Call]:
        """The calls that the readers are sure of. The turn must not be a long one."""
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
            return Plan(for_model=turn, may_be_a_command=True)
        calls = tuple(
            to_call(arguments, "requested" if is_sure and not objections else "doubtful")
            for part, is_sure in zip(parts, sure, strict=True)
            for arguments in part.calls
        )
        if objections:
            return Plan(" ".join(dict.fromkeys(objections)), calls)
        return Plan("", calls, " ".join(it.verbatim for it in rest) or None, may_be_a_command=True)

    def _plan_long(self, turn: str, state: State) -> Plan:
        """Plans for a turn that may be pasted text. Only its last sentence can lead to an offer."""
        *_, last = split_sentences(tidy(turn[-MAX_TEXT_LENGTH:]))
        reading = self._read(self._request(corrected(last), state))
        calls = tuple(to_call(it, "doubtful") for it in reading.calls) if reading else ()
        if calls and all(tools()[call.tool].effect in ("changes", "sends") for call in calls):
            return Plan(calls=calls)
        return Plan(for_model=turn, may_be_a_command=True)

    def _plan_unread(
        self, turn: str, parts: Sequence[Part], whole: Request, model_has_tools: bool
    ) -> Plan:
        """Plans for a turn that no reader accepted: a hint, a refusal, or the model."""
        if self._in_english:
            example = self._example_meant(whole)
            if example and not model_has_tools:
                return Plan(UNCLEAR.format(example.rstrip(".?")))
            if not example and (refusal := self._refusal(whole)):
                return Plan(refusal)
        return Plan(for_model=turn, may_be_a_command=whole.probability("talk") < PLAIN_TALK)

    def _objection(self, request: Request) -> str | None:
        """What to say of a clause that no reader accepted. None if it is ordinary conversation."""
        if self._example_meant(request):
            return f'I didn\'t understand "{request.text.rstrip(".?!")}".'
        return self._refusal(request)

    def _example_meant(self, request: Request) -> str | None:
        """An example request for the tool that the user seems to want, if there is one."""
        if _NOT_A_COMMAND.search(request.text) or leftovers.is_retraction(request.text):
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
        """Groups the clauses into the parts that give the most calls, then the most sure calls."""
        split = clauses.split(text)

        @cache
        def part(first: int, last: int, previous: Arguments | None) -> Part:
            request = self._request(text[split[first].start : split[last].end], state, previous)
            earlier, later = text[: split[first].start], text[split[last].end :]
            request = replace(request, earlier=earlier, later=later)
            return Part(request, self._read(request), split[first].separator)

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

        def score(parts: list[Part]) -> tuple[int, int, int]:
            counts = [len(part.calls) for part in parts]
            sure = zip(counts, leftovers.certainties(parts), strict=True)
            return sum(counts), sum(count for count, is_sure in sure if is_sure), -len(parts)

        return max(readings(0, None), key=score)

    def _read(self, request: Request) -> Reading | None:
        """Asks each tool's reader. If several accept the request, the classifier picks one."""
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


def _is_waiting_for_field(state: State) -> bool:
    """Whether a tool is waiting for a field. Any words could fill it, so a new request wins."""
    return bool(
        state.pending_question
        and state.pending_question.question
        and state.pending_question.question.field
    )
