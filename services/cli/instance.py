"""Starts an instance under supervisord, and leaves nothing of it behind."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from services.cli.control import POLL_S, NotRunning, Supervisor
from services.cli.output import Failure
from services.runtime.lifetime import AlreadyRunning, claim
from services.runtime.processes import CONTROL_SOCKET, supervisord_conf, wanted
from services.runtime.settings import Settings
from services.runtime.shell import HUB_HOST


def environment(settings: Settings) -> dict[str, str]:
    """The environment in which a service loads these very settings."""
    values = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    if settings.llm_api_key:
        values["llm_api_key"] = settings.llm_api_key.get_secret_value()
    values.pop("version", None)
    return os.environ | {
        f"DESKMATE_{name.upper()}": value if isinstance(value, str) else json.dumps(value)
        for name, value in values.items()
    }


@contextmanager
def throwaway_home(settings: Settings) -> Iterator[Settings]:
    """The same settings, with none of the user's conversations, triggers or watchers."""
    with tempfile.TemporaryDirectory(prefix="deskmate-") as home:
        yield settings.model_copy(update={"home": Path(home)})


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


def _spawn(settings: Settings, log: Path) -> subprocess.Popen[bytes]:
    (settings.paths.run / CONTROL_SOCKET).unlink(missing_ok=True)
    conf = settings.paths.run / "supervisord.conf"
    conf.write_text(supervisord_conf(wanted(settings), sys.executable), encoding="utf-8")
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "services.cli.supervise", "-c", conf],
            env={"PATH": os.defpath} | environment(settings),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C is ours to act on
        )
