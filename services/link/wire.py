"""The protocol between two paired machines. A message's first frame gives its kind."""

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
CONTROL = b"note"  # then one of the control messages below, as JSON

OTHER_VERSION = "The two machines have different versions of Deskmate. Install the same on both."
# These settings belong to one machine, so they are not shared. Nor are API keys and paths.
_NOT_SHARED = frozenset({"microphone", "loudspeaker", "camera", "cam_debug", "resume"})


class JoinRequest(Value):
    """A machine's request to join, which uses up its invitation."""

    note: Literal["application"] = "application"
    vocabulary: str
    host_name: MachineName
    public_key: Key


class Hello(Value):
    """Opens each connection."""

    note: Literal["hello"] = "hello"
    vocabulary: str


class Rejection(Value):
    note: Literal["refusal"] = "refusal"
    reason: str


class Assignment(Value):
    """The services and settings that the main machine assigns to a joined machine.

    It answers a `JoinRequest` or a `Hello`, and is sent again to request a restart.
    """

    note: Literal["orders"] = "orders"
    name: MachineName
    services: tuple[str, ...]
    settings: dict[str, Any]
    restart: str | None = None

    @classmethod
    def of(cls, name: str, services: tuple[str, ...], settings: Settings) -> Self:
        private = {key for key, value in settings if isinstance(value, SecretStr | Path)}
        shared = settings.model_fields_set - private - _NOT_SHARED
        values = settings.model_dump(mode="json", include=shared)
        return cls(name=name, services=services, settings=values)


class AudioHandover(Value):
    """The state that moves with `audio`. It is sent before the `Assignment` that starts it."""

    note: Literal["handover"] = "handover"
    muted: bool
    steady_time_s: float = Field(allow_inf_nan=False)  # segments are numbered by it


class RunningServices(Value):
    """Answers an `Assignment` with the services that the joined machine's settings turn on."""

    note: Literal["serving"] = "serving"
    services: tuple[str, ...]


class Pulse(Value):
    note: Literal["pulse"] = "pulse"
    sent: float  # the sender's uptime
    echo: float | None  # `sent` of the last pulse that it received
    at: AwareDatetime


ControlMessage = (
    JoinRequest | Hello | Rejection | Assignment | AudioHandover | RunningServices | Pulse
)
_CONTROL_MESSAGES: TypeAdapter[ControlMessage] = TypeAdapter(
    Annotated[ControlMessage, Field(discriminator="note")]
)


def frames_of(message: ControlMessage) -> list[bytes]:
    return [CONTROL, message.model_dump_json().encode()]


def parse_control(frames: list[bytes]) -> ControlMessage:
    try:
        return _CONTROL_MESSAGES.validate_json(frames[-1])
    except ValidationError as error:
        raise BadMessage(error.errors()[0]["msg"]) from None


@functools.cache
def schema_digest() -> str:
    """A digest of the events and their fields. Both ends must match, or events get dropped."""
    words = sorted((topic, sorted(kind.model_fields)) for topic, kind in EVENTS.items())
    return hashlib.sha256(repr(words).encode()).hexdigest()[:16]
