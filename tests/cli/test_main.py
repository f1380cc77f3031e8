import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from services.cli.arguments import parse
from services.cli.main import main
from services.tools.registry import tools


@pytest.fixture(autouse=True)
def own_process_state(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("status", "Start it with `deskmate`"),
        ("say hello", "Start it with `deskmate`"),
        ("restart asr", "Start it with `deskmate`"),
        ("tail", "Start it with `deskmate`"),
        ("record talk", "Start it with `deskmate`"),
        ("logs", "Start Deskmate"),
        ("--port 70000", "--port cannot be"),
        ("up --llm-url nowhere", "--llm-url cannot be"),
        ("--no-audio --llm-model smolm2-135m", "smollm2-135m"),
        ("replay absent --into broker", "Check the path"),
        ("replay notes.wav --into broker", "deskmate record"),
        ("replay notes.wav --into ears", "asr"),
        ("replay notes.wav --into robot", "the real robot"),
        ("replay notes.wav --into link", "other machines"),
        ("models remove wisper-tiny", "whisper-tiny"),
        ("demo --wav absent/demo.wav", "folder that exists"),
        ("bench absent", "Check the path"),
        ("bench -n 0", "-n"),
        ("see absent.mp4", "absent.mp4"),
    ],
)
def test_an_error_is_one_line_with_the_fix(command, fix, capsys):
    Path("notes.wav").write_text("not a recording")
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert fix in line


def test_errors_and_help_name_the_command_as_it_was_typed(monkeypatch, capsys):
    monkeypatch.setenv("DESKMATE_STARTED_AS", "scripts/start")
    assert main(["status"]) == 1
    with pytest.raises(SystemExit):
        main(["restart"])
    errors = capsys.readouterr().err
    assert "with `scripts/start`" in errors and "`scripts/start restart --help`" in errors


def test_status_gives_json_with_nothing_running_and_a_broken_settings_file(settings, capsys):
    settings.home.mkdir()
    settings.paths.settings_file.write_text("voice = ")
    assert main(["status", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["services"] == {}


def test_flags_count_before_or_after_the_command():
    args = parse(["--no-cam", "demo", "--llm-model", "m"])
    assert (args.command, args.cam, args.llm_model) == ("demo", False, "m")
    assert "audio" not in args
    assert parse(["--no-audio"]).command == "up"


def test_logs_are_merged_by_time_and_cannot_steer_the_terminal(settings, capsys):
    logs = settings.paths.logs
    (logs / "asr.log").write_text(
        "2030-01-01 10:00:00,000 one\ntwo\n2030-01-01 10:00:02,000 four\n"
    )
    (logs / "tts.log").write_bytes(b"2030-01-01 10:00:01,000 \x1b[2J\xff three\n")
    assert main(["logs", "-n", "3"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[-1] for line in lines] == ["two", "three", "four"]
    assert all(line.isprintable() for line in lines)


def test_the_last_lines_of_a_long_log_keep_the_time_of_their_traceback(settings, capsys):
    logs, chatter = settings.paths.logs, "2030-01-01 10:00:04,000 DEBG fd 7 closed\n"
    (logs / "asr.log").write_text("2030-01-01 10:00:01,000 early\n" * 1000)
    (logs / "supervisord.log").write_text("2030-01-01 10:00:03,000 last\n" + chatter * 9)
    (logs / "tts.log").write_text("2030-01-01 10:00:02,000 crashed\n" + "frame\n" * 9 + "Error\n")
    assert main(["logs", "-n", "3"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[-1] for line in lines] == ["frame", "Error", "last"]


def test_models_marks_those_in_use(capsys):
    assert main(["models", "--no-audio", "--no-cam", "--llm-model", "smollm2-135m"]) == 0
    marked = {line.split()[1] for line in capsys.readouterr().out.splitlines() if line[0] == "*"}
    assert {"smollm2-135m", "minilm"} <= marked and "silero-vad" not in marked


def test_tools_lists_the_registry_with_nothing_running(capsys):
    assert main(["tools"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines if line[0] != " "] == list(tools())


def test_tools_gives_schemas_and_the_hosts_that_the_settings_lead_to(capsys):
    os.environ["DESKMATE_SEARXNG_URL"] = "https://search.example"
    os.environ["DESKMATE_LLM_URL"] = "https://chat.example/v1"
    assert main(["tools", "--json"]) == 0
    listed = {tool["name"]: tool for tool in json.loads(capsys.readouterr().out)}
    senders = {name: tool["sends_to"] for name, tool in listed.items() if tool["sends_to"]}
    assert list(listed) == list(tools()) and senders == {"search": ["search.example"]}
    assert listed["watch"]["arguments"]["required"] == ["when"]


@pytest.mark.parametrize(
    ("command", "heavy"), [("--help", "pydantic"), ("status", "numpy"), ("status", "filelock")]
)
def test_short_commands_import_nothing_heavy(command, heavy):
    code = f"from services.cli.main import main; main([{command!r}])"
    run = subprocess.run([sys.executable, "-X", "importtime", "-c", code], capture_output=True)
    assert b"argparse" in run.stderr and heavy.encode() not in run.stderr
