"""The camera's picture. One frame is sent for each request, so none is made unless it is used."""

from typing import Final, Literal

from schemas.base import Event

SNAPSHOT_SIDE: Final = 640  # pixels
THUMBNAIL_SIDE: Final = 24  # pixels; each averages so many that sensor noise disappears


class PreviewRequested(Event):
    """Send the next frame that `vision` analyses. Two requests before then get one frame."""

    type: Literal["preview_requested"] = "preview_requested"


class PreviewFrame(Event):
    """A frame with the overlay drawn on it."""

    type: Literal["preview_frame"] = "preview_frame"
    jpeg: bytes


class SnapshotRequested(Event):
    """Send the next frame that `vision` analyses, without the overlay."""

    type: Literal["snapshot_requested"] = "snapshot_requested"


class Snapshot(Event):
    """A frame with nothing drawn on it, for a model to look at."""

    type: Literal["snapshot"] = "snapshot"
    jpeg: bytes  # at most SNAPSHOT_SIDE wide and high
    thumbnail: bytes  # THUMBNAIL_SIDE squared grey levels, used to detect a change of scene
