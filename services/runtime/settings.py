"""Every setting. A flag beats the environment, which beats `.env`, which beats the TOML file.

Flags reach the services as environment variables, so each process loads the same settings.
"""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    WebsocketUrl,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from schemas.listening import InputMode
from schemas.usage import Price
from services.runtime.pairing import inherited_settings
from services.runtime.paths import Paths

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Url = Annotated[str, AfterValidator(lambda url: str(HttpUrl(url)).rstrip("/"))]
SocketUrl = Annotated[str, AfterValidator(lambda url: str(WebsocketUrl(url)))]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
]


def _language_code(text: str) -> str:
    """The language of a locale too: "de" of "de-AT" or "de_DE.UTF-8"."""
    if code := re.fullmatch(r"([a-z]{2,3})([-_].*)?", text.strip().lower()):
        return code[1]
    raise ValueError('give its code, such as "de" for German')


LanguageCode = Annotated[str, AfterValidator(_language_code)]

PERSONA = (
    "You are Deskmate, a friendly voice assistant. "
    "You cannot order, send or control anything, so never claim that you did. "
    "Keep every answer to one short spoken sentence, under 20 words, unless asked for more."
)


class SettingsError(Exception):
    """Names the setting at fault and what it may be."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class Location(BaseSettings):
    """The one setting that cannot be in the TOML file, as it says where that file is."""

    model_config = SettingsConfigDict(
        env_prefix="DESKMATE_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        env_parse_none_str="null",
        extra="ignore",  # a `.env` is shared with other programs
        frozen=True,
    )

    home: Folder = platformdirs.user_data_path("deskmate")

    @property
    def paths(self) -> Paths:
        return Paths(self.home)


class Settings(Location):
    version: Literal[1] = 1
    models: Folder = platformdirs.user_cache_path("deskmate") / "models"
    log_level: LogLevel = "info"

    resume: str | None = None  # a conversation's id, or "latest"

    audio: bool = True
    device: Literal["sound-card", "browser", "robot"] = "sound-card"
    microphone: Name | None = None
    loudspeaker: Name | None = None
    # A device made of files, for the demo, the benchmark and tests.
    microphone_script: Path | None = None
    audio_capture: Path | None = None

    input: InputMode = "vad"
    wake_phrase: str = "Hey Deskmate"
    wake_model: str = "whisper-base.en"

    asr_model: str = "whisper-base.en"
    asr_url: Url | None = None
    asr_api_key: SecretStr | None = None
    language: LanguageCode = "en"

    voice: str = "en_US-ljspeech-medium"
    voice_speed: float = Field(default=1, ge=0.5, le=2)
    voice_speaker: Name | None = None

    persona: str = PERSONA
    llm_url: Url | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    fast_path: bool = True  # false hands every turn to the chat model
    llm_tools: bool | None = None
    llm_extra: dict[str, Any] = Field(default_factory=dict)
    llm_timeout_s: float = Field(default=60, gt=0)
    history_tokens: int | None = Field(default=None, ge=200)
    reply_tokens: int = Field(default=300, ge=16)
    guesses_per_turn: int | None = Field(default=None, ge=0)

    background_url: Url | None = None
    background_model: str | None = None
    background_api_key: SecretStr | None = None
    serper_api_key: SecretStr | None = None
    serper_url: Url = "https://google.serper.dev"
    searxng_url: Url | None = None
    wikipedia_url: Url = "https://en.wikipedia.org"
    wikipedia_contact: str | None = None

    translation_model: str | None = None
    translation_url: Url | None = None
    translation_api_key: SecretStr | None = None

    prices: dict[str, Price] = Field(default_factory=dict)
    token_cap: int = Field(default=100_000, gt=0)

    cam: bool = True
    cam_debug: bool = False
    camera: Name = Field(
        default_factory=lambda others: "browser" if others.get("device") == "browser" else "0"
    )
    pose_model: str = "yolo11n-pose"

    port: int = Field(default=8765, ge=0, le=65535)
    page_address: str | None = None  # this machine's on the network, for a phone
    page_certificate: Folder | None = None
    page_private_key: Folder | None = None
    stun_url: str | None = Field(default=None, pattern=r"^stun:[\w.-]+(:\d{1,5})?$")
    chart_js: str = "chart.js"

    omni_url: SocketUrl | None = None
    omni_mode: Literal["audio", "video"] = "audio"
    omni_voice: Folder | None = None
    omni_proactive: bool = False
    omni_ca_file: Folder | None = None

    robot_url: Url | None = None


def load_settings(toml: bytes | None = None) -> Settings:
    """`toml` is tried in place of what the settings file holds."""
    try:
        file = Location().paths.settings_file
        overrides = Settings().model_dump(exclude_unset=True)
    except ValidationError as error:
        raise _fault(error, lambda name: f"DESKMATE_{name.upper()}") from None
    except ValueError as error:
        raise SettingsError(f"The environment or .env cannot be read: {error}") from None
    if toml is None:
        toml = file.read_bytes() if file.exists() else b""
    table = _parse(file, toml)
    spelling = {setting_name(key): key for key in table}
    own = {name: table[key] for name, key in spelling.items()} | overrides
    try:  # beneath all lie the main machine's, if this one has joined another
        return Settings(**inherited_settings(Paths(file.parent), own) | own)
    except ValidationError as error:
        raise _fault(error, lambda name: f"{file}: {spelling.get(name, name)}") from None


def setting_name(key: str) -> str:
    """The file may spell `llm_url` as `LLM-URL`."""
    return key.lower().replace("-", "_")


def _parse(file: Path, toml: bytes) -> dict[str, Any]:
    try:
        table = tomllib.loads(toml.decode("utf-8-sig"))
    except ValueError as error:
        raise SettingsError(f"{file} is not valid TOML in UTF-8: {error}") from None
    known = Settings.model_fields.keys() - Location.model_fields.keys()
    for key in table:
        if setting_name(key) not in known:
            raise SettingsError(f"{file}: there is no setting {key!r}. {nearest(key, known)}")
    return table


def _fault(error: ValidationError, label: Callable[[str], str]) -> SettingsError:
    fault = error.errors()[0]
    name, *inner = [str(part) for part in fault["loc"]] or ["the settings"]
    where, given = ".".join([label(name), *inner]), fault["input"]
    if fault["type"] == "extra_forbidden":
        misplaced = setting_name(inner[-1]) in Settings.model_fields
        cure = (
            "Move it above the first [table]."
            if misplaced
            else nearest(inner[-1], Price.model_fields)
        )
        return SettingsError(f"{where} is not a price. {cure}", name)
    secret = (
        not fault["loc"] or name.endswith("_key") or "@" in str(given)
    )  # as in user:password@host
    text = f"{where} cannot be {'that' if secret else repr(given)}. {fault['msg']}."
    if fault["type"] == "literal_error" and (choices := re.findall("'(.+?)'", fault["msg"])):
        text += f" {nearest(str(given), choices)}"
    return SettingsError(text, name)


def nearest(wrong: str, choices: Iterable[str]) -> str:
    (best,) = difflib.get_close_matches(wrong.lower(), list(choices), n=1, cutoff=0)
    return f"The nearest is {best!r}."
