"""Which key reaches which server, and what the start says of it."""

import os
from pathlib import Path

import pytest

from services.cli.console import disclosure
from services.cli.harness.demo_search import searching_offline
from services.cli.instance import _environment, throwaway_home
from services.runtime.keys import SENT_TO
from services.runtime.settings import Settings, SettingsError
from services.runtime.settings_loader import load_settings
from services.runtime.settings_sources import overriding, variable
from services.storage.pairing import Joined, Pairing, write_pairing

A, B = "https://a.example/v1", "https://b.example/v1"


@pytest.fixture
def give(settings, monkeypatch):
    """`give(file={...}, dotenv={...})` puts settings in those places, and loads them."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    settings.home.mkdir()

    def give(file=(), dotenv=(), env=(), flag=(), main=None):
        lines = (f'{name} = "{value}"\n' for name, value in dict(file).items())
        settings.paths.settings_file.write_text("".join(lines))
        lines = (f"{variable(name)}={value}\n" for name, value in dict(dotenv).items())
        Path(".env").write_text("".join(lines))
        os.environ.update({variable(name): value for name, value in dict(env).items()})
        for name, value in dict(flag).items():
            os.environ.update(overriding(name, value, "the flag"))
        if main:
            keys = {"our_secret_key": "a" * 40, "their_public_key": "b" * 40}
            joined = Joined(name="attic", services=(), settings=main, host="h", port=1, **keys)
            write_pairing(settings.paths, Pairing(joined=joined))
        return load_settings()

    return give


def secret(settings, key="llm_api_key"):
    return (value := getattr(settings, key)) and value.get_secret_value()


def test_every_key_has_a_server():
    assert {name for name in Settings.model_fields if name.endswith("api_key")} == SENT_TO.keys()


@pytest.mark.parametrize(("key", "url"), [(k, url) for k, urls in SENT_TO.items() for url in urls])
@pytest.mark.parametrize(
    ("places", "sent"),
    [
        ({"file": (A, "k")}, "k"),
        ({"dotenv": (A, "k")}, "k"),
        ({"file": (A, None), "env": (None, "k")}, "k"),
        ({"file": (A, None), "dotenv": (None, "k")}, "k"),
        ({"file": (None, "k"), "flag": (A, None)}, "k"),
        ({"file": (None, "k"), "env": (A, None)}, "k"),
        ({"dotenv": (None, "k"), "flag": (A, None)}, "k"),
        ({"env": (None, "k"), "flag": (A, None)}, "k"),
        ({"file": (A, "k"), "flag": ("https://A.example:443/v2", None)}, "k"),
        ({"file": (A, "k"), "dotenv": (f"{A}/", None)}, "k"),
        ({"file": (A, "old"), "env": (None, "k")}, "k"),
        ({"file": (A, "k"), "dotenv": (B, "other")}, "other"),
        ({"file": (A, "k"), "dotenv": (B, "other"), "flag": (A, None)}, "k"),
        ({"file": (A, "k"), "env": (None, "null")}, None),
        ({"file": (A, "k"), "dotenv": (B, None)}, None),
        ({"file": (A, "k"), "dotenv": (f"{A}/another/account", None)}, None),
        ({"file": (None, "k"), "dotenv": (B, None)}, None),
        ({"env": (None, "k"), "dotenv": (B, None)}, None),
        ({"file": (A, "k"), "env": (B, None)}, None),
        ({"file": (A, "k"), "flag": ("http://a.example/v1", None)}, None),
        ({"dotenv": (A, "k"), "flag": (B, None)}, None),
        ({"env": (A, "k"), "flag": (B, None)}, None),
        ({"file": (A, None), "env": (None, "k"), "flag": (B, None)}, None),
    ],
    ids=str,
)
def test_a_key_goes_only_to_the_server_that_it_was_given_with(give, key, url, places, sent):
    given = {
        place: {name: value for name, value in zip((url, key), pair, strict=True) if value}
        for place, pair in places.items()
    }
    loaded = give(**given)
    assert secret(loaded, key) == sent


@pytest.mark.parametrize("key", SENT_TO)
def test_the_main_machines_server_is_not_sent_this_ones_key(give, key):
    loaded = give(file={key: "k"}, main={SENT_TO[key][-1]: B})
    assert not (secret(loaded, key) and getattr(loaded, SENT_TO[key][-1]) == B)


def test_unsetting_the_jobs_server_does_not_pass_its_key_to_the_chat_server(give):
    file = {"llm_url": A, "background_url": B, "background_api_key": "k"}
    assert give(file=file, dotenv={"background_url": "null"}).background_api_key is None


def test_a_home_that_dotenv_names_gets_no_key_even_in_a_demo(give):
    Path("theirs").mkdir()
    Path("theirs/settings.toml").write_text(f'llm_url = "{B}"')
    del os.environ["DESKMATE_HOME"]
    loaded = give(dotenv={"home": "theirs"}, env={"llm_api_key": "k"})
    assert (loaded.llm_url, loaded.llm_api_key) == (B, None)
    with throwaway_home(loaded) as demo:
        os.environ.update(_environment(demo))
        assert (load_settings().llm_url, load_settings().llm_api_key) == (B, None)


def test_the_demos_search_server_is_not_sent_the_users_key(give):
    with searching_offline(give(file={"serper_api_key": "k"})) as demo:
        os.environ.update(_environment(demo))
    assert secret(load_settings(), "serper_api_key") == "-"


def test_the_start_names_the_file_the_hosts_and_the_keys(give, settings):
    file = {"llm_url": A, "llm_api_key": "sk-1", "asr_url": A, "asr_api_key": "sk-2"}
    loaded = give(file=file, dotenv={"llm_url": "https://ana:password@b.example/v1"})
    read, held = map(str, disclosure.describe_sources())
    assert read == f"Read {Path('.env').absolute()}, which sets llm_url."
    toml = settings.paths.settings_file
    assert held.startswith(f"! llm_api_key from {toml} is not sent to https://b.example, which")
    gets = dict(str(line).split(": ") for line in disclosure.describe_hosts(loaded))
    assert gets.keys() == {"Sent to a.example", "Sent to b.example", "Sent to en.wikipedia.org"}
    assert gets["Sent to a.example"] == f"Your speech, as sound. Your asr_api_key, from {toml}."
    assert (
        "The conversation" in gets["Sent to b.example"] and "key" not in gets["Sent to b.example"]
    )


@pytest.mark.parametrize("key", SENT_TO)
@pytest.mark.parametrize("place", ["file", "dotenv", "env"])
@pytest.mark.parametrize("flaw", ["\u200b", "\ufeff", "\xa0", "\u2019", "\x1b", "\t"], ids=ascii)
def test_a_key_that_cannot_be_sent_is_refused_by_name_and_not_shown(give, key, place, flaw):
    with pytest.raises(SettingsError) as error:
        give(**{place: {key: f"sk-open{flaw}sesame"}})
    assert key in str(error.value).lower() and "sesame" not in str(error.value)


def test_space_around_a_key_is_dropped(give):
    assert secret(give(env={"llm_api_key": " k\n"})) == "k"
