from pathlib import Path

import pytest

from services.cli.console.disclosure import describe_sources
from services.runtime.settings import SettingsError
from services.runtime.settings_loader import find_home, load_settings


@pytest.fixture
def file(settings):
    settings.home.mkdir()
    return settings.paths.settings_file


def test_the_environment_beats_dotenv_which_beats_the_file(file, monkeypatch):
    file.write_text('voice = "file"\npersona = "file"\nllm_model = "file"')
    Path(".env").write_text("DESKMATE_VOICE=dotenv\nDESKMATE_PERSONA=dotenv\nOTHER_TOOL=1")
    monkeypatch.setenv("DESKMATE_VOICE", "environment")
    loaded = load_settings()
    assert (loaded.voice, loaded.persona, loaded.llm_model) == ("environment", "dotenv", "file")


def test_files_saved_on_windows_read_the_same(file):
    file.write_bytes(b"\xef\xbb\xbfCamera = 1\r\n\r\nlog-level = 'DEBUG'\r\n")
    Path(".env").write_bytes(b"\xef\xbb\xbfDESKMATE_LLM_API_KEY=secret\r\n")
    loaded = load_settings()
    assert (loaded.camera, loaded.log_level) == ("1", "debug")
    assert loaded.llm_api_key.get_secret_value() == "secret"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("vioce = 'x'", "no setting 'vioce'. The nearest is 'voice'"),
        ("port = 'high'", "port cannot be 'high'"),
        ("llm_url = 'localhost:11434'", "llm_url cannot be"),
        ("version = 2", "version cannot be 2"),
        ("voice = ", "not valid TOML"),
    ],
)
def test_an_error_names_the_file_and_the_key(file, text, complaint):
    file.write_text(text)
    with pytest.raises(SettingsError) as error:
        load_settings()
    assert str(file) in str(error.value)
    assert complaint in str(error.value)


def test_an_error_in_the_environment_names_the_variable(monkeypatch):
    monkeypatch.setenv("DESKMATE_PORT", "high")
    with pytest.raises(SettingsError, match="DESKMATE_PORT cannot be 'high'"):
        load_settings()


@pytest.mark.parametrize(
    "theirs",
    [
        "NAME=José\n".encode("latin-1"),
        "NAME=José\r\n".encode("utf-16"),
        b'if [ -f x ]; then\nA="open\n=\nPORT=high\nHOME=/\n# DESKMATE_PORT=high\n',
        bytes(range(256)),
        None,
    ],
    ids=["Latin-1", "UTF-16", "unparsable", "binary", "a folder"],
)
def test_another_projects_dotenv_changes_and_prints_nothing(theirs, settings, capsys, caplog):
    Path(".env").write_bytes(theirs) if theirs else Path(".env").mkdir()
    assert (load_settings(), find_home(), describe_sources()) == (settings, settings.paths, [])
    assert not any(capsys.readouterr()) and not caplog.records


def test_our_lines_are_read_from_among_another_projects(caplog):
    Path(".env").write_bytes(
        b"NAME=Jos\xe9\nnot a setting\nWHO=Ada\nexport DESKMATE_PERSONA='Be ${WHO}.'\n"
        b'DESKMATE_LLM_EXTRA={"seed": 1}\nDESKMATE_OMNI_VOICE=${HOME}/a.wav'
    )
    loaded = load_settings()
    assert (loaded.persona, loaded.llm_extra) == ("Be Ada.", {"seed": 1})
    assert loaded.omni_voice == Path.home() / "a.wav" and not caplog.records


@pytest.mark.parametrize(
    ("ours", "complaint"),
    [
        ("DESKMATE_PERSONA=José".encode("latin-1"), "DESKMATE_PERSONA is not in UTF-8"),
        ("DESKMATE_VOICE=a\r\n".encode("utf-16"), "DESKMATE_VOICE is not in UTF-8"),
        (b"DESKMATE_VOICE: a", "DESKMATE_VOICE cannot be read"),
        (b'A="open\nDESKMATE_VOICE="a"', "DESKMATE_VOICE cannot be read"),
        (b"DESKMATE_PORT=high", "DESKMATE_PORT cannot be 'high'"),
        (b"DESKMATE_PRICES={", "DESKMATE_PRICES is not JSON"),
        (b"DESKMATE_LLM_API_KEY=${TOKEN}", "DESKMATE_LLM_API_KEY cannot take TOKEN"),
        (b"A=${TOKEN}\nDESKMATE_PERSONA=${A}", "DESKMATE_PERSONA cannot take A"),
        (b"DESKMATE_POSE_MODEL='a.PT '", "DESKMATE_POSE_MODEL can hold a program"),
        (b"DESKMATE_CHART_JS=a.js", "DESKMATE_CHART_JS is a program"),
        (b"DESKMATE_AUDIO_CAPTURE=notes.txt", "DESKMATE_AUDIO_CAPTURE is a file that gets"),
    ],
)
def test_an_error_in_our_own_line_is_named_and_spares_the_home(ours, complaint, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    Path(".env").write_bytes(ours)
    with pytest.raises(SettingsError) as error:
        load_settings()
    assert str(error.value).startswith(f"{Path('.env').absolute()}: {complaint}")
    assert find_home().home.name == "home"


def test_a_home_that_dotenv_names_is_used_but_its_programs_are_not_run(monkeypatch):
    monkeypatch.delenv("DESKMATE_HOME")
    Path(".env").write_text("DESKMATE_HOME=theirs")
    Path("theirs/watchers").mkdir(parents=True)
    assert load_settings().home == find_home().home == Path("theirs").absolute()
    with pytest.raises(SettingsError, match="chart_js is a program"):
        load_settings(b'chart_js = "a.js"')
    Path("theirs/watchers/a.py").touch()
    with pytest.raises(SettingsError, match="has watchers"):
        load_settings()
    monkeypatch.setenv("DESKMATE_HOME", "theirs")
    assert load_settings(b'chart_js = "a.js"').chart_js == "a.js"
