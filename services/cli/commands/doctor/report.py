"""Runs the checks in turn, and prints each finding as it comes."""

from collections.abc import AsyncIterator

from rich.console import Console
from rich.table import Table

from services.cli.commands.doctor import setup
from services.cli.commands.doctor.finding import Finding
from services.cli.commands.doctor.sound import check_sound
from services.cli.health import survey
from services.cli.output import Failure, advice
from services.runtime.settings import Settings
from services.runtime.supervisor import Supervisor
from services.storage.pairing import read_pairing

_STYLES = {"ok": "green", "note": "dim", "fault": "bold red"}
_PIPED_WIDTH = 10_000  # wide enough to keep each finding on one line, for grep
_DEVICE_CHECKS = {
    "audio": check_sound,
    "vision": setup.check_camera,
    "web": setup.check_port,
}


async def doctor(settings: Settings) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    failures = 0
    async for finding in _findings(settings):
        failures += finding.verdict == "fault"
        row = Table.grid(padding=(0, 2))
        row.add_column(width=5, style=_STYLES[finding.verdict])
        row.add_column(width=15)
        row.add_column(overflow="fold")
        row.add_row(finding.verdict, finding.subject, advice(finding.text))
        console.print(row)
    if failures:
        raise Failure(f"{failures} {'fault' if failures == 1 else 'faults'} to fix, as above.")


async def _findings(settings: Settings) -> AsyncIterator[Finding]:
    running = Supervisor(settings.paths).answers()
    checks = (setup.check_hardware, setup.check_models, setup.check_chat, setup.check_servers)
    for check in (_check_running_instance if running else _check_devices, *checks):
        async for finding in check(settings):
            yield finding


async def _check_devices(settings: Settings) -> AsyncIterator[Finding]:
    pairing = read_pairing(settings.paths)
    for service, check in _DEVICE_CHECKS.items():
        if not pairing.runs_here(service):
            yield Finding("note", service, "Not tried, as it runs on another machine.")
            continue
        async for finding in check(settings):
            yield finding


async def _check_running_instance(settings: Settings) -> AsyncIterator[Finding]:
    """Report the health of a running instance instead of checking the devices.

    The instance holds the devices and the port, so checking them directly would fail.
    """
    yield Finding("note", "devices", "In use by Deskmate. To try them, first run `deskmate down`.")
    in_use = Supervisor(settings.paths).settings()  # includes the flags that it was started with
    devices = {"audio": in_use.device, "vision": in_use.camera}
    for name, health in (await survey(settings.paths)).services.items():
        text = f"{health.state} {health.detail}"
        if health.state in ("ready", "starting"):
            yield Finding("ok", name, text)
        else:
            is_waiting_for_page = health.state == "unavailable" and devices.get(name) == "browser"
            yield Finding("note" if is_waiting_for_page else "fault", name, text)
