"""An API key is sent only to the server that it was given with.

In every list of sources here, the one with the highest priority comes first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, HttpUrl, SecretStr, ValidationError

from services.runtime.settings_sources import SettingsSource

SERPER_URL = "https://google.serper.dev"

# Each key, and the settings that name its server: the first of them that has a value.
SENT_TO = {
    "llm_api_key": ("llm_url",),
    "background_api_key": ("background_url", "llm_url"),
    "asr_api_key": ("asr_url",),
    "translation_api_key": ("translation_url",),
    "serper_api_key": ("serper_url",),
}


def _sendable(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    for place, character in enumerate(text, 1):
        if not " " <= character <= "~":
            raise ValueError(
                f"character {place} of it is invisible or not ASCII, so no server can be sent it. "
                "Copy the key again, or type it"
            )
    return SecretStr(text)


ApiKey = Annotated[SecretStr, AfterValidator(_sendable)]


@dataclass(frozen=True)
class KeyedServer:
    setting: str
    url: str
    source: SettingsSource


@dataclass(frozen=True)
class Grant:
    """Whether a key that was given is sent to the server in use, or is held back."""

    key: str  # the setting's name
    source: SettingsSource
    server: KeyedServer
    held_back: bool


def origin(url: str | None) -> str | None:
    """The scheme, host and port, and so no password."""
    try:
        parts = HttpUrl(url or "")
    except ValidationError:
        return None
    port = "" if parts.port == {"http": 80, "https": 443}[parts.scheme] else f":{parts.port}"
    return f"{parts.scheme}://{parts.host}{port}"


def source_of(setting: str, sources: Sequence[SettingsSource]) -> SettingsSource | None:
    return next((source for source in sources if setting in source.values), None)


def server_of(key: str, sources: Sequence[SettingsSource]) -> KeyedServer | None:
    for setting in SENT_TO[key]:
        if (source := source_of(setting, sources)) and (url := source.values[setting]):
            return KeyedServer(setting, str(url), source)
    if key == "serper_api_key":
        return KeyedServer("serper_url", SERPER_URL, SettingsSource("the defaults", {}))
    return None


def grants(sources: Sequence[SettingsSource]) -> list[Grant]:
    """For each key setting, picks the highest-priority key given for the server in use."""
    found = []
    for key in SENT_TO:
        holders = _holders(key, sources)
        if holders and (server := server_of(key, sources)):
            fitting = [it for it in holders if _is_same(_given_for(key, it, sources), server)]
            found.append(Grant(key, (fitting or holders)[0], server, held_back=not fitting))
    return found


def granted_keys(sources: Sequence[SettingsSource]) -> dict[str, Any]:
    return {it.key: None if it.held_back else it.source.values[it.key] for it in grants(sources)}


def _holders(key: str, sources: Sequence[SettingsSource]) -> list[SettingsSource]:
    holders = []
    for source in sources:
        # `null` unsets the keys of all lower-priority sources
        if source.values.get(key, "") is None:
            break
        if source.values.get(key):
            holders.append(source)
    return holders


def _given_for(
    key: str, holder: SettingsSource, sources: Sequence[SettingsSource]
) -> KeyedServer | None:
    """The server that a key was given for, which is the one named in the same source.

    If that source names none, it is the server in the user's own most permanent source.
    """
    own = (source for source in reversed(sources) if source.is_own)
    for source in (holder, *own):
        if any(source.values.get(setting) for setting in SENT_TO[key]):
            return server_of(key, [source])
    return server_of(key, [])


def _is_same(given_for: KeyedServer | None, server: KeyedServer) -> bool:
    if given_for is None:
        return False
    if server.source.is_own:
        return origin(given_for.url) == origin(server.url)
    # On a shared gateway, another path can be another person's account.
    return given_for.url.rstrip("/") == server.url.rstrip("/")
