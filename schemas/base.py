"""Base classes. Everything on the bus is immutable, and is validated when it is decoded."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

MAX_TEXT_LENGTH = 500  # characters: about half a minute of speech

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_LENGTH)
]


class Value(BaseModel):
    # Validators are built on first use, so a short command pays only for the events it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Event(Value):
    """Each subclass has a literal `type`, which is also its topic on the bus."""

    @classmethod
    def topic(cls) -> str:
        return str(cls.model_fields["type"].default)


class Work(Event):
    """An event that one worker takes from a queue. Subscribers only see that it was asked for."""
