"""Which device the settings name."""

from schemas.system import Heartbeat
from services.audio.device import Device
from services.audio.file_device import FileDevice
from services.audio.sound_card import SoundCard
from services.runtime.service import Publish
from services.runtime.settings import Settings

DEVICE_INPUTS = (Heartbeat,)  # all that any device handles


def open_device(settings: Settings, publish: Publish) -> Device:
    """May block. A device may call `publish` only on the event loop."""
    if settings.microphone_script:
        return FileDevice(settings.microphone_script, settings.audio_capture)
    return SoundCard(settings)
