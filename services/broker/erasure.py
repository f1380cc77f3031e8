"""Erases forgotten facts from the live conversation, and keeps them out of it. Free of I/O."""

from collections import deque
from collections.abc import Callable, Sequence

from schemas.conversation import Turn
from schemas.facts import Fact, FactsForgotten
from services.broker.tool_calls import MAX_UNDOS
from services.text.exchanges import exchanges
from services.text.pronouns import said_back
from services.tools.facts.traces import Trace, erased, is_covered_by, traces_of


class Eraser:
    def __init__(self, facts: Callable[[], Sequence[Fact]]) -> None:
        self._facts = facts
        # Each entry has the id of the turn in which the facts were forgotten. There are as many
        # entries as undo has, because undo can quote a forgotten fact.
        self._forgotten: deque[tuple[str, list[Trace]]] = deque(maxlen=MAX_UNDOS)

    def still_gone(self, forgotten: FactsForgotten) -> FactsForgotten | None:
        """The facts that are still deleted, if any.

        A user who continues the turn may complete half a fact, or take back its deletion.
        """
        facts = tuple(fact for fact in forgotten.facts if self._is_gone(fact.text))
        return forgotten.model_copy(update={"facts": facts}) if facts else None

    def erase(self, turns: Sequence[Turn], forgotten: FactsForgotten) -> list[Turn]:
        traces = traces_of(forgotten)
        if turns:
            self._forgotten.append((_last_exchange(turns)[0].id, traces))
        return erased(turns, traces)

    def screen(self, earlier: Sequence[Turn], turn: Turn) -> Turn:
        """Erase forgotten facts from a turn that is about to be recorded.

        The confirmation is recorded after the erasure, and "undo" may quote a fact later.
        """
        if not self._forgotten:
            return turn
        exchange = _last_exchange((*earlier, turn))
        question = exchange[0]
        traces = [
            trace
            for turn_id, traces in self._forgotten
            for trace in traces
            if (turn_id == question.id or _quotes_unprompted(turn, question, trace))
            and self._is_gone(trace.text)
        ]
        return erased(exchange, traces)[-1]

    def _is_gone(self, text: str) -> bool:
        return not is_covered_by(text, (fact.text for fact in self._facts()))


def _last_exchange(turns: Sequence[Turn]) -> Sequence[Turn]:
    return list(exchanges(turns))[-1]


def _quotes_unprompted(reply: Turn, question: Turn, trace: Trace) -> bool:
    return said_back(trace.text) in reply.text and not trace.is_in(question.text)
