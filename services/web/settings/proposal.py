"""Validates a change of settings from the page. Nothing is written here."""

from dataclasses import dataclass
from typing import Literal

from schemas.base import Value
from services.chat.endpoint import on_one_machine
from services.runtime.keys import SENT_TO, grants, origin, server_of
from services.runtime.service import Unavailable
from services.runtime.settings import PAGE_SETTINGS, Settings, SettingsError
from services.runtime.settings_loader import load_settings, nearest, read_sources
from services.runtime.settings_sources import SettingsSource
from services.storage.pairing import read_pairing
from services.web.settings.form import HIDDEN_LOGIN, Entry, fixed, shown
from services.web.settings.writer import edited

MAX_CHARACTERS = 4_000  # of one value; a persona this long fills a quarter of the model's context


class SettingChange(Value):
    was: Entry  # as the page showed it
    to: Entry  # blank for the default


class SettingsSubmitted(Value):
    type: Literal["settings_submitted"] = "settings_submitted"
    changes: dict[str, SettingChange]


@dataclass(frozen=True)
class Proposal:
    before: Settings
    after: Settings
    toml: bytes


def propose(toml: bytes, changes: dict[str, SettingChange]) -> Proposal:
    """Raises `SettingsError`, naming the invalid setting."""
    before = load_settings(toml)
    values = {key: _checked(key, change, before) for key, change in changes.items()}
    old_sources, toml = read_sources(toml), edited(toml, values)
    after = load_settings(toml)
    if "wake_phrase" in values:
        _check_wake_phrase(after)
    if "llm_url" in values:
        _check_placement(after)
    _check_keys(old_sources, read_sources(toml), typed={key for key, it in values.items() if it})
    return Proposal(before, after, toml)


def _checked(key: str, change: SettingChange, current: Settings) -> Entry:
    if key not in PAGE_SETTINGS:
        raise SettingsError(f"The page cannot set {key!r:.60}. {nearest(key, PAGE_SETTINGS)}")
    if source := fixed().get(key):
        raise SettingsError(f"{key} is fixed by {source}.", key)
    if change.was != (now := shown(current, key)):
        to = f" to {now!r:.80}" if isinstance(now, str | float) else ""
        raise SettingsError(f"This was changed{to} meanwhile. Save again to replace that.", key)
    if not isinstance(change.to, str):
        return change.to
    if len(change.to) > MAX_CHARACTERS:
        raise SettingsError(f"This holds {MAX_CHARACTERS:,} characters at most.", key)
    if HIDDEN_LOGIN in change.to:
        raise SettingsError("Type the name and password in place of the dots.", key)
    return change.to.strip() or None


def _check_wake_phrase(settings: Settings) -> None:
    from services.speech.wake_phrase import WakePhrase

    try:
        WakePhrase(settings.wake_phrase)
    except Unavailable as error:
        raise SettingsError(str(error), "wake_phrase") from None


def _check_placement(settings: Settings) -> None:
    machine_of = read_pairing(settings.paths).machine_of
    places = {name: machine_of(name) for name in on_one_machine(settings)}
    if len(set(places.values())) > 1:
        name, machine = next((name, machine) for name, machine in places.items() if machine)
        raise SettingsError(
            f"The embedded model can be reached only from its own machine, and {name} runs on "
            f"{machine}. Keep a server here, or first run `deskmate unpair {machine}`.",
            "llm_url",
        )


def _check_keys(
    old_sources: list[SettingsSource], new_sources: list[SettingsSource], typed: set[str]
) -> None:
    """A saved key must keep its server, and a newly typed key must be for the server in use."""
    for key in SENT_TO.keys() - typed:
        if not any(source.values.get(key) for source in new_sources):
            continue
        was, now = (
            it and origin(it.url)
            for it in (server_of(key, old_sources), server_of(key, new_sources))
        )
        # A key left in the file without its server would be sent to the next `--llm-url`.
        if now != was and (now or key not in fixed()):
            raise _key_would_follow(key)
    for grant in grants(new_sources):
        if grant.key in typed and grant.held_back:
            place = fixed().get(grant.server.setting, grant.server.source.name)
            fix = "Set the server and its key in the same place."
            raise SettingsError(f"The server is named by {place}. {fix}", grant.key)


def _key_would_follow(key: str) -> SettingsError:
    cause = "could be sent to a server that it was not given for"
    if source := fixed().get(key):
        return SettingsError(f"The key from {source} {cause}. Set the server there too.", "llm_url")
    if key in PAGE_SETTINGS:
        return SettingsError(f"The saved key {cause}. Type this server's, or remove it.", key)
    return SettingsError(f"`{key}` {cause}. Remove it from the settings file first.", "llm_url")
