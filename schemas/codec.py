"""The one codec: an event in its envelope, as msgpack."""

from datetime import datetime
from typing import Final, Literal

import msgpack
from pydantic import SerializeAsAny, field_validator

from schemas.base import Event, Value
from schemas.events import EVENTS

MAX_MESSAGE_BYTES: Final = 8 * 2**20


class BadMessage(ValueError):
    """The bytes are not an event that this version knows."""


class Envelope(Value):
    version: Literal[1] = 1
    source: str
    seq: int  # counts this source's events of this type, so any subscriber can see a gap
    time: float  # Unix seconds on the main machine's clock: `link` stamps what comes from others
    event: SerializeAsAny[Event]

    @field_validator("event", mode="before")
    @classmethod
    def _by_tag(cls, event: object) -> Event:
        """Look up the class by its tag, as a validator for the whole union slows each start."""
        if isinstance(event, Event):
            return event
        tag = event.get("type") if isinstance(event, dict) else None
        if not isinstance(tag, str) or tag not in EVENTS:
            raise ValueError(f"unknown event type {tag!r}")
        return EVENTS[tag].model_validate(event)


def encode(envelope: Envelope) -> bytes:
    return bytes(
        msgpack.packb(envelope.model_dump(), default=datetime.isoformat, unicode_errors="replace")
    )


def decode(message: bytes) -> Envelope:
    try:
        return Envelope.model_validate(msgpack.unpackb(message))
    except (ValueError, msgpack.UnpackException) as error:
        raise BadMessage(str(error) or type(error).__name__) from error
