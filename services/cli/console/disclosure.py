"""The first lines printed at a start: where the settings came from, and what each host gets."""

import os

from schemas.machines import Machine
from services.cli.console.dialogue import ConsoleLine
from services.runtime.hosts import outflows, to_machine
from services.runtime.keys import Grant, grants, origin
from services.runtime.processes import PROCESSES, wanted
from services.runtime.settings import Settings
from services.runtime.settings_loader import read_sources
from services.runtime.settings_sources import DOTENV, from_dotenv
from services.storage.pairing import read_pairing


def describe_sources() -> list[ConsoleLine]:
    """A `.env` that holds no Deskmate setting is another project's, and is not mentioned."""
    lines = []
    if (dotenv := from_dotenv(Settings.model_fields)).values:
        lines.append(
            ConsoleLine("note", f"Read {dotenv.name}, which sets {', '.join(dotenv.values)}.")
        )
    elif os.path.isfile(DOTENV) and not os.access(DOTENV, os.R_OK):  # noqa: PTH113 (never raises)
        lines.append(
            ConsoleLine("note", f"{DOTENV.absolute()} was not read, for want of permission.")
        )
    return lines + [
        ConsoleLine("warning", _held_back(it)) for it in grants(read_sources()) if it.held_back
    ]


def describe_hosts(settings: Settings) -> list[ConsoleLine]:
    from services.tools.registry import tools

    pairing = read_pairing(settings.paths)
    processes = wanted(settings) if pairing.joined else PROCESSES.values()
    running = [process.name for process in processes if process.wanted(settings)]
    routes = [route for tool in tools().values() for route in tool.routes]
    flows = [flow for name in running for flow in outflows(settings, name, routes)]
    for it in pairing.admitted:
        flows.append(to_machine(Machine(name=it.name, connected=False, services=it.services)))
    gets: dict[str, list[str]] = {}
    for flow in flows:
        gets.setdefault(flow.host, []).append(flow.what)
    for grant in grants(read_sources()):
        host = next((it.host for it in flows if it.setting == grant.server.setting), None)
        if host and not grant.held_back:
            gets[host].append(f"Your {grant.key}, from {grant.source.name}")
    return [
        ConsoleLine("note", f"Sent to {host}: {'. '.join(dict.fromkeys(things))}.")
        for host, things in gets.items()
    ]


def _held_back(grant: Grant) -> str:
    server = grant.server
    return (
        f"{grant.key} from {grant.source.name} is not sent to {origin(server.url)}, which "
        f"{server.source.name} names: it was not given for that server. If it is meant for it, "
        f"set {server.setting} and {grant.key} in the same place."
    )
