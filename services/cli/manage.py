"""`status`, `restart` and `down`."""

import dataclasses
import json

from services.cli.health import Survey, survey, until_loaded, will_do
from services.cli.output import Failure, one_line
from services.runtime.control import NotRunning, Supervisor
from services.runtime.paths import Paths


async def status(paths: Paths, as_json: bool) -> None:
    try:
        found = await survey(paths)
    except NotRunning:
        if as_json:
            print(_as_json(Survey({}, ())))
        raise
    print(_as_json(found) if as_json else _as_table(found))
    if failing := [name for name, health in found.services.items() if not will_do(name, health)]:
        raise Failure(f"Not ready: {', '.join(failing)}.")


async def restart(paths: Paths, name: str) -> None:
    supervisor = Supervisor(paths)
    if name not in (names := supervisor.processes()):
        raise Failure(f"This instance has no service {name!r}. It has {', '.join(names)}.")
    supervisor.restart(name)
    health = (await until_loaded(paths, name))[name]
    outcome = one_line(f"{name} is {health.state}. {health.detail}")
    if not will_do(name, health):
        raise Failure(outcome)
    print(outcome)


def down(paths: Paths) -> None:
    try:
        Supervisor(paths).shut_down()
    except NotRunning:
        print("Deskmate was not running.")
    else:
        print("Deskmate has stopped.")


def _as_json(found: Survey) -> str:
    services = {name: dataclasses.asdict(health) for name, health in found.services.items()}
    triggers = [trigger.model_dump(mode="json") for trigger in found.triggers]
    return json.dumps({"services": services, "triggers": triggers, "page": found.page})


def _as_table(found: Survey) -> str:
    lines = []
    for name, health in found.services.items():
        detail = one_line(health.detail)
        if health.bad_messages or health.lost_messages:
            detail += f" ({health.bad_messages} bad messages, {health.lost_messages} lost)"
        lines.append(f"{name:<11} {health.state:<12} {health.pid or '':>7}  {detail}".rstrip())
    for trigger in found.triggers:
        due = f" (due {trigger.due.astimezone():%a %H:%M:%S})" if trigger.due else ""
        lines.append(f"{'trigger':<11} {one_line(trigger.description)}{due}")
    if found.page:
        lines.append(f"{'page':<11} {one_line(found.page)}")
    return "\n".join(lines)
