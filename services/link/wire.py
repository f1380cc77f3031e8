"""What the two ends say to each other. A message's first frame says which kind it is."""

import functools
import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, SecretStr, TypeAdapter, ValidationError

from schemas.base import Value
from schemas.codec import BadMessage
from schemas.events import EVENTS
from services.runtime.settings import Settings
from services.storage.pairing import Key, MachineName

EVENT, WORK = b"event", b"work"  # then the two frames of the bus
SUBSCRIBE, UNSUBSCRIBE = b"subscribe", b"unsubscribe"  # then a topic
NOTE = b"note"  # then one of the notes below, as JSON

OTHER_VERSION = "The two machines have different versions of Deskmate. Install the same on both."
# These name things that are attached to one machine. Keys and paths stay behind as well.
_NOT_HANDED_ON = frozenset({"microphone", "loudspeaker", "camera", "cam_debug", "resume"})


class Application(Value):
    """The one use of an invitation."""

    note: Literal["application"] = "application"
    vocabulary: str
    host_name: MachineName
    public_key: Key


class Hello(Value):
    """Opens each connection."""

    note: Literal["hello"] = "hello"
    vocabulary: str


class Refusal(Value):
    note: Literal["refusal"] = "refusal"
    reason: str


class Orders(Value):
    """The main machine's answer to an application or a hello, and its way to ask for a restart."""

    note: Literal["orders"] = "orders"
    name: MachineName
    services: tuple[str, ...]
    settings: dict[str, Any]
    restart: str | None = None

    @classmethod
    def of(cls, name: str, services: tuple[str, ...], settings: Settings) -> Self:
        private = {key for key, value in settings if isinstance(value, SecretStr | Path)}
        shared = settings.model_fields_set - private - _NOT_HANDED_ON
        values = settings.model_dump(mode="json", include=shared)
        return cls(name=name, services=services, settings=values)


class Handover(Value):
    """What `audio` must know wherever it runs. It comes before the orders that let it start."""

    note: Literal["handover"] = "handover"
    muted: bool
    steady_time_s: float = Field(allow_inf_nan=False)  # which segments are numbered by


class Serving(Value):
    """The answer to orders: the services that the settings there turn on."""

    note: Literal["serving"] = "serving"
    services: tuple[str, ...]


class Pulse(Value):
    note: Literal["pulse"] = "pulse"
    sent: float  # the sender's uptime
    echo: float | None  # `sent` of the last pulse that it received
    at: AwareDatetime


Note = Application | Hello | Refusal | Orders | Handover | Serving | Pulse
_NOTES: TypeAdapter[Note] = TypeAdapter(Annotated[Note, Field(discriminator="note")])


def frames_of(note: Note) -> list[bytes]:
    return [NOTE, note.model_dump_json().encode()]


def note_in(frames: list[bytes]) -> Note:
    try:
        return _NOTES.validate_json(frames[-1])
    except ValidationError as error:
        raise BadMessage(error.errors()[0]["msg"]) from None


@functools.cache
def vocabulary() -> str:
    """A digest of the events and their fields. With another, events would be dropped as bad."""
    words = sorted((topic, sorted(kind.model_fields)) for topic, kind in EVENTS.items())
    return hashlib.sha256(repr(words).encode()).hexdigest()[:16]
