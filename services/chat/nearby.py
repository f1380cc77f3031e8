"""Chat servers that already run on this machine, for a user who has set no model."""

import re
import shlex
from collections.abc import Iterator

import httpx

from services.chat.client import model_names
from services.runtime.settings import Settings

WAIT_S = 1.0
# Models that cannot chat, or that do not run on this machine.
_UNSUITABLE = re.compile(r"embed|[:-]cloud$")


def suggestions(settings: Settings) -> Iterator[str]:
    """Asks only for each server's list of models."""
    if settings.llm_url or settings.llm_model:
        return
    for name, port in settings.local_chat_ports.items():
        url = f"http://127.0.0.1:{port}/v1"
        try:  # plain HTTP needs no certificates, which are slow to load
            answer = httpx.get(f"{url}/models", timeout=WAIT_S, trust_env=False, verify=False)
        except httpx.HTTPError:
            continue
        if (models := model_names(answer)) is None:
            continue
        model = next((it for it in models if it.isprintable() and not _UNSUITABLE.search(it)), None)
        flags = f"--llm-url {url} --llm-model {shlex.quote(model or 'NAME')}"
        first = "" if model else "give it a chat model, then "
        yield f"{name} is running on this machine. To use it, {first}start with `{flags}`."
