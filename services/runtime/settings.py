"""Declares every setting. `settings_loader.py` reads their values.

To let the page edit a setting, annotate it with `OnPage`. The page's form and the services that
are restarted after a change both derive from that annotation.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, WebsocketUrl
from pydantic_settings import BaseSettings, SettingsConfigDict

from schemas.listening import InputMode
from schemas.usage import Price
from services.runtime.keys import SERPER_URL, ApiKey
from services.runtime.paths import Paths

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Url = Annotated[str, AfterValidator(lambda url: str(HttpUrl(url)).rstrip("/"))]
SocketUrl = Annotated[str, AfterValidator(lambda url: str(WebsocketUrl(url)))]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
]


def _language_code(text: str) -> str:
    """Also accepts a locale, and returns its language: "de" of "de-AT" or "de_DE.UTF-8"."""
    if code := re.fullmatch(r"([a-z]{2,3})([-_].*)?", text.strip().lower()):
        return code[1]
    raise ValueError('give its code, such as "de" for German')


LanguageCode = Annotated[str, AfterValidator(_language_code)]

CHART_JS = "chart.js"  # its name in the model catalogue
EMBEDDED_MODEL = "smollm2-1.7b"  # the chat model, unless `llm_url` or `llm_model` is set
PERSONA = (
    "You are Deskmate, a friendly voice assistant. "
    "You cannot order, send or control anything, so never claim that you did. "
    "Keep every answer to one short spoken sentence, under 20 words, unless asked for more."
)


PageGroup = Literal["Character", "Listening", "Chat model", "Devices"]  # in the page's order


@dataclass(frozen=True, eq=False)
class OnPage:
    """How the page shows a setting, and which services a change of it restarts."""

    group: PageGroup
    label: str
    control: Literal["line", "text", "number", "switch", "choice", "secret"] = "line"
    blank: str = ""  # what applies while the field is empty, unless there is a default to show
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)  # each value and its label
    # The services that read it directly. `web/settings/restarts.py` adds those that read a value
    # computed from it, and the process table decides which services it turns on or off.
    restarts: tuple[str, ...] = ()


_CHAT_CLIENTS = ("foreground", "background")
_DEVICES = {"sound-card": "This machine", "browser": "This page", "robot": "The robot"}
_INPUT_MODES = {
    "vad": "Always",
    "push-to-talk": "While I hold a key",
    "wake-word": "After the wake phrase",
}


class SettingsError(Exception):
    """The message names the invalid setting and the values that it may have."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class Location(BaseSettings):
    """The one setting that cannot be in the TOML file, as it says where that file is."""

    model_config = SettingsConfigDict(
        env_prefix="DESKMATE_",
        env_ignore_empty=True,
        env_parse_none_str="null",
        extra="ignore",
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
    device: Annotated[
        Literal["sound-card", "browser", "robot"],
        OnPage(
            "Devices", "Hears and speaks through", "choice", choices=_DEVICES, restarts=("audio",)
        ),
    ] = "sound-card"
    microphone: Annotated[
        Name | None, OnPage("Devices", "Microphone", blank="The system's", restarts=("audio",))
    ] = None
    loudspeaker: Annotated[
        Name | None, OnPage("Devices", "Loudspeaker", blank="The system's", restarts=("audio",))
    ] = None
    # A device made of files, for the demo, the benchmark and tests.
    microphone_script: Path | None = None
    audio_capture: Path | None = None

    input: Annotated[
        InputMode,
        OnPage("Listening", "Listens", "choice", choices=_INPUT_MODES, restarts=("audio",)),
    ] = "vad"
    wake_phrase: Annotated[str, OnPage("Listening", "Wake phrase", restarts=("audio",))] = (
        "Hey Deskmate"
    )
    wake_model: str = "whisper-base.en"

    asr_model: Annotated[
        str, OnPage("Listening", "Recogniser", hint="Clear it to choose.", restarts=("asr",))
    ] = "whisper-base.en"
    asr_url: Url | None = None
    asr_api_key: ApiKey | None = None
    language: Annotated[
        LanguageCode,
        OnPage("Listening", "Language", hint="A code, such as en or de.", restarts=("asr",)),
    ] = "en"

    persona: Annotated[
        str,
        OnPage(
            "Character",
            "Persona",
            "text",
            hint="What the model is told before every conversation.",
            restarts=("omni",),
        ),
    ] = PERSONA
    voice: Annotated[
        str, OnPage("Character", "Voice", hint="Clear it to choose. A new one is downloaded first.")
    ] = "en_US-ljspeech-medium"
    voice_speed: Annotated[
        float, OnPage("Character", "Speed", "number", hint="From 0.5 to 2.", restarts=("tts",))
    ] = Field(default=1, ge=0.5, le=2)
    voice_speaker: Annotated[
        Name | None,
        OnPage(
            "Character",
            "Speaker",
            blank="The first",
            hint="Of a voice that has several.",
            restarts=("tts",),
        ),
    ] = None

    llm_url: Annotated[
        Url | None,
        OnPage(
            "Chat model",
            "Server",
            blank="The embedded one",
            hint="Any OpenAI-compatible URL.",
            restarts=_CHAT_CLIENTS,
        ),
    ] = None
    llm_model: Annotated[
        str | None,
        OnPage(
            "Chat model",
            "Model",
            blank=f"{EMBEDDED_MODEL}, or the server's only one",
            restarts=("llm", *_CHAT_CLIENTS),
        ),
    ] = None
    llm_api_key: Annotated[
        ApiKey | None, OnPage("Chat model", "Key", "secret", blank="None", restarts=_CHAT_CLIENTS)
    ] = None
    fast_path: bool = True  # false hands every turn to the chat model
    llm_tools: bool | None = None
    llm_extra: dict[str, Any] = Field(default_factory=dict)
    llm_timeout_s: float = Field(default=60, gt=0)
    local_chat_ports: dict[str, Annotated[int, Field(ge=1, le=65535)]] = Field(
        default_factory=lambda: {"Ollama": 11434, "LM Studio": 1234}
    )
    history_tokens: int | None = Field(default=None, ge=200)
    reply_tokens: int = Field(default=300, ge=16)
    guesses_per_turn: int | None = Field(default=None, ge=0)

    background_url: Url | None = None
    background_model: str | None = None
    background_api_key: ApiKey | None = None
    serper_api_key: ApiKey | None = None
    serper_url: Url = SERPER_URL
    searxng_url: Url | None = None
    wikipedia_url: Url = "https://en.wikipedia.org"
    wikipedia_contact: str | None = None

    translation_model: str | None = None
    translation_url: Url | None = None
    translation_api_key: ApiKey | None = None

    prices: dict[str, Price] = Field(default_factory=dict)
    token_cap: int = Field(default=100_000, gt=0)

    cam: Annotated[bool, OnPage("Devices", "Use the camera", "switch")] = True
    cam_debug: bool = False
    camera: Annotated[
        Name,
        OnPage(
            "Devices",
            "Camera",
            blank="The device's own",
            hint="A number, a video file, `browser` or `robot`.",
            restarts=("vision",),
        ),
    ] = Field(
        default_factory=lambda others: "browser" if others.get("device") == "browser" else "0"
    )
    pose_model: str = "yolo11n-pose"

    port: int = Field(default=8765, ge=0, le=65535)
    page_address: str | None = None  # this machine's network address, for a phone
    page_certificate: Folder | None = None
    page_private_key: Folder | None = None
    stun_url: str | None = Field(default=None, pattern=r"^stun:[\w.-]+(:\d{1,5})?$")
    chart_js: str = CHART_JS

    omni_url: SocketUrl | None = None
    omni_mode: Literal["audio", "video"] = "audio"
    omni_voice: Folder | None = None
    omni_proactive: bool = False
    omni_ca_file: Folder | None = None

    robot_url: Url | None = None


PAGE_SETTINGS = {
    name: annotation
    for name, info in Settings.model_fields.items()
    for annotation in info.metadata
    if isinstance(annotation, OnPage)
}
