"""Sets up `.venv` when it is missing or out of date, then becomes a command inside it.

The standard library only, and no syntax that keeps an old Python from saying that it is too old.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platforms

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
UNFINISHED = VENV / "unfinished"

# A release without a wheel would be compiled, for an hour or in vain. docopt is plain Python.
WHEELS_ONLY = ["--only-binary", ":all:", "--no-binary", "docopt"]
# The first that matches counts, as pip also finds no version when it cannot reach the index.
CAUSES = {
    r"no space left|quota exceeded": "The disk is full. Free 2 GB and try again.",
    r"certificate": "The package index's certificate was refused. Check your proxy and the clock.",
    r"connection (broken|refused|reset)|failed to (fetch|download)|timed out|could not fetch": (
        "The package index cannot be reached. Check the connection and try again."
    ),
    r"no matching distribution|no solution found|resolutionimpossible": (
        "The package index has no wheel of the package above that suits this machine."
    ),
}


def become(program, *arguments, extra=""):
    fault = platforms.machine_fault()
    if fault:
        sys.exit(fault)
    import fcntl  # not before, as Windows has none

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
    if program == "deskmate":  # so that its messages name a command that exists
        os.environ["DESKMATE_STARTED_AS"] = f"{Path(sys.argv[0]).parent}/start"
    path = VENV / "bin" / program
    os.execv(path, [str(path), *arguments, *sys.argv[1:]])


def _is_whole():
    return PYTHON.exists() and not UNFINISHED.exists()


def _install(requirement):
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr)
    uv = shutil.which("uv")
    if not _is_whole():
        _create(uv)
    UNFINISHED.touch()
    if uv:
        install = [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON]
    else:
        install = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    _run([*install, "--quiet", *WHEELS_ONLY, "--editable", requirement], "The reason is above.")
    UNFINISHED.unlink()


def _create(uv):
    python = platforms.suitable_python()
    if not (uv or python):
        sys.exit(f"{platforms.python_fault()} Install that, or uv, and try again.")
    shutil.rmtree(VENV, ignore_errors=True)
    VENV.mkdir(exist_ok=True)
    UNFINISHED.touch()
    if uv:
        choice = [python] if python else ["3.12", "--python-preference", "only-managed"]
        create = [uv, "venv", "--quiet", "--allow-existing", VENV, "--python", *choice]
        _run(create, f"Install Python {platforms.PYTHONS}.", causes={})
    else:
        _run([python, "-m", "venv", VENV], "On Debian or Ubuntu, install python3-venv.")


def _run(command, cure, causes=CAUSES):
    said = ""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, errors="replace", **pipes) as process:
        for line in process.stdout:
            sys.stderr.write(line)
            said += line
    if process.returncode:
        said = " ".join(said.lower().split())  # uv wraps its lines
        found = (cause for pattern, cause in causes.items() if re.search(pattern, said))
        sys.exit(f"The set-up failed. {next(found, cure)}")
