"""Starts an instance under supervisord, and leaves nothing of it behind."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from pydantic import SecretStr

from services.cli.output import Failure
from services.runtime.lifetime import AlreadyRunning, claim
from services.runtime.processes import CONTROL_SOCKET, HUB_HOST, PROCESSES, supervisord_conf, wanted
from services.runtime.settings import Settings
from services.runtime.settings_loader import load_settings
from services.runtime.settings_sources import overriding
from services.runtime.supervisor import POLL_S, NotRunning, Supervisor


def _environment(settings: Settings) -> dict[str, str]:
    """Adds what a service would not find by itself. The settings file stays free to be edited."""
    found, environment = load_settings(), dict(os.environ)
    for name, value in settings.model_dump(mode="json").items():
        ours = getattr(settings, name)
        # The camera's default follows the device, so a changed device must not drag it along.
        if ours != getattr(found, name) or (name == "camera" and settings.device != found.device):
            given = ours.get_secret_value() if isinstance(ours, SecretStr) else value
            text = given if isinstance(given, str) else json.dumps(given)
            environment |= overriding(name, text, "Deskmate, for this run")
    return environment


def plain(user: Settings) -> Settings:
    """For a scripted talk: always listening, through the usual services, with nothing moving."""
    usual = {"input": "vad", "device": "sound-card", "omni_url": None, "robot_url": None}
    return user.model_copy(update=usual | {"cam": False})


@contextmanager
def throwaway_home(user: Settings) -> Iterator[Settings]:
    """The user's settings, but not their conversations, triggers, watchers or page."""
    with tempfile.TemporaryDirectory(prefix="deskmate-") as home:
        # An empty home has no latest conversation, so this overrules any that the user named.
        own = {"home": Path(home), "port": 0, "page_address": None, "resume": "latest"}
        settings = user.model_copy(update=own)
        settings.paths.settings_file.symlink_to(user.paths.settings_file)
        yield settings


@contextmanager
def sole_instance(settings: Settings) -> Iterator[None]:
    """Refuse a home that is in use, by `deskmate` or by a checkout's supervisord."""
    with claim(settings.paths, "deskmate"):
        claim(settings.paths, HUB_HOST).close()
        if Supervisor(settings.paths).answers():
            raise AlreadyRunning(settings.home)
        yield


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Supervisor]:
    """The services are being started when the block begins, and are gone after it."""
    supervisor = Supervisor(settings.paths)
    log = settings.paths.logs / "supervisord.log"
    with _spawn(settings, log) as child:  # leaving closes its lifeline, and waits for it
        try:
            while not supervisor.answers():
                if child.poll() is not None:
                    raise Failure(f"supervisord did not start: {log.read_text()[-300:]}")
                await asyncio.sleep(POLL_S)
            yield supervisor
        finally:
            with suppress(NotRunning):
                supervisor.shut_down()
    if child.returncode:
        raise Failure(f"supervisord died, so all has stopped. Its log is {log}.")


def _spawn(settings: Settings, log: Path) -> subprocess.Popen[bytes]:
    (settings.paths.run / CONTROL_SOCKET).unlink(missing_ok=True)
    conf = settings.paths.run / "supervisord.conf"
    # Paths go by way of the environment, as the file's syntax gives "%" and ";" a meaning.
    places = {"RUN_FOLDER": str(settings.paths.run), "RUN_PYTHON": shlex.quote(sys.executable)}
    text = supervisord_conf(PROCESSES.values(), "%(ENV_RUN_FOLDER)s", "%(ENV_RUN_PYTHON)s")
    # Those that are off cost nothing at the start, but can be turned on later.
    off = sorted(PROCESSES.keys() - {process.name for process in wanted(settings)})
    conf.write_text(text + "".join(f"\n[program:{name}]\nautostart=false\n" for name in off))
    log.write_text("\n")  # a full disk shows here: supervisord could not say so
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "services.cli.supervise", "-c", conf],
            env=_environment(settings) | places,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C is ours to act on
        )
