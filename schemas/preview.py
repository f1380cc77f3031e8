"""The camera's picture. One frame is sent for each request, so none is made unless it is used."""

from typing import Final, Literal

from schemas.base import Event

SNAPSHOT_SIDE: Final = 640  # pixels
THUMBNAIL_SIDE: Final = 24  # pixels, each the mean of so many that the sensor's noise is gone


class PreviewRequested(Event):
    """Send the next frame that is looked at. Asking twice before it comes still gets one."""

    type: Literal["preview_requested"] = "preview_requested"


class PreviewFrame(Event):
    """A frame with the overlay drawn on it."""

    type: Literal["preview_frame"] = "preview_frame"
    jpeg: bytes


class SnapshotRequested(Event):
    """Send the next frame that is looked at, as the camera took it."""

    type: Literal["snapshot_requested"] = "snapshot_requested"


class Snapshot(Event):
    """A frame with nothing drawn on it, for a model to look at."""

    type: Literal["snapshot"] = "snapshot"
    jpeg: bytes  # at most SNAPSHOT_SIDE wide and high
    thumbnail: bytes  # THUMBNAIL_SIDE squared grey levels, by which to tell a change of scene
