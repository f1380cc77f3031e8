import json
from pathlib import Path

import pytest

from services.runtime.settings import PAGE_SETTINGS, SettingsError
from services.runtime.settings_loader import load_settings
from services.storage.pairing import Admitted, Pairing, write_pairing
from services.web.settings.form import describe, fixed, shown
from services.web.settings.proposal import MAX_CHARACTERS, SettingChange, propose

KEYED = b'llm_url = "https://one.example/v1"\nllm_api_key = "sk-secret"\n'


def changed(toml=b"", **values):
    """As from a page that shows the file as it is."""
    now = load_settings(toml)
    changes = {key: SettingChange(was=shown(now, key), to=to) for key, to in values.items()}
    return propose(toml, changes).after


def refusal(toml=b"", **values):
    with pytest.raises(SettingsError) as error:
        changed(toml, **values)
    return error.value.setting, str(error.value)


def test_values_are_trimmed_and_a_blank_is_the_default(settings):
    after = changed(b'persona = "Gruff."', persona=" \n", wake_phrase=" Hello Ada ", voice_speed=2)
    assert (after.persona, after.wake_phrase) == (settings.persona, "Hello Ada")
    assert after.voice_speed == 2


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("input", "push to talk", "The nearest is 'push-to-talk'"),
        ("wake_phrase", "Hi", "too short"),
        ("voice_speed", 3, "less than or equal to 2"),
        ("llm_url", "localhost:11434", "llm_url cannot be 'localhost:11434'"),
        ("persona", "a" * (MAX_CHARACTERS + 1), "4,000 characters"),
    ],
)
def test_a_bad_value_is_refused_by_name(key, value, complaint):
    setting, text = refusal(**{key: value})
    assert setting == key and complaint in text


def test_a_setting_that_is_not_on_the_page_cannot_be_set_from_it():
    with pytest.raises(SettingsError, match="cannot set 'asr_url'"):
        propose(b"", {"asr_url": SettingChange(was=None, to="https://two.example")})


def test_a_fixed_value_says_what_fixed_it_and_cannot_be_changed(monkeypatch):
    Path(".env").write_text("deskmate_voice=a\nDESKMATE_PERSONA=\nDESKMATE_LANGUAGE=de")
    monkeypatch.setenv("DESKMATE_LANGUAGE", "fr")
    monkeypatch.setenv("DESKMATE_CAM", "False")
    monkeypatch.setenv("DESKMATE_CAM_SET_BY", "the flag `--no-cam`")
    assert {key: source for key, source in fixed().items() if key in PAGE_SETTINGS} == {
        "voice": "`DESKMATE_VOICE` in `.env`",
        "language": "`DESKMATE_LANGUAGE` in the environment",
        "cam": "the flag `--no-cam`",
    }
    assert refusal(cam=True) == ("cam", "cam is fixed by the flag `--no-cam`.")


def test_a_value_edited_by_hand_meanwhile_is_not_overwritten_unseen():
    with pytest.raises(SettingsError, match="changed to '2' meanwhile"):
        propose(b"camera = 2", {"camera": SettingChange(was="0", to="1")})


def test_the_page_is_sent_no_key_and_no_password():
    toml = KEYED.replace(b"//one", b"//ana:secret@one")
    form = json.dumps(describe(load_settings(toml)), ensure_ascii=False)
    assert "secret@" not in form and "sk-" not in form and "https://•••@one.example/v1" in form
    assert "in place of the dots" in refusal(toml, llm_url="https://•••@two.example/v1")[1]


@pytest.mark.parametrize(
    "url", ["https://two.example/v1", "http://one.example/v1", "https://one.example:8443/v1"]
)
def test_a_saved_key_does_not_follow_the_url_to_another_server(url):
    assert refusal(KEYED, llm_url=url)[0] == "llm_api_key"
    assert changed(KEYED, llm_url=url, llm_api_key=None).llm_api_key is None
    assert changed(KEYED, llm_url=url, llm_api_key="new").llm_api_key.get_secret_value() == "new"


def test_a_key_stays_for_the_same_server_but_not_by_way_of_the_embedded_one():
    assert changed(KEYED, llm_url="https://ONE.example:443/v2").llm_api_key
    assert refusal(KEYED, llm_url="")[0] == "llm_api_key"
    left_behind = b'llm_api_key = "sk-secret"'
    assert refusal(left_behind, llm_url="https://two.example")[0] == "llm_api_key"


@pytest.mark.parametrize("toml", [b"", KEYED])
def test_a_key_is_not_saved_for_a_server_that_is_named_elsewhere(toml):
    Path(".env").write_text("DESKMATE_LLM_URL=https://two.example")
    setting, text = refusal(toml, llm_api_key="for two")
    assert setting == "llm_api_key" and "`DESKMATE_LLM_URL` in `.env`" in text


@pytest.mark.parametrize("flaw", ["\u200b", "\n", "\x1b", "\x7f", "\0"], ids=ascii)
def test_a_key_with_an_invisible_character_is_marked_and_not_shown(flaw):
    setting, text = refusal(KEYED, llm_api_key=f"sk-{flaw}sesame")
    assert setting == "llm_api_key" and "sesame" not in text


def test_nor_do_the_keys_that_the_page_cannot_change(monkeypatch):
    for_jobs = b'llm_url = "https://one.example"\nbackground_api_key = "k"\n'
    assert "background_api_key" in refusal(for_jobs, llm_url="https://two.example")[1]
    assert changed(
        for_jobs + b'background_url = "https://one.example"', llm_url="http://two.example"
    )
    monkeypatch.setenv("DESKMATE_LLM_API_KEY", "k")
    assert "DESKMATE_LLM_API_KEY" in refusal(llm_url="https://two.example")[1]


def test_the_chat_server_is_not_cleared_under_a_service_on_another_machine(settings):
    served = b'llm_url = "https://one.example/v1"'
    assert changed(served, llm_url="").llm_url is None
    keys = {"our_secret_key": "a" * 40, "their_public_key": "b" * 40}
    attic = Admitted(name="attic", services=("foreground",), interface="*", port=1, **keys)
    write_pairing(settings.paths, Pairing(admitted=(attic,)))
    setting, text = refusal(served, llm_url="")
    assert setting == "llm_url" and "deskmate unpair attic" in text
    assert changed(served, llm_url="https://two.example/v1").llm_url
