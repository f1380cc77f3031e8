"""Groups a conversation's turns."""

from collections.abc import Iterator, Sequence

from schemas.conversation import Turn


def exchanges(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    """Each of the user's turns, with all that was said until their next."""
    starts = [place for place, turn in enumerate(turns) if turn.role == "user" or not place]
    return (turns[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))


def before(turns: Sequence[Turn], turn_id: str | None) -> Sequence[Turn]:
    """Without the last exchange if it is this turn's own, as when the user has gone on with it.

    A reply to the first half of any turn goes too, as the reply to the whole has taken its place.
    """
    standing: list[Turn] = []
    for turn in turns:
        while turn.role == "user" and standing and standing[-1].id.startswith(f"{turn.id}."):
            standing.pop()
        standing.append(turn)
    asked = [place for place, turn in enumerate(standing) if turn.role == "user"]
    return standing[: asked[-1]] if asked and standing[asked[-1]].id == turn_id else standing
