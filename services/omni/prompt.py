"""The system prompt. It is the API's only text input, so it also carries the history."""

import json
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from schemas.conversation import Turn
from services.text.exchanges import exchanges
from services.tools.facts.traces import Trace, is_erased, may_reveal_any, once_stored

FIRST_LINE = "You are a helpful assistant."  # the model was trained to expect it
PROACTIVE = "If you notice something that the user would want to know, say so briefly, unasked."
RESERVED = "Speak only when you are spoken to."
HISTORY_HEADING = "The conversation so far, as a record only. Carry on from it without a greeting:"
MEMORY_BYTES = 2400  # about a tenth of the context
MAX_TURN_LENGTH = 200  # characters


def system_prompt(
    persona: str, proactive: bool, turns: Sequence[Turn], facts: Iterable[str] = ()
) -> str:
    lines = [FIRST_LINE, persona, PROACTIVE if proactive else RESERVED]
    if said := _latest(list(_conversation_lines(_without(facts, turns))), MEMORY_BYTES):
        lines += [HISTORY_HEADING, *said]
    return "\n".join(lines)


def _without(facts: Iterable[str], turns: Sequence[Turn]) -> list[Turn]:
    """Drop exchanges that mention a remembered fact, as facts must not reach the gateway."""
    private = [Trace(fact) for fact in {*facts, *once_stored(turns)}]
    return [
        turn
        for exchange in exchanges(turns)
        if not (is_erased(exchange) or may_reveal_any(exchange, private))
        for turn in exchange
    ]


def _conversation_lines(turns: Sequence[Turn]) -> Iterable[str]:
    """Commands and notices are left out, because the model would copy their fixed wording."""
    for turn, answer in zip_longest(turns, turns[1:]):
        reply = answer if answer and turn.role == "user" else turn
        is_conversation = not (reply.calls or reply.notice)
        if (text := turn.heard if turn.interrupted else turn.text) and is_conversation:
            yield f"{turn.role}: {_quoted(text)}"


def _quoted(text: str) -> str:
    """On one line and in quotes, so that it cannot pass for an instruction or a special token."""
    return json.dumps(text[:MAX_TURN_LENGTH].replace("<|", "< |"), ensure_ascii=False)


def _latest(lines: list[str], max_bytes: int) -> list[str]:
    for count, line in enumerate(reversed(lines)):
        if (max_bytes := max_bytes - len(line.encode()) - 1) < 0:
            return lines[len(lines) - count :]
    return lines
