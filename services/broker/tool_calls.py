"""Runs the tool calls of a turn, and remembers how to undo them. Free of I/O.

A tool only describes what should change. The change is applied here, so the confirmation always
matches what was done.
"""

import logging
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from schemas.tool_calls import Call, CallResult, Consent, Option, Question
from services.runtime.service import Publish
from services.text.sentences import split_sentences
from services.tools.registry import BadCall, arguments_of, to_call, tools
from services.tools.state import Change, Row, State
from services.tools.tool import Ask, Outcome, Refused

log = logging.getLogger(__name__)

MAX_UNDOS = 20
FAILED = "Sorry, that went wrong, so I've changed nothing."

# Writes the rows to save and to delete to disk before the tables change. Raises `OSError` on
# failure.
WriteAhead = Callable[[Sequence[Row], Sequence[Row]], None]


class Table(Protocol):
    def save(self, row: Any, /) -> None: ...

    def delete(self, row_id: str, /) -> None: ...


@dataclass
class _Attempt:
    """What one reply has done for a turn. A later reply to the same turn takes its place."""

    turn_id: str = ""
    reply_id: str = ""
    earlier_changes: tuple[Change, ...] = ()
    results: list[CallResult] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # one for each call that made any


class CallRunner:
    def __init__(
        self,
        state: Callable[[str], State],
        tables: Mapping[type, Table],
        emit: Publish,
        write_ahead: WriteAhead,
    ) -> None:
        self._write_ahead = write_ahead
        self._state = state
        self._tables = tables
        self._emit = emit
        self._changes: tuple[Change, ...] = ()
        self._attempt = _Attempt()

    def has_run_for(self, turn_id: str | None) -> bool:
        return self._attempt.turn_id == turn_id and bool(self._attempt.results)

    def run(self, calls: Sequence[Call], turn_id: str, reply_id: str) -> list[CallResult]:
        attempt = self._attempt
        if (attempt.turn_id, attempt.reply_id) != (turn_id, reply_id):
            if attempt.turn_id == turn_id:  # the user continued: "...please", or "...no, twenty"
                if list(calls) == [result.call for result in attempt.results]:
                    attempt.reply_id = reply_id
                    return _with_one_question(attempt.results)
                self._roll_back(attempt)
            attempt = self._attempt = _Attempt(turn_id, reply_id, self._changes)
        first = len(attempt.results)
        for call in calls:
            attempt.results.append(self._run(call, attempt))
        return _with_one_question(attempt.results[first:])

    def _run(self, call: Call, attempt: _Attempt) -> CallResult:
        # The id comes from the call, so that it repeats in a replay.
        mark = zlib.crc32(f"{len(attempt.results)}{call.model_dump_json()}".encode())
        state = replace(
            self._state(attempt.turn_id),
            new_id=f"{attempt.turn_id}-{mark:08x}",
            results=tuple(attempt.results),
            confirmed=call.consent == "confirmed",
            changes=self._changes,
        )
        try:
            arguments = arguments_of(call)
            outcome = tools()[call.tool].run(arguments, state)
        except Ask as ask:
            return _asking(call, ask)
        except Refused as refusal:
            return CallResult(call=call, said=str(refusal))
        except BadCall as error:
            log.warning("%s", error)
            return CallResult(call=call, said=FAILED)
        except Exception:  # a faulty tool must not take every timer down with the broker
            log.exception("the tool %s failed", call.tool)
            return CallResult(call=call, said=FAILED)
        if changes := bool(outcome.save or outcome.delete or outcome.events):
            if call.consent == "doubtful":
                return _offering(call, outcome.doing)
            try:
                self._write_ahead(outcome.save, outcome.delete)
            except OSError as error:
                return CallResult(call=call, said=cannot_save(error))
            self._apply(outcome, state, attempt)
        return CallResult(
            call=call,
            said=outcome.said,
            result=outcome.result.model_dump(mode="json"),
            question=outcome.offer,
            changed=changes,
            ids=tuple(row.id for row in (*outcome.save, *outcome.delete, *outcome.about)),
        )

    def _apply(self, outcome: Outcome[Any], state: State, attempt: _Attempt) -> None:
        touched = _ids((*outcome.save, *outcome.delete))
        change = Change(
            attempt.turn_id,
            outcome.doing,
            before=tuple(row for row in state.rows if row.id in touched),
            after=tuple(outcome.save),
            inverse=tuple(outcome.inverse),
        )
        attempt.changes.append(change)
        if outcome.is_undo:
            self._changes = self._changes[:-1]
        elif self._changes and self._changes[-1].turn_id == attempt.turn_id:
            self._changes = (*self._changes[:-1], _joined(self._changes[-1], change))
        else:
            self._changes = (*self._changes, change)[-MAX_UNDOS:]
        self._write(outcome.save, outcome.delete)
        for event in outcome.events:
            self._emit(event)

    def _roll_back(self, attempt: _Attempt) -> None:
        self._changes = attempt.earlier_changes
        for change in reversed(attempt.changes):
            self._write(change.before, change.after)
            for event in change.inverse:
                self._emit(event)

    def _write(self, save: Sequence[Row], delete: Sequence[Row]) -> None:
        for row in delete:
            if row.id not in _ids(save):
                self._tables[type(row)].delete(row.id)
        for row in save:
            self._tables[type(row)].save(row)


