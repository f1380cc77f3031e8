"""Opens the audio device that the settings select."""

from schemas.call import CallEnded, CallOffered
from schemas.system import Heartbeat, StateRequested
from services.audio.devices.base import Device
from services.audio.devices.file import FileDevice
from services.audio.devices.robot import RobotDevice
from services.audio.devices.sound_card import SoundCard
from services.runtime.service import Publish
from services.runtime.settings import Settings

# The events that devices handle.
DEVICE_INPUTS = (Heartbeat, StateRequested, CallOffered, CallEnded)


def open_device(settings: Settings, publish: Publish) -> Device:
    """May block. A device may call `publish` only on the event loop."""
    if settings.microphone_script:
        return FileDevice(settings.microphone_script, settings.audio_capture)
    if settings.device == "browser":
        from services.audio.devices.browser import BrowserDevice  # WebRTC is slow to import

        return BrowserDevice(settings, publish)
    if settings.device == "robot":
        return RobotDevice(settings)
    return SoundCard(settings, publish)
