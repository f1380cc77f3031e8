"""Opens the camera that the settings name. Cameras are imported late because they need OpenCV."""

from typing import TYPE_CHECKING

from schemas.call import CallEnded, CallOffered
from schemas.system import StateRequested
from services.runtime.service import Publish
from services.runtime.settings import Settings

if TYPE_CHECKING:
    from services.vision.cameras.base import Camera

CAMERA_INPUTS = (StateRequested, CallOffered, CallEnded)  # events that a camera may handle


def open_camera(settings: Settings, publish: Publish) -> "Camera":
    if settings.camera == "browser":
        from services.vision.cameras.browser import BrowserCamera

        return BrowserCamera(settings, publish)
    if settings.camera == "robot":
        from services.vision.cameras.robot import RobotCamera

        return RobotCamera(settings)
    from services.vision.cameras.local import LocalCamera

    return LocalCamera(settings.camera)
