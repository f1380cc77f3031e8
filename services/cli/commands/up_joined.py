"""`up` on a machine that has joined another: run its services and show their health."""

import asyncio

from schemas.system import HEARTBEAT_S, Heartbeat, ServiceState
from services.cli.commands.later_models import fetching_later_models
from services.cli.commands.models import fetch, fit_to_machine, needed
from services.cli.console import disclosure
from services.cli.console.dialogue import ConsoleLine
from services.cli.console.terminal import show
from services.cli.health import connect
from services.cli.instance import running, sole_instance
from services.cli.tasks import first_to_end, run
from services.runtime.paths import Paths
from services.runtime.settings import Settings
from services.runtime.supervisor import Supervisor
from services.storage.pairing import Joined
from services.storage.uplink import read_uplink, uplink_file


def serve(settings: Settings, joined: Joined) -> None:
    with sole_instance(settings):
        uplink_file(settings.paths).unlink(missing_ok=True)  # left by a run that was killed
        show(*disclosure.describe_sources(), *disclosure.describe_hosts(settings))
        fit_to_machine(settings)
        fetch(settings, needed(settings, to_start=True))
        services = ", ".join(joined.services)
        show(
            ConsoleLine("note", f"Running {services} for {joined.host}. Talk there; Ctrl-C stops.")
        )
        with fetching_later_models(settings):
            run(_serve(settings, joined.name))


async def _serve(settings: Settings, name: str) -> None:
    paths = settings.paths
    async with running(settings) as supervisor:
        await first_to_end(_show_services(paths, name), _show_uplink(paths, supervisor))


async def _show_services(paths: Paths, machine: str) -> None:
    shown: dict[str, tuple[ServiceState, str]] = {}
    with connect(paths, "up") as bus:
        await bus.join([Heartbeat])
        async for envelope in bus:
            if (
                not isinstance(heartbeat := envelope.event, Heartbeat)
                or heartbeat.machine != machine
            ):
                continue
            if (
                shown.get(heartbeat.service) != (heartbeat.state, heartbeat.detail)
                and heartbeat.state != "starting"
            ):
                message = f"{heartbeat.service} is {heartbeat.state}. {heartbeat.detail}"
                show(ConsoleLine("note" if heartbeat.state == "ready" else "warning", message))
            shown[heartbeat.service] = (heartbeat.state, heartbeat.detail)


async def _show_uplink(paths: Paths, supervisor: Supervisor) -> None:
    """Show each change in the connection to the main machine. Returns after `deskmate down`."""
    shown: str | None = None
    while supervisor.answers():
        if (uplink := read_uplink(paths)) and uplink.fault != shown:
            shown = uplink.fault
            show(ConsoleLine("warning", shown) if shown else ConsoleLine("note", "Connected."))
        await asyncio.sleep(HEARTBEAT_S / 2)
