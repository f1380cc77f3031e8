"""Measures the machine at the first start, and says what was chosen for it."""

import os
import subprocess
import sys
from contextlib import suppress

from models import hardware
from models.store import Store
from services.runtime.files import write_private
from services.runtime.processes import ONE_THREAD
from services.runtime.settings import Settings
from services.speech.engines import recogniser_name

TIMEOUT_S = 60
_IF_SLOW = "It is slow for these: whisper-tiny.en and smollm2-360m are quicker, but much worse."


def measure_once(settings: Settings) -> bool:
    """Whether it was measured now. If that fails, the usual models apply."""
    if settings.hardware.gflops:
        return False
    with suppress(OSError, subprocess.SubprocessError):
        settings.models.mkdir(parents=True, exist_ok=True)
        found = _measure()
        # Somebody who already has the usual model keeps it, and is spared a download of gigabytes.
        if Store(settings.models).missing([hardware.USUAL_CHAT_MODEL]):
            found = found.model_copy(update={"chat_model": found.best_chat_model})
        write_private(settings.models / hardware.FILE, found.model_dump_json())
        return True
    return False


def _measure() -> hardware.Hardware:
    """In a process of its own, which is held to one thread and may be crashed by a GPU's driver."""
    environment = os.environ | ONE_THREAD
    command = [sys.executable, "-P", "-m", hardware.__name__]
    output = subprocess.run(
        command, env=environment, capture_output=True, check=True, timeout=TIMEOUT_S
    ).stdout
    return hardware.Hardware.model_validate_json(output.splitlines()[-1])


def describe(settings: Settings) -> str:
    found = settings.hardware
    in_use = {"threads": f"{settings.thread_count} threads"}
    if settings.audio and not settings.asr_url:
        in_use["asr_model"] = recogniser_name(settings)
    if not settings.llm_url:
        in_use["llm_model"] = settings.embedded_model
    text = f"This machine has {found}. Using {', '.join(in_use.values())}."
    text += f" To change that, set {' or '.join(in_use)}."
    if in_use.get("llm_model") != hardware.USUAL_CHAT_MODEL:
        return text
    if found.best_chat_model != hardware.USUAL_CHAT_MODEL:
        return f"{text} It is strong enough for {found.best_chat_model}, which answers better."
    return f"{text} {_IF_SLOW}" if found.is_slow else text
