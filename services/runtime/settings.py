"""Declares every setting. `settings_loader.py` reads their values.

A field's docstring is its row in docs/reference/settings.md, under the "Section" comment above it.
End it with "Default: ..." if the declared value would mislead, or differs between machines.

To let the page edit a setting, annotate it with `OnPage`. The page's form and the services that
are restarted after a change both derive from that annotation.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.hardware import MAX_SPEECH_THREADS, Hardware, load_hardware
from schemas.listening import InputMode
from schemas.usage import Price
from services.runtime.keys import SERPER_URL, ApiKey
from services.runtime.paths import Paths
from services.runtime.settings_types import (
    Folder,
    LanguageCode,
    LogLevel,
    Name,
    OnPage,
    SocketUrl,
    Url,
)

CHART_JS = "chart.js"  # its name in the model catalogue
PERSONA = (
    "You are Deskmate, a friendly voice assistant. "
    "You cannot order, send or control anything, so never claim that you did. "
    "Keep every answer to one short spoken sentence, under 20 words, unless asked for more."
)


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

    # Section: General
    home: Folder = platformdirs.user_data_path("deskmate")
    """The folder of settings and data. Not allowed in the file.
    Default: [By system](docs/guide/install.md)."""

    @property
    def paths(self) -> Paths:
        return Paths(self.home)


class Settings(Location):
    version: Literal[1] = 1
    """The file's format."""
    models: Folder = platformdirs.user_cache_path("deskmate") / "models"
    """The folder of weights. Default: `deskmate/models` in your cache folder."""
    log_level: LogLevel = "info"
    """`debug`, `info`, `warning` or `error`."""
    threads: int | None = Field(default=None, ge=1, le=256)
    """For the chat model. Recognition uses up to 4. Default: half the CPUs, from 2 to 8."""

    resume: str | None = None
    """The conversation to continue: `latest`, an id, or its start."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """For each name in the usage, any of `per_million_prompt_tokens`,
    `per_million_completion_tokens`, `per_audio_minute` and `per_search`. A cancelled request's
    tokens are estimated."""
    token_cap: int = Field(default=100_000, gt=0)
    """Warns when a conversation has used this many."""

    # Section: Sound and listening
    audio: bool = True
    """False runs in text alone."""
    device: Annotated[
        Literal["sound-card", "browser", "robot"],
        OnPage(
            "Devices", "Hears and speaks through", "choice", choices=_DEVICES, restarts=("audio",)
        ),
    ] = "sound-card"
    """`sound-card`, `browser` or `robot`."""
    microphone: Annotated[
        Name | None, OnPage("Devices", "Microphone", blank="The system's", restarts=("audio",))
    ] = None
    """Part of a device's name, or its index."""
    loudspeaker: Annotated[
        Name | None, OnPage("Devices", "Loudspeaker", blank="The system's", restarts=("audio",))
    ] = None
    """Part of a device's name, or its index."""
    microphone_script: Path | None = None
    """[A script](docs/reference/formats.md#microphone-scripts) in place of the microphone."""
    audio_capture: Path | None = None
    """With a script, a WAV file in place of the loudspeaker."""

    input: Annotated[
        InputMode,
        OnPage("Listening", "Listens", "choice", choices=_INPUT_MODES, restarts=("audio",)),
    ] = "vad"
    """`vad`, `push-to-talk` or `wake-word`."""
    wake_phrase: Annotated[str, OnPage("Listening", "Wake phrase", restarts=("audio",))] = (
        "Hey Deskmate"
    )
    """At least two syllables, in Latin letters."""
    wake_model: str = "whisper-base.en"
    """The local Whisper that listens for the wake phrase."""

    asr_model: Annotated[
        str, OnPage("Listening", "Recogniser", hint="Clear it to choose.", restarts=("asr",))
    ] = "whisper-base.en"
    """The [recogniser](docs/guide/engines.md). With `asr_url` the default is `whisper-1`, or
    `gpt-transcribe` at OpenAI."""
    asr_url: Url | None = None
    """A server with `/audio/transcriptions`."""
    asr_api_key: ApiKey | None = None
    """Its key."""
    language: Annotated[
        LanguageCode,
        OnPage("Listening", "Language", hint="A code, such as en or de.", restarts=("asr",)),
    ] = "en"
    """The code of [the language that you speak](docs/guide/engines.md#another-language)."""

    # Section: Persona and voice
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
    """The system prompt. Default: A brief, friendly assistant."""
    voice: Annotated[
        str, OnPage("Character", "Voice", hint="Clear it to choose. A new one is downloaded first.")
    ] = "en_US-ljspeech-medium"
    """A Piper or Kokoro voice."""
    voice_speed: Annotated[
        float, OnPage("Character", "Speed", "number", hint="From 0.5 to 2.", restarts=("tts",))
    ] = Field(default=1, ge=0.5, le=2)
    """From 0.5 to 2."""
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
    """A name or number, for a Piper voice with several."""

    # Section: Chat model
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
    """An [OpenAI-compatible server](docs/guide/chat-servers.md)."""
    llm_model: Annotated[
        str | None,
        OnPage(
            "Chat model",
            "Model",
            blank="One that suits this machine, or the server's only one",
            restarts=("llm", *_CHAT_CLIENTS),
        ),
    ] = None
    """A name, or a GGUF file. Default: [by machine](docs/guide/engines.md)."""
    llm_api_key: Annotated[
        ApiKey | None, OnPage("Chat model", "Key", "secret", blank="None", restarts=_CHAT_CLIENTS)
    ] = None
    """The server's key."""
    fast_path: bool = True
    """False passes every turn to the model, in place of
    [the rules](docs/internals/understanding.md)."""
    llm_tools: bool | None = None
    """Offer the tools to the model. Default: true with `llm_url`."""
    llm_extra: dict[str, Any] = Field(default_factory=dict)
    """A table of fields for every request, such as `temperature`."""
    llm_timeout_s: float = Field(default=60, gt=0)
    """How long the server may stay silent."""
    local_chat_ports: dict[str, Annotated[int, Field(ge=1, le=65535)]] = Field(
        default_factory=lambda: {"Ollama": 11434, "LM Studio": 1234}
    )
    """Where to look for a server to suggest. `{}` looks nowhere."""
    history_tokens: int | None = Field(default=None, ge=200)
    """Past this, the older half of the history leaves the prompt.
    Default: 800 embedded, else 2,000."""
    reply_tokens: int = Field(default=300, ge=16)
    """The longest reply. A model that reasons gets 2,000 more."""
    guesses_per_turn: int | None = Field(default=None, ge=0)
    """Speculative requests before a turn is over. With 0 you never pay for a discarded one.
    Default: 100 on this machine, else 2."""

    # Section: Search and interpreting
    background_url: Url | None = None
    """The server for searches and charts. Default: The chat model's."""
    background_model: str | None = None
    """Its model. The embedded server ignores this. Default: `llm_model`, on the same server."""
    background_api_key: ApiKey | None = None
    """Its key. Default: `llm_api_key`, on the same server."""
    serper_api_key: ApiKey | None = None
    """Search with Serper."""
    serper_url: Url = SERPER_URL
    """For a proxy or a test server."""
    searxng_url: Url | None = None
    """Without a Serper key, search with this SearXNG, which needs `json` in `search.formats`."""
    wikipedia_url: Url = "https://en.wikipedia.org"
    """For a proxy or a test server."""
    wikipedia_contact: str | None = None
    """Your email address or web page. Wikimedia may throttle a client without one."""

    translation_model: str | None = None
    """The model that interprets. Default: `whisper-small`; on a server `whisper-1`."""
    translation_url: Url | None = None
    """A server that [interprets](docs/guide/interpreting.md)."""
    translation_api_key: ApiKey | None = None
    """Its key."""

    # Section: Camera and page
    cam: Annotated[bool, OnPage("Devices", "Use the camera", "switch")] = True
    """False leaves the camera off."""
    cam_debug: bool = False
    """Show detections in a window."""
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
    """An index, a path such as `/dev/v4l/by-id/…`, a video or photo to loop, `browser` or `robot`.
    Default: 0, or `browser` if that is the `device`."""
    pose_model: str = "yolo11n-pose"
    """A name or a file."""

    port: int = Field(default=8765, ge=0, le=65535)
    """The page's port. 0 picks a free one."""
    page_address: str | None = None
    """Also serve the page at this address, over TLS,
    [for a phone](docs/guide/page.md#use-a-phone)."""
    page_certificate: Folder | None = None
    """A PEM file. Default: Self-signed."""
    page_private_key: Folder | None = None
    """Its key, as a PEM file with no password."""
    stun_url: str | None = Field(default=None, pattern=r"^stun:[\w.-]+(:\d{1,5})?$")
    """`stun:HOST:PORT`, for calls through `page_address`."""
    chart_js: str = CHART_JS
    """Your own copy of `chart.umd.min.js`. With neither, charts show as tables.
    Default: Downloaded."""

    # Section: Speech-to-speech model and robot
    omni_url: SocketUrl | None = None
    """A [MiniCPM-o gateway](docs/guide/omni.md). With no path, `/v1/realtime` is added."""
    omni_mode: Literal["audio", "video"] = "audio"
    """`video` also sends the camera's picture."""
    omni_voice: Folder | None = None
    """An audio file whose first 15 s give the voice."""
    omni_proactive: bool = False
    """It may speak first, at most once in 20 s."""
    omni_ca_file: Folder | None = None
    """A PEM certificate to trust in place of the public authorities."""

    robot_url: Url | None = None
    """The daemon of a [Reachy Mini](docs/guide/robot.md)."""

    @property
    def hardware(self) -> Hardware:
        return load_hardware(self.models)

    @property
    def thread_count(self) -> int:
        return self.threads or self.hardware.threads

    @property
    def speech_thread_count(self) -> int:
        return min(self.thread_count, MAX_SPEECH_THREADS)

    @property
    def embedded_model(self) -> str:
        return self.llm_model or self.hardware.chat_model


PAGE_SETTINGS = {
    name: annotation
    for name, info in Settings.model_fields.items()
    for annotation in info.metadata
    if isinstance(annotation, OnPage)
}
