"""`python -m services NAME` runs one service. supervisord restarts it unless it exits with 0."""

import asyncio
import faulthandler
import logging
import os
import pkgutil
import signal
import sys
import time
from collections.abc import Coroutine
from contextlib import nullcontext, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import BinaryIO, NoReturn

from services.runtime.bus import Address, Bus, hub
from services.runtime.crash_backoff import BETWEEN_STARTS_S, back_off
from services.runtime.files import write_private
from services.runtime.lifetime import claim, end_with_parent
from services.runtime.processes import (
    CONTROL_SOCKET,
    HUB_HOST,
    PROCESSES,
    SETTINGS_IN_USE,
    MachineRole,
    Process,
    limit_thread_pools,
    machine_role,
    wanted,
)
from services.runtime.settings import Settings, SettingsError
from services.runtime.settings_loader import load_settings
from services.runtime.shell import Shell

log = logging.getLogger("services")

LOG_BYTES = 5 * 2**20
SUPERVISOR_URL = os.environ.get("SUPERVISOR_SERVER_URL")


class ServiceLog(RotatingFileHandler):
    """A rotating log that also captures what native libraries print."""

    def _open(self) -> TextIOWrapper:
        stream = super()._open()
        for descriptor in (1, 2):
            os.dup2(stream.fileno(), descriptor)
        return stream


def main(name: str) -> NoReturn:
    if SUPERVISOR_URL:
        end_with_parent()
    try:
        settings = load_settings()
        process = next((it for it in wanted(settings) if it.name == name), None)
        if process is None:
            print(f"The settings turn {name} off.")
            sys.exit(0)
        role = machine_role(settings)
        lock = claim(settings.paths, name)
    except (SettingsError, OSError) as error:
        _exit_with_error(name, error)

    _open_log(process, settings)
    limit_thread_pools()
    os.nice(process.niceness)
    if SUPERVISOR_URL:
        with suppress(OSError):  # a full disk is no reason not to start
            write_private(settings.paths.run / SETTINGS_IN_USE, settings.model_dump_json())
        if name == role.hub_host:
            _link_control_socket(Path(SUPERVISOR_URL.removeprefix("unix://")), settings)
    work = _serve(process, settings, role, lock)
    try:
        # `asyncio.run` and an ordinary exit would both wait for a model to finish loading.
        asyncio.new_event_loop().run_until_complete(_until_stopped(work))
    except Exception:
        log.exception("crashed")
        os._exit(1)
    log.info("stopped on request")
    lock.truncate(0)
    os._exit(128 + signal.SIGTERM)


def _exit_with_error(name: str, error: Exception) -> NoReturn:
    print(error, file=sys.stderr, flush=True)
    if SUPERVISOR_URL:
        if name == HUB_HOST:  # the other services cannot work without the bus, so stop them all
            os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(BETWEEN_STARTS_S[0])
    sys.exit(1)


async def _until_stopped(work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    for stop in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
    with suppress(asyncio.CancelledError):
        await task


async def _serve(process: Process, settings: Settings, role: MachineRole, lock: BinaryIO) -> None:
    address = Address.ipc(settings.paths.run)
    hosting = hub(address) if process.name == HUB_HOST else nullcontext()
    with hosting, Bus(address, process.name) as bus:
        await back_off(lock, settings.paths, bus)
        if process.is_service:
            kind = await asyncio.to_thread(process.load)
            # Optional services hold devices, which must stay off while the hub is unreachable.
            await Shell(kind, settings, bus, loads_ahead=not process.optional, role=role).run()
        else:
            await pkgutil.resolve_name(process.entry_point)(settings)


def _open_log(process: Process, settings: Settings) -> None:
    file = settings.paths.logs / f"{process.name}.log"
    if sys.stderr.isatty():
        print(f"Logging to {file}", file=sys.stderr)
    os.dup(2)  # supervisord notices an exit at once only if its pipe closes then
    logging.basicConfig(
        level=settings.log_level.upper(),
        format="%(asctime)s %(levelname)s %(name)s: %(message)s",
        handlers=[ServiceLog(file, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")],
    )
    logging.getLogger("httpx").setLevel(logging.WARNING)  # its URLs hold queries and passwords
    logging.captureWarnings(True)
    faulthandler.enable()


def _link_control_socket(socket: Path, settings: Settings) -> None:
    """Commands look for the socket in the home, but a checkout's supervisord listens elsewhere."""
    link = settings.paths.run / CONTROL_SOCKET
    if link.resolve() != socket.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(socket)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PROCESSES:
        sys.exit(f"usage: python -m services {'|'.join(PROCESSES)}")
    main(sys.argv[1])
