"""Starts an instance under supervisord, and stops all its processes afterwards."""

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
    """The services' environment, with an override for each setting that they would not load.

    Other settings are not passed on, so that later edits of the settings file take effect.
    """
    found, environment = load_settings(), dict(os.environ)
    for name, value in settings.model_dump(mode="json").items():
        ours = getattr(settings, name)
        # The camera's default follows the device, so pin the camera if the device is overridden.
        if ours != getattr(found, name) or (name == "camera" and settings.device != found.device):
            given = ours.get_secret_value() if isinstance(ours, SecretStr) else value
            text = given if isinstance(given, str) else json.dumps(given)
            environment |= overriding(name, text, "Deskmate, for this run")
    return environment


def scripted_settings(user: Settings) -> Settings:
    """Settings for a scripted conversation: always listening, with no camera, robot or omni."""
    usual = {"input": "vad", "device": "sound-card", "omni_url": None, "robot_url": None}
    return user.model_copy(update=usual | {"cam": False})


@contextmanager
def throwaway_home(user: Settings) -> Iterator[Settings]:
    """The user's settings, but not their conversations, triggers, watchers or page."""
    with tempfile.TemporaryDirectory(prefix="deskmate-") as home:
        # An empty home has no latest conversation, so "latest" cancels the user's `resume`.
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
    """The services are starting when the block begins, and have stopped when it ends."""
    supervisor = Supervisor(settings.paths)
    log = settings.paths.logs / "supervisord.log"
    with _spawn(settings, log) as child:  # on exit, closes its stdin and waits for it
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
    # Paths are passed in the environment, because "%" and ";" are special in the file's syntax.
    places = {"RUN_FOLDER": str(settings.paths.run), "RUN_PYTHON": shlex.quote(sys.executable)}
    text = supervisord_conf(PROCESSES.values(), "%(ENV_RUN_FOLDER)s", "%(ENV_RUN_PYTHON)s")
    # Services that are off are listed but not started, so that they can be turned on later.
    off = sorted(PROCESSES.keys() - {process.name for process in wanted(settings)})
    conf.write_text(text + "".join(f"\n[program:{name}]\nautostart=false\n" for name in off))
    log.write_text("\n")  # fails here if the disk is full, which supervisord could not report
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "services.cli.supervise", "-c", conf],
            env=_environment(settings) | places,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that Ctrl-C reaches only this command
        )
