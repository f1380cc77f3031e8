"""Other machines that run some of the services. The main machine is the broker's."""

from typing import Literal

from schemas.base import Event, Value


class Machine(Value):
    name: str
    connected: bool
    services: tuple[str, ...]  # the services assigned to it that the settings turn on


class MachinesChanged(Event):
    """Every paired machine. Sent after each change and on `state_requested`."""

    type: Literal["machines_changed"] = "machines_changed"
    machines: tuple[Machine, ...]


class RestartRequested(Event):
    """Restart a service that was given to another machine, with the settings as they now are."""

    type: Literal["restart_requested"] = "restart_requested"
    service: str


class UplinkChanged(Event):
    """Published only on a machine that has joined another, and repeated while it is connected."""

    type: Literal["uplink_changed"] = "uplink_changed"
    connection: str | None  # a new id after each reconnection; None while disconnected
