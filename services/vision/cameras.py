"""Which camera the settings name. Each is imported late, as all need OpenCV."""

from typing import TYPE_CHECKING

from services.runtime.service import Publish
from services.runtime.settings import Settings

if TYPE_CHECKING:
    from services.vision.camera import Camera


def open_camera(settings: Settings, publish: Publish) -> "Camera":
    from services.vision.local_camera import LocalCamera

    return LocalCamera(settings.camera)
