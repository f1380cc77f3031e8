"""Which services a change concerns: those that would now read something else, and no others."""

from collections.abc import Callable
from operator import attrgetter

from schemas.settings import SettingsChanged
from services.runtime.hosts import chat_place
from services.runtime.processes import PROCESSES
from services.runtime.settings import Settings
from services.speech.engines import system_prompt, voice_name

_chat_server = attrgetter("llm_url", "llm_model", "llm_api_key")

# What each service takes from the settings that the page can change.
READS: dict[str, Callable[[Settings], object]] = {
    "broker": lambda it: (chat_place(it), it.language == "en"),
    "llm": attrgetter("llm_model"),  # it only warms up on the persona, which is not worth a reload
    "foreground": lambda it: (_chat_server(it), system_prompt(it)),
    "background": _chat_server,
    "asr": lambda it: (it.asr_model, it.language, chat_place(it) == "local"),
    "tts": lambda it: (voice_name(it), it.voice_speed, it.voice_speaker),
    "audio": attrgetter("device", "microphone", "loudspeaker", "input", "wake_phrase"),
    "vision": attrgetter("camera"),
    "omni": attrgetter("persona"),
}


def concerned(running: Settings, on_file: Settings, after: Settings) -> SettingsChanged:
    """The file may have been edited by hand, and a service may or may not have read it since."""
    were, are = _turned_on(running), _turned_on(after)
    stale = {
        name
        for name, reads in READS.items()
        if not reads(running) == reads(on_file) == reads(after)
    }
    return SettingsChanged(
        restarting=tuple(name for name in are if name in were and name in stale),
        starting=tuple(name for name in are if name not in were),
        stopping=tuple(name for name in were if name not in are),
    )


def _turned_on(settings: Settings) -> list[str]:
    """On whichever machine."""
    return [name for name, process in PROCESSES.items() if process.wanted(settings)]
