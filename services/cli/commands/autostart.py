"""`autostart`: run `up` at login, as a systemd user unit or a launchd agent.

Both discard standard output, because it contains the conversation and the page's token.
"""

import hashlib
import os
import plistlib
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from services.cli.output import Failure, print_advice
from services.runtime.command_name import STARTED_AS, program
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.runtime.settings import Location, Settings
from services.runtime.settings_loader import read_sources, read_variables
from services.runtime.settings_sources import variable

_UNIT = """\
[Unit]
Description=Deskmate
After=pipewire.service pipewire-pulse.service pulseaudio.service
StartLimitIntervalSec=600
StartLimitBurst=5

[Service]
ExecStart=/bin/sh -c {script}
Environment={environment}
WorkingDirectory=/
StandardOutput=null
StandardError=journal
SyslogIdentifier=deskmate
KillMode=mixed
Restart=on-failure
RestartSec=15

[Install]
WantedBy=default.target
"""


class _Systemd:
    def __init__(self, paths: Paths) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / f"{_name(paths)}.service"
        self.errors = f"`journalctl --user -u {self.file.stem}`"

    def install(self, environment: Mapping[str, str]) -> None:
        _systemctl("daemon-reload")  # `enable` alone succeeds even where systemd is not running
        # Through a shell, as systemd refuses a program whose path has a quote or a backslash.
        script = _quoted(f"exec {shlex.quote(str(program()))} up").replace("$", "$$")
        variables = " ".join(_quoted(f"{name}={value}") for name, value in environment.items())
        _write(self.file, _UNIT.format(script=script, environment=variables))
        _systemctl("enable", self.file.name)

    def remove(self) -> None:
        (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)
        self.file.unlink()
        with suppress(Failure):  # removing the files is enough, even if systemd is not running
            _systemctl("daemon-reload")


class _Launchd:
    """launchd reads the LaunchAgents folder at each login, so writing the file is enough."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.file = Path.home() / "Library" / "LaunchAgents" / f"local.{_name(paths)}.plist"

    @property
    def errors(self) -> str:
        return str(self._paths.logs / "autostart.txt")

    def install(self, environment: Mapping[str, str]) -> None:
        agent = {
            "Label": self.file.stem,
            "ProgramArguments": [str(program()), "up"],
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "ProcessType": "Interactive",  # otherwise launchd throttles the CPU
            "StandardErrorPath": self.errors,
        }
        _write(self.file, plistlib.dumps(agent).decode())

    def remove(self) -> None:
        self.file.unlink()


def turn_on(settings: Settings) -> None:
    environment = _environment(settings)
    for path in (str(program()), *environment.values()):
        if any(it < " " or "\ud800" <= it <= "\udfff" for it in path):
            raise Failure(f"{path!r} has a character that a login item cannot hold. Rename it.")
    manager = _manager(settings.paths)
    manager.install(environment)
    print_advice(f"Deskmate will start at your next login, by {manager.file}.")
    print_advice(f"If it does not, see {manager.errors}. `deskmate status` gives the page's link.")
    given = (name for source in read_variables() for name in source.values)
    if omitted := sorted({name for name in given if variable(name) not in environment}):
        print_advice(
            "A login has no flags, shell variables or .env, so it will lack: "
            f"{', '.join(omitted)}. Put them in {settings.paths.settings_file}."
        )


def turn_off(paths: Paths) -> None:
    manager = _manager(paths)
    if manager.file.exists():
        manager.remove()
        print_advice("Deskmate will not start at login. `deskmate down` stops it if it is running.")
    else:
        print_advice(f"Autostart was not on for {paths.home}.")


def _manager(paths: Paths) -> _Systemd | _Launchd:
    return _Launchd(paths) if sys.platform == "darwin" else _Systemd(paths)


def _name(paths: Paths) -> str:
    """Each home directory is a separate instance, so each gets its own unit name."""
    home = paths.home.resolve()
    if home == Location.model_fields["home"].default.resolve():
        return "deskmate"
    return f"deskmate-{hashlib.sha256(bytes(home)).hexdigest()[:8]}"


def _environment(settings: Settings) -> dict[str, str]:
    """Return the login item's environment variables, which hold only paths.

    A copy of any other setting would override the settings file, and might be a secret key.
    """
    environment = {variable("home"): str(settings.home)}
    models_source = next((it for it in read_sources() if "models" in it.values), None)
    if not models_source or models_source.name != str(settings.paths.settings_file):
        environment[variable("models")] = str(settings.models)
    if started_as := os.environ.get(STARTED_AS):
        environment[STARTED_AS] = str(Path(started_as).absolute())
    return environment


def _quoted(word: str) -> str:
    """Quote one word for a unit file, where "%" starts a specifier and must be doubled."""
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_private(file, text)


def _systemctl(*arguments: str) -> None:
    try:
        completed = subprocess.run(
            ["systemctl", "--user", *arguments], capture_output=True, text=True
        )
    except FileNotFoundError:
        cause = "there is no systemctl"
    else:
        if not completed.returncode:
            return
        cause = completed.stderr.strip().rstrip(".")
    raise Failure(
        f"Autostart needs your systemd user session: {cause}. Run this from your desktop, "
        f"or add `{shlex.quote(str(program()))} up` to its startup programs."
    )
