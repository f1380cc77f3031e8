"""Where the chat model is: at the user's URL, or else on the embedded server's private socket."""

from pathlib import Path

from services.runtime.settings import Settings

EMBEDDED_MODEL = "smollm2-1.7b"
EMBEDDED_CONTEXT_TOKENS = 4096


def embedded_socket(settings: Settings) -> Path:
    return settings.paths.run / "llm.sock"
