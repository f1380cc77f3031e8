"""What the user asked to have remembered, from one conversation to the next."""

from typing import Final, Literal

from pydantic import AwareDatetime

from schemas.base import Event, Value

MAX_FACTS: Final = 200
MAX_FACT_LENGTH: Final = 200  # characters


class Fact(Value):
    id: str
    at: AwareDatetime
    text: str  # in the user's own words: "my sister is Ana"


class FactsChanged(Event):
    """Every fact, oldest first. Sent after each change and on `state_requested`."""

    type: Literal["facts_changed"] = "facts_changed"
    facts: tuple[Fact, ...]


class FactsForgotten(Event):
    """These facts are deleted, and must be erased from the conversations and the logs."""

    type: Literal["facts_forgotten"] = "facts_forgotten"
    facts: tuple[Fact, ...]
    # If False, storing was only undone, so erase only what came after each fact was stored.
    everywhere: bool = True


class ForgetRequested(Event):
    """Delete this fact, and erase it from the conversations and the logs."""

    type: Literal["forget_requested"] = "forget_requested"
    id: str
