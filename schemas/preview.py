"""The camera's picture. One frame is sent for each request, so none is made unless it is shown."""

from typing import Literal

from schemas.base import Event


class PreviewRequested(Event):
    """Send the next frame that is looked at. Asking twice before it comes still gets one."""

    type: Literal["preview_requested"] = "preview_requested"


class PreviewFrame(Event):
    """A frame with the overlay drawn on it."""

    type: Literal["preview_frame"] = "preview_frame"
    jpeg: bytes
