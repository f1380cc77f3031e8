"""No systemd runs here, so `systemctl` is a script. systemd's own parser reads the unit."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from services.cli.commands import autostart
from services.cli.main import main
from services.runtime.settings import Location

AWKWARD = 'a b %h 100% $HOME it\'s "é" \\n;'


@pytest.fixture(autouse=True)
def user(own_home, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    script(tmp_path / "systemctl", f'echo "$@" >> {tmp_path}/calls')


def script(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


def units():
    return sorted(Path.home().glob(".config/systemd/user/**/*.service"))


def test_systemd_reads_back_the_paths_that_were_meant(tmp_path, monkeypatch):
    analyze = shutil.which("systemd-analyze", path=os.defpath)
    if not analyze:
        pytest.skip("needs systemd-analyze")
    program = script(tmp_path / AWKWARD / "deskmate", 'echo ran "$@"')
    monkeypatch.setattr(autostart, "program", lambda: program)
    monkeypatch.setenv("DESKMATE_HOME", AWKWARD)
    assert main(["autostart", "on"]) == 0
    (unit,) = units()
    assert Path("calls").read_text() == f"--user daemon-reload\n--user enable {unit.name}\n"

    def verify(level):
        environment = {"XDG_RUNTIME_DIR": tmp_path, "HOME": tmp_path, "SYSTEMD_LOG_LEVEL": level}
        command = [analyze, "--user", "--man=no", "verify", unit]
        return subprocess.run(command, env=environment, check=True, capture_output=True, text=True)

    assert unit.name not in verify("warning").stderr
    understood = verify("debug").stdout
    assert f"Environment: DESKMATE_HOME={tmp_path / AWKWARD}\n" in understood
    assert "StandardOutput: null" in understood
    (line,) = re.findall("Command Line: (.*)", understood)
    # It is shown quoted for a shell, and before "$$" has become "$".
    words = shlex.split(line.replace(r"\$\$", "$"))
    assert subprocess.check_output(words, text=True) == "ran up\n"


def test_each_home_is_turned_on_and_off_alone(monkeypatch, settings, capsys):
    monkeypatch.setattr(Location.model_fields["home"], "default", settings.home)
    assert main(["autostart", "on"]) == main(["autostart", "on"]) == 0
    (usual,) = units()
    assert usual.name == "deskmate.service"
    monkeypatch.setenv("DESKMATE_HOME", "second")
    assert main(["autostart", "on"]) == 0
    (second,) = set(units()) - {usual}
    (second.parent / "default.target.wants").mkdir()
    (second.parent / "default.target.wants" / second.name).symlink_to(second)
    Path("second").mkdir(exist_ok=True)
    Path("second/settings.toml").write_text("broken = ")
    Path("systemctl").unlink()
    assert main(["autostart", "off"]) == main(["autostart", "off"]) == 0
    assert units() == [usual]
    assert "was not on" in capsys.readouterr().out


def test_no_setting_is_copied_and_those_that_a_login_lacks_are_named(monkeypatch, settings, capsys):
    settings.home.mkdir()
    settings.paths.settings_file.write_text('models = "/the/files/own"')
    monkeypatch.delenv("DESKMATE_MODELS")
    monkeypatch.setenv("DESKMATE_SERPER_API_KEY", "secret")
    Path(".env").write_text("DESKMATE_CAM=false")
    assert main(["autostart", "on"]) == 0
    assert not re.search("secret|MODELS", units()[0].read_text())
    assert re.search("will lack: cam, .*serper_api_key. Put them in", capsys.readouterr().out)


@pytest.mark.parametrize("refusal", [None, "Failed to connect to bus"])
def test_without_systemd_it_says_what_to_do_and_leaves_nothing(refusal, tmp_path, capsys):
    Path("systemctl").unlink()
    if refusal:
        script(tmp_path / "systemctl", f"echo {refusal} >&2; exit 1")
    assert main(["autostart", "on"]) == 1
    assert re.search(f"{refusal or 'no systemctl'}.*startup programs", capsys.readouterr().err)
    assert units() == []


def test_a_path_cannot_add_a_line_to_the_unit(monkeypatch, capsys):
    monkeypatch.setenv("DESKMATE_HOME", "one\nExecStartPre=two")
    assert main(["autostart", "on"]) == 1
    assert "Rename it" in capsys.readouterr().err
    assert units() == []


def test_on_macos_it_is_a_launchd_agent(tmp_path, monkeypatch):
    program = autostart.program()
    monkeypatch.setattr(autostart, "program", lambda: program)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("DESKMATE_HOME", f"{AWKWARD} <&>")
    assert main(["autostart", "on"]) == 0
    (file,) = tmp_path.glob("Library/LaunchAgents/*")
    agent = plistlib.loads(file.read_bytes())
    assert (agent["Label"], agent["RunAtLoad"]) == (file.stem, True)
    assert agent["ProgramArguments"] == [str(program), "up"]
    assert agent["EnvironmentVariables"]["DESKMATE_HOME"] == f"{tmp_path}/{AWKWARD} <&>"
    assert Path(agent["StandardErrorPath"]).parent.is_dir()
    assert "StandardOutPath" not in agent
    assert main(["autostart", "off"]) == 0
    assert not file.exists()
