"""Which camera the settings name. Each is imported late, as all need OpenCV."""

from typing import TYPE_CHECKING

from schemas.call import CallEnded, CallOffered
from schemas.system import StateRequested
from services.runtime.service import Publish
from services.runtime.settings import Settings

if TYPE_CHECKING:
    from services.vision.cameras.base import Camera

CAMERA_INPUTS = (StateRequested, CallOffered, CallEnded)  # all that any camera handles


def open_camera(settings: Settings, publish: Publish) -> "Camera":
    if settings.camera == "browser":
        from services.vision.cameras.browser import BrowserCamera

        return BrowserCamera(settings, publish)
    if settings.camera == "robot":
        from services.vision.cameras.robot import RobotCamera

        return RobotCamera(settings)
    from services.vision.cameras.local import LocalCamera

    return LocalCamera(settings.camera)
