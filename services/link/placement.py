"""Which services can be moved to another machine."""

from collections.abc import Iterable

from services.chat.endpoint import on_one_machine
from services.runtime.processes import PROCESSES
from services.runtime.settings import Settings
from services.storage.pairing import Pairing, PairingError

_BY_URL = "run Ollama, llama-server or vLLM there and set llm_url here"


def services_to_move(words: Iterable[str], settings: Settings, pairing: Pairing) -> tuple[str, ...]:
    """Returns the services that the words name. Raises `PairingError` if they cannot move."""
    if pairing.joined:
        raise PairingError(
            f"This machine joined {pairing.joined.host}. Pair there, or `deskmate unpair` first."
        )
    names = tuple(dict.fromkeys(" ".join(words).lower().replace(",", " ").split()))
    for name in names or [""]:
        if name not in PROCESSES:
            movable = ", ".join(it.name for it in PROCESSES.values() if not it.cannot_move_because)
            raise PairingError(f"There is no service {name!r}. These can be given: {movable}.")
        if reason := PROCESSES[name].cannot_move_because:
            raise PairingError(f"{name} cannot move: {reason}.")
        if machine := pairing.machine_of(name):
            raise PairingError(f"{name} runs on {machine}. First `deskmate unpair {machine}`.")
    _check_chat_model(set(names), settings)
    return names


def _check_chat_model(names: set[str], settings: Settings) -> None:
    if settings.llm_url:
        if "llm" in names:
            raise PairingError("llm does not run, as llm_url names a chat server. Leave it out.")
        return
    together = on_one_machine(settings)
    if names & set(together) and not names >= set(together):
        raise PairingError(
            "The embedded chat model can be reached only from its own machine. Give all of "
            f"{' '.join(together)} or none, or {_BY_URL}."
        )
