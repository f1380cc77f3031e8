"""Finds the services to restart after a change: only those that read a changed value."""

from collections.abc import Callable

from schemas.settings import SettingsChanged
from services.runtime.hosts import chat_place
from services.runtime.processes import PROCESSES
from services.runtime.settings import PAGE_SETTINGS, Settings
from services.speech.engines import system_prompt, voice_name

# The values that a service computes from several settings. A setting that a service reads directly
# names that service in its `OnPage` annotation instead.
_COMPUTED: dict[str, Callable[[Settings], object]] = {
    "broker": lambda it: (chat_place(it), it.language == "en"),
    "foreground": system_prompt,  # `llm` only warms up on the prompt, which is not worth a reload
    "asr": lambda it: chat_place(it) == "local",
    "tts": voice_name,
}


def values_read(service: str, settings: Settings) -> list[object]:
    """Everything that the service takes from the settings that the page can change."""
    values = [getattr(settings, key) for key, it in PAGE_SETTINGS.items() if service in it.restarts]
    return [*values, _COMPUTED[service](settings)] if service in _COMPUTED else values


def affected_services(running: Settings, on_file: Settings, after: Settings) -> SettingsChanged:
    """The file may have been edited by hand, and a service may or may not have read it since."""
    were, are = _turned_on(running), _turned_on(after)
    stale = {
        name
        for name in PROCESSES
        if not values_read(name, running) == values_read(name, on_file) == values_read(name, after)
    }
    return SettingsChanged(
        restarting=tuple(name for name in are if name in were and name in stale),
        starting=tuple(name for name in are if name not in were),
        stopping=tuple(name for name in were if name not in are),
    )


def _turned_on(settings: Settings) -> list[str]:
    """The enabled services, on this machine or a paired one."""
    return [name for name, process in PROCESSES.items() if process.wanted(settings)]
