"""`status`, `restart` and `down`."""

import asyncio
import dataclasses
import json
from contextlib import suppress
from datetime import datetime, timedelta

from schemas.machines import MachinesChanged, RestartRequested
from schemas.settings import SettingsChanged
from schemas.triggers import Timer, Trigger
from services.cli.health import (
    ANSWER_TIMEOUT_S,
    Survey,
    connect,
    is_acceptable,
    survey,
    until_loaded,
)
from services.cli.output import Failure, advice, one_line
from services.runtime.paths import Paths
from services.runtime.processes import PROCESSES
from services.runtime.supervisor import NotRunning, Supervisor
from services.storage.pairing import LINK, read_pairing

# Announcing a restart takes milliseconds, unless the broker itself is what needs restarting.
ANNOUNCE_TIMEOUT_S = 0.5
WEEKDAY_ONLY_WITHIN = timedelta(days=6)  # beyond this, a weekday alone is ambiguous


async def status(paths: Paths, as_json: bool) -> None:
    try:
        found = await survey(paths)
    except NotRunning:
        if as_json:
            print(_as_json(Survey({})))
        raise
    print(_as_json(found) if as_json else _as_table(found))
    if failing := [
        name for name, health in found.services.items() if not is_acceptable(name, health)
    ]:
        raise Failure(f"Not ready: {', '.join(failing)}.")


async def restart(paths: Paths, name: str) -> None:
    supervisor = Supervisor(paths)
    names, pairing = supervisor.processes(), read_pairing(paths)
    if name not in PROCESSES or (pairing.joined and not pairing.runs_here(name)):
        raise Failure(f"This instance has no service {name!r}. It has {', '.join(names)}.")
    if machine := pairing.machine_of(name):
        await _restart_remote(paths, name)
    else:
        if not pairing.joined and name in names and names[name]["pid"]:
            await _announce_restart(paths, name)
        supervisor.restart(name)
    if not (health := (await until_loaded(paths, name)).get(name)):
        raise Failure(f"The settings turn {name} off.")
    where = f" on {machine}" if machine else ""
    outcome = advice(f"{name} is {health.state}{where}. {health.detail}")
    if not is_acceptable(name, health):
        raise Failure(outcome)
    print(outcome)


async def _announce_restart(paths: Paths, name: str) -> None:
    """Announce a deliberate restart, so that the terminal does not report it as a crash."""
    with connect(paths, "restart") as bus, suppress(TimeoutError):
        async with asyncio.timeout(ANNOUNCE_TIMEOUT_S):
            await bus.join([SettingsChanged])
            bus.publish(SettingsChanged(restarting=(name,), edited=False))
            # Wait until the event has passed through the hub, which may be about to stop.
            await bus.receive()


async def _restart_remote(paths: Paths, name: str) -> None:
    """Ask `link` to restart a service on a paired machine.

    Once `link` replies with the list of machines, no more events arrive from the old process.
    """
    try:
        with connect(paths, "restart") as bus:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                await bus.join([MachinesChanged])
                bus.publish(RestartRequested(service=name))
                await bus.receive()
    except TimeoutError:
        raise Failure(f"{LINK} does not answer. Try `deskmate restart {LINK}`.") from None


def down(paths: Paths) -> None:
    try:
        Supervisor(paths).shut_down()
    except NotRunning:
        print("Deskmate was not running.")
    else:
        print("Deskmate has stopped.")


def _as_json(found: Survey) -> str:
    return json.dumps(
        {
            "services": {name: dataclasses.asdict(it) for name, it in found.services.items()},
            "triggers": [trigger.model_dump(mode="json") for trigger in found.triggers],
            "alerts": [alert.model_dump(mode="json") for alert in found.alerts],
            "lists": {},
            "page": found.page,
        }
    )


def _as_table(found: Survey) -> str:
    lines = []
    for name, health in found.services.items():
        where = f"On {health.machine}." if health.machine else ""
        detail = advice(f"{where} {health.detail}")
        if health.bad_messages or health.lost_messages:
            detail += f" ({health.bad_messages} bad messages, {health.lost_messages} lost)"
        lines.append(f"{name:<11} {health.state:<12} {health.pid or '':>7}  {detail}".rstrip())
    for trigger in found.triggers:
        lines.append(f"{'trigger':<11} {one_line(trigger.description)}{_timing(trigger)}")
    if found.page:
        lines.append(f"{'page':<11} {one_line(found.page)}")
    return "\n".join(lines)


def _timing(trigger: Trigger) -> str:
    """When a timer is due, leaving out what its description already says."""
    if not isinstance(trigger.rule, Timer):
        return ""
    if trigger.due is None:
        left = f", {timedelta(seconds=round(trigger.left_s))} left" if trigger.left_s else ""
        return f" (paused{left})"
    due, schedule = trigger.due.astimezone(), trigger.rule.schedule
    is_near = abs(due - datetime.now().astimezone()) < WEEKDAY_ONLY_WITHIN
    day = f"{due:%a}" if is_near else f"{due:%a %Y-%m-%d}"
    if schedule and schedule.start.time() == due.time():
        return f" (next on {day})" if schedule.recurrence else ""
    return f" (due {day} {due:%H:%M:%S})"
