"""The robot's address, and its audio and video through the makers' SDK, an optional extra."""

from typing import Any
from urllib.parse import urlsplit

from services.runtime.hosts import is_loopback
from services.runtime.service import Unavailable
from services.runtime.settings import Settings

MEDIA_FIX = (
    "Check that the robot is on, that its daemon was not started with --no-media, "
    "and that GStreamer is installed as docs/guide/robot.md says."
)


def robot_url(settings: Settings) -> str:
    if not settings.robot_url:
        raise Unavailable(
            "The robot's address is not set. Set robot_url to its daemon's, "
            "such as http://127.0.0.1:8000."
        )
    return settings.robot_url


def open_media(settings: Settings) -> Any:
    """The SDK's `MediaManager`, for the caller to close. Blocks for seconds.

    The SDK is told exactly where to go: left to itself it tries any robot on the network.
    """
    url = robot_url(settings)
    try:
        from reachy_mini import ReachyMini
    # A ValueError means that part of GStreamer is missing.
    except (ImportError, ValueError) as error:
        raise Unavailable(
            f"The robot's SDK cannot be loaded: {error}. "
            "Install Deskmate's `robot` extra and GStreamer, as docs/guide/robot.md says."
        ) from error
    address = urlsplit(url)
    try:
        robot = ReachyMini(
            host=address.hostname,
            port=address.port or 80,
            connection_mode="network",
            media_backend="local" if is_loopback(url) else "webrtc",
        )
    except Exception as error:  # its failures have no narrower common base
        cause = str(error).partition(". ")[0].rstrip(".")
        raise Unavailable(f"The robot cannot be opened: {cause}. {MEDIA_FIX}") from error
    robot.client.disconnect()  # stops 100 motion reports a second, which media does not need
    return robot.media
