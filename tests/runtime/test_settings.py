from pathlib import Path

import pytest

from services.runtime.settings import Settings, SettingsError, load_settings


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
def test_a_fault_names_the_file_and_the_key(file, text, complaint):
    file.write_text(text)
    with pytest.raises(SettingsError) as error:
        load_settings()
    assert str(file) in str(error.value)
    assert complaint in str(error.value)


def test_a_fault_in_the_environment_names_the_variable(monkeypatch):
    monkeypatch.setenv("DESKMATE_PORT", "high")
    with pytest.raises(SettingsError, match="DESKMATE_PORT cannot be 'high'"):
        load_settings()


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
