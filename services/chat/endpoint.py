"""Where the chat model is: at the user's URL, or else on the embedded server's private socket.

A client of the embedded server names its `id_slot`, streams with `return_progress` so that a closed
connection is noticed after each batch of the prompt, and never reuses a connection, because the
server drops it without notice after a stream.
"""

from pathlib import Path

from models.catalogue import find
from services.runtime.settings import Settings

EMBEDDED_CONTEXT_TOKENS = 4096  # for each slot

# Each slot has a prompt cache of its own, so a job never evicts the conversation.
CONVERSATION_SLOT = 0
BACKGROUND_SLOT = 1


def embedded_socket(settings: Settings) -> Path:
    return settings.paths.run / "llm.sock"


def shifts_cache(settings: Settings) -> bool:
    """Whether the embedded model keeps what it has read when older turns are trimmed."""
    model = find(settings.embedded_model)
    return model is None or model.shifts_cache


def system_suffix(settings: Settings) -> str:
    """What the embedded model's template needs. It may also drop the tools, so not with those."""
    model = None if settings.llm_url or settings.llm_tools else find(settings.embedded_model)
    return model.system_suffix if model else ""


def on_one_machine(settings: Settings) -> list[str]:
    """The services that must share a machine, because they use the embedded server's socket."""
    if settings.llm_url:
        return []
    return ["llm", "foreground", *([] if settings.background_url else ["background"])]
