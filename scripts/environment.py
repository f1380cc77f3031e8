"""Sets up `.venv` when it is missing or out of date, then becomes a command inside it.

The standard library only, and no syntax that keeps an old Python from saying that it is too old.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
UNFINISHED = VENV / "unfinished"


def become(program, *arguments, extra=""):
    project = ROOT / "pyproject.toml"
    stamp = VENV / f"installed-{extra or 'plain'}"
    wanted = hashlib.sha256(bytes(ROOT) + project.read_bytes()).hexdigest()
    with project.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a second command waits for the first one's set-up
        if not (_is_whole() and stamp.exists() and stamp.read_text() == wanted):
            try:
                _install(f"{ROOT}[{extra}]" if extra else ROOT)
            except KeyboardInterrupt:
                sys.exit("The set-up was interrupted. It will be redone next time.")
            stamp.write_text(wanted)
            (VENV / "installed-plain").write_text(wanted)
    path = VENV / "bin" / program
    os.execv(path, [str(path), *arguments, *sys.argv[1:]])


def _is_whole():
    return PYTHON.exists() and not UNFINISHED.exists()


def _install(requirement):
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr)
    uv, python = shutil.which("uv"), _recent_python()
    if not (uv or python):
        sys.exit("Deskmate needs Python 3.11 or later. Install that, or uv, and try again.")
    if not _is_whole():
        shutil.rmtree(VENV, ignore_errors=True)
    VENV.mkdir(exist_ok=True)
    UNFINISHED.touch()
    if uv:
        if not PYTHON.exists():
            create = [uv, "venv", "--quiet", "--allow-existing", "--python", python or "3.12", VENV]
            _run(create, "Install Python 3.11 or later.")
        install = [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON]
    else:
        _run([python, "-m", "venv", VENV], "On Debian or Ubuntu, install python3-venv.")
        install = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    _run([*install, "--quiet", "--editable", requirement], "Check the connection and try again.")
    UNFINISHED.unlink()


def _recent_python():
    if sys.version_info >= (3, 11):  # noqa: UP036
        return sys.executable
    return next(filter(None, (shutil.which(f"python3.{minor}") for minor in range(11, 20))), None)


def _run(command, cure):
    if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"The set-up failed. {cure}")
