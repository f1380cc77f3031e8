"""Suggested model and device names for the settings form. Other names may be typed too."""

import json
import subprocess
import sys

from models.store import Store
from services.runtime.settings import Settings

LISTING_S = 10

# In a process of its own: PortAudio lists the devices only as it starts, and may be absent.
_LIST_SOUND_CARDS = "import json, sounddevice; print(json.dumps(sounddevice.query_devices()))"


def suggestions(settings: Settings) -> dict[str, list[str]]:
    """Blocks while the sound cards are listed, so call it on a thread."""
    models = Store(settings.models).listing()
    return {
        "voice": [it.name for it in models if it.purpose.endswith("voice")],
        "asr_model": [it.name for it in models if "recognition" in it.purpose],
        "llm_model": [it.name for it in models if it.purpose == "chat"],
    } | _sound_cards()


def _sound_cards() -> dict[str, list[str]]:
    command = [sys.executable, "-P", "-c", _LIST_SOUND_CARDS]
    try:
        listed = subprocess.run(command, capture_output=True, check=True, timeout=LISTING_S)
        devices = json.loads(listed.stdout)
    except (subprocess.SubprocessError, ValueError):  # `audio` reports why, with the fix
        return {}
    return {
        role: [device["name"] for device in devices if device[f"max_{direction}_channels"]]
        for role, direction in (("microphone", "input"), ("loudspeaker", "output"))
    }
