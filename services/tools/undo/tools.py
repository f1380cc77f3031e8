"""Undoes the latest change, whichever tool made it."""

from schemas.base import Value
from schemas.jobs import Job
from services.text.patterns import pattern
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.state import State
from services.tools.tool import Arguments, Ask, Outcome, Reading, Refused, Request, Tool

_UNDO = pattern(r"\b(?:undo|revert)\b")
_BACK = pattern(
    r"\b(?:reverse (?:that|it)|(?:put|bring|change|set|take) (?:it|that|them) back|"
    r"restore (?:it|that|them))\b"
)
# These and `_BACK` only mean undo straight after a change. Otherwise they are conversation.
_RETRACTION = pattern(
    r"\b(?:never ?mind|(?:scratch|scrap|forget|forget about) (?:that|it)|don't (?:bother|do that)|"
    r"changed my mind|didn't (?:mean|want) (?:that|to)|(?:that was|that's|my) (?:a )?mistake)\b"
)
_FILLER = COURTESY_WORDS | vocabulary(
    "no not oh oops wait sorry this last change thing action what did done one after all about"
)


class Undo(Arguments):
    """Take back the latest change: a timer or fact that was set, changed or deleted, or a chart."""


class Undone(Value):
    undone: str


def read(request: Request) -> Reading | None:
    rest, undoes = _UNDO.subn("", request.text)
    rest, retracts = _RETRACTION.subn("", _BACK.sub("never mind", rest))
    changes = [result.call.tool for result in request.state.last_results if result.changed]
    if not ((undoes or (retracts and changes)) and _FILLER.issuperset(words(rest))):
        return None
    # After an undo, "put it back" does not ask to go further back.
    return Reading([Undo()], sure=bool(undoes) or "undo" not in changes)


def run(undo: Undo, state: State) -> Outcome[Undone]:
    if not state.changes:
        raise Refused("There's nothing to undo.")
    change = state.changes[-1]
    if not (state.confirmed or any(turns[0].id == change.turn_id for turns in state.recent)):
        raise Ask(
            f"My last change was to {change.doing}. Should I undo that?", options=[("", undo)]
        )
    # Rows are matched by id, because a job that has finished leaves a chart with the same id.
    added_ids = {row.id for row in change.after}
    remaining = [row for row in state.rows if row.id in added_ids]
    lasting_ids = {row.id for row in change.after if not isinstance(row, Job)}
    has_expired = not lasting_ids <= {row.id for row in remaining}
    if has_expired or not (remaining or change.before or change.inverse):
        raise Refused(f"It's too late to undo my last change, which was to {change.doing}.")
    return Outcome(
        f"Okay, I've undone my last change, which was to {change.doing}.",
        Undone(undone=change.doing),
        doing=f"undo my last change, which was to {change.doing}",
        save=change.before,
        delete=remaining,
        events=change.inverse,
        is_undo=True,
    )


TOOLS = [
    Tool(
        name="undo",
        arguments=Undo,
        result=Undone,
        effect="changes",
        examples=("Undo that.", "Oops, put it back."),
        cue=pattern(f"{_UNDO.pattern}|{_BACK.pattern}|{_RETRACTION.pattern}"),
        read=read,
        run=run,
        ability="undo a change",
    )
]
