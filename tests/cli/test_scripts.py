"""`scripts/start` with real installers, on a project that needs nothing from the network."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    assert not os.path.exists("broken")
    name, needs = "toy-1-py3-none-any.whl", os.getenv("NEEDS", "")
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        shown = "os.getpid(), os.environ['DESKMATE_STARTED_AS'], *sys.argv[1:]"
        wheel.writestr("toy.py", f"import os, sys\\ndef main(): print({shown})")
        info = {
            "METADATA": "Metadata-Version: 2.1\\nName: toy\\nVersion: 1\\n" + needs,
            "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
            "entry_points.txt": "[console_scripts]\\ndeskmate = toy:main\\n",
            "RECORD": "",
        }
        for file, text in info.items():
            wheel.writestr("toy-1.dist-info/" + file, text)
    return name
"""


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_it_sets_up_when_it_must_and_becomes_the_command(slow, installer, tmp_path):
    if installer == "uv" and not shutil.which("uv"):
        pytest.skip("uv is not installed")
    root = tmp_path / "a checkout"
    shutil.copytree(SCRIPTS, root / "scripts")
    (root / "pyproject.toml").write_text(PYPROJECT)
    (root / "backend.py").write_text(BACKEND)
    environment = os.environ | {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "PIP_NO_INDEX": "1"}
    if installer == "pip":
        environment["PATH"] = str(tmp_path)

    def start(cause="", **more):
        command = [sys.executable, "a checkout/scripts/start", "say", "two words"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment | more, text=True, **pipes) as process:
            output, remarks = process.communicate()
        expected = f"{process.pid} a checkout/scripts/start say two words\n"
        assert output == ("" if process.returncode else expected), remarks
        assert cause in remarks.rstrip().rpartition("\n")[2], remarks
        return process.returncode, "Setting up" in remarks

    assert start() == (0, True)
    assert start() == (0, False)
    (root / "pyproject.toml").write_text(PYPROJECT + "# changed\n")
    (root / "broken").touch()
    assert start("The reason is above") == (1, True)
    (root / "broken").unlink()
    needs = {"NEEDS": "Requires-Dist: absent\n"}
    assert start("no wheel", **needs) == (1, True)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        uv = {"UV_OFFLINE": "0", "UV_INDEX_URL": index, "UV_HTTP_RETRIES": "0"}
        pip = {"PIP_NO_INDEX": "0", "PIP_INDEX_URL": index, "PIP_RETRIES": "1"}
        alone = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "NO_PROXY": "127.0.0.1"}
        assert start("connection", **needs, **uv, **pip, **alone) == (1, True)
    (root / "pyproject.toml").write_text(PYPROJECT)
    assert start() == (0, True)  # though it matches the last set-up that finished
