"""What a job needs to know of the conversation."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from schemas.actions import Action, Search
from schemas.conversation import Turn
from schemas.jobs import JobRequested


def earlier_turns(request: JobRequested) -> list[Turn]:
    """Those before the request, and the results that came in while it waited in the queue."""
    turns = request.turns
    asked = [index for index, turn in enumerate(turns) if turn.role == "user"]
    # A job's id starts with its turn's, which need not be the last one any more.
    own = [index for index in asked if request.job.id.startswith(f"{turns[index].id}-")]
    at = (own or asked or [len(turns)])[-1]
    return [*turns[:at], *(turn for turn in turns[at:] if turn.sources)]


def with_actions(turns: Sequence[Turn]) -> Iterator[tuple[Turn, Action | None]]:
    """Each turn with what it asked to have done, which is recorded on its reply."""
    for turn, reply in zip_longest(turns, turns[1:]):
        yield turn, reply.action if reply and turn.role == "user" else turn.action


def previous_question(turns: Sequence[Turn]) -> str:
    for turn, action in reversed(list(with_actions(turns))):
        if isinstance(action, Search) and action.query:
            return action.query
        if turn.role == "user" and action is None:
            return turn.text
    return ""
