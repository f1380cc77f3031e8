"""Groups a conversation's turns."""

from collections.abc import Iterator, Sequence

from schemas.conversation import Turn


def exchanges(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    """Groups each user turn with everything said before the next user turn."""
    starts = [index for index, turn in enumerate(turns) if turn.role == "user" or not index]
    return (turns[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))


def before(turns: Sequence[Turn], turn_id: str | None) -> Sequence[Turn]:
    """The history before a turn.

    If the user paused and then continued the turn, its first half is already in the history, and is
    left out. So is a reply to the first half of any turn, because the reply to the whole turn has
    replaced it.
    """
    kept: list[Turn] = []
    for turn in turns:
        while turn.role == "user" and kept and kept[-1].id.startswith(f"{turn.id}."):
            kept.pop()
        kept.append(turn)
    user_indexes = [index for index, turn in enumerate(kept) if turn.role == "user"]
    return (
        kept[: user_indexes[-1]] if user_indexes and kept[user_indexes[-1]].id == turn_id else kept
    )
