"""The health of the processes."""

from typing import Literal

from schemas.base import Event
from schemas.privacy import Outflow

HEARTBEAT_S = 1.0
SILENT_S = 3.5 * HEARTBEAT_S  # three missed beats: the service counts as gone
FIRST_BEAT_S = 30.0  # a service imports its libraries before it first beats

ServiceState = Literal["starting", "ready", "unavailable"]


class Ping(Event):
    """Sent to oneself through the hub: its return proves that both directions work."""

    type: Literal["ping"] = "ping"
    nonce: str


class Heartbeat(Event):
    """Sent every second, at each change of state, and on `state_requested`."""

    type: Literal["heartbeat"] = "heartbeat"
    service: str
    pid: int  # on its own machine; 0 when `link` speaks for one that is not heard
    state: ServiceState
    detail: str = ""  # the cause and the fix, when unavailable
    bad_messages: int = 0
    lost_messages: int = 0
    outflows: tuple[Outflow, ...] = ()  # what this process sends off its machine
    machine: str | None = None  # the paired machine that it runs on; None beside the broker


class StateRequested(Event):
    """A service or a command has connected. Every owner of state publishes it again."""

    type: Literal["state_requested"] = "state_requested"


class Notice(Event):
    """A problem that the user should read about, with its cause and its fix."""

    type: Literal["notice"] = "notice"
    text: str
