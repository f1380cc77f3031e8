"""Loads OpenCV late, with a clear error if its system libraries are missing, as on a server."""

import os

from services.runtime.service import Unavailable


def load_opencv() -> None:
    """Call this before importing any module that imports cv2."""
    # Silence OpenCV's logs, which would repeat at every retry. Deskmate reports each failure once.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        import cv2
    except ImportError as error:
        raise Unavailable(
            "OpenCV cannot be loaded, most likely for want of libGL. Install it "
            "(Debian: apt install libgl1 libglib2.0-0) and start again, or use --no-cam."
        ) from error
    cv2.setNumThreads(0)