def spoken(results: Iterable[CallResult]) -> str:
    """Join what the calls say. A question comes last, so that the user can answer it."""
    in_order = sorted(results, key=lambda result: result.question is not None)
    first, *more = dict.fromkeys(result.said for result in in_order if result.said) or [""]
    return " ".join([first, *(said.replace("Okay, I", "I", 1) for said in more)])


def cannot_save(error: OSError) -> str:
    return f"I can't save that: {error.strerror}. So I've changed nothing."


def _ids(rows: Iterable[Row]) -> set[str]:
    return {row.id for row in rows}


def _joined(first: Change, then: Change) -> Change:
    """Merge two changes of one turn, so that a single undo reverts both."""
    earlier, later = _ids((*first.before, *first.after)), _ids((*then.before, *then.after))
    return Change(
        first.turn_id,
        " and ".join(filter(None, (first.doing, then.doing))),
        before=(*first.before, *(row for row in then.before if row.id not in earlier)),
        after=(*(row for row in first.after if row.id not in later), *then.after),
        inverse=(*then.inverse, *first.inverse),
    )


def _asking(call: Call, ask: Ask) -> CallResult:
    # "Which one?" does not name the action, so choosing an option does not confirm a doubtful call.
    stays_doubtful = call.consent == "doubtful" and len(ask.options) > 1
    consent: Consent = "doubtful" if stays_doubtful else "confirmed"
    options = tuple(
        Option(words=words, calls=(to_call(arguments, consent),))
        for words, arguments in ask.options
    )
    return CallResult(call=call, said=str(ask), question=Question(field=ask.field, options=options))


def _offering(call: Call, doing: str) -> CallResult:
    option = Option(words=doing, calls=(call.model_copy(update={"consent": "confirmed"}),))
    return CallResult(call=call, said=f"Should I {doing}?", question=Question(options=(option,)))


def _with_one_question(results: Sequence[CallResult]) -> list[CallResult]:
    """A person can answer one question at a time, so the other calls wait behind the first."""
    asking = [result for result in results if result.question]
    if len(asking) < 2:
        return list(results)
    first, *others = asking
    assert first.question
    waiting = tuple(result.call for result in others if result.result is None)
    question = first.question.model_copy(update={"then": waiting})
    return [
        result.model_copy(update={"question": question})
        if result is first
        else _without_question(result)
        for result in results
    ]


def _without_question(result: CallResult) -> CallResult:
    """Remove a result's question. A call that has run keeps its confirmation."""
    if not result.question:
        return result
    if result.result is None:
        return result.model_copy(update={"said": ""})
    *confirmation, _ = split_sentences(result.said)
    return result.model_copy(update={"said": " ".join(confirmation), "question": None})
