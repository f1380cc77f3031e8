"""OpenCV needs system libraries that a server lacks, so it is loaded late and with care."""

import os

from services.runtime.service import Unavailable


def load_opencv() -> None:
    """Call this before importing any module that imports cv2."""
    # Each failure is reported once, in our words, and not again at every retry.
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
