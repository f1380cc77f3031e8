"""Runs the checks in turn, and prints each finding as it comes."""

from collections.abc import AsyncIterator

from rich.console import Console
from rich.table import Table

from services.cli.doctor import surroundings
from services.cli.doctor.finding import Finding
from services.cli.doctor.sound import check_sound
from services.cli.health import survey
from services.cli.output import Failure, one_line
from services.runtime.control import Supervisor
from services.runtime.settings import Settings

_STYLES = {"ok": "green", "note": "dim", "fault": "bold red"}
_PIPED_WIDTH = 10_000  # one finding a line, for grep


async def doctor(settings: Settings) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    faults = 0
    async for finding in _findings(settings):
        faults += finding.verdict == "fault"
        row = Table.grid(padding=(0, 2))
        row.add_column(width=5, style=_STYLES[finding.verdict])
        row.add_column(width=15)
        row.add_column(overflow="fold")
        row.add_row(finding.verdict, finding.subject, one_line(finding.text))
        console.print(row)
    if faults:
        raise Failure(f"{faults} {'fault' if faults == 1 else 'faults'} to mend, as above.")


async def _findings(settings: Settings) -> AsyncIterator[Finding]:
    devices = (check_sound, surroundings.check_camera, surroundings.check_port)
    checks = (surroundings.check_models, surroundings.check_chat, surroundings.check_servers)
    running = Supervisor(settings.paths).answers()
    for check in (_ask_the_instance, *checks) if running else (*devices, *checks):
        async for finding in check(settings):
            yield finding


async def _ask_the_instance(settings: Settings) -> AsyncIterator[Finding]:
    """It holds the devices and the port, which would therefore seem to be at fault."""
    yield Finding("note", "devices", "In use by Deskmate. To try them, first run `deskmate down`.")
    for name, health in (await survey(settings.paths)).services.items():
        well = health.state in ("ready", "starting")
        yield Finding("ok" if well else "fault", name, f"{health.state} {health.detail}")
