"""`deskmate see`: run vision on a video file, as fast as the file can be decoded."""

from pathlib import Path

from schemas.vision import Sighting
from services.runtime.settings import Settings
from services.vision.opencv import load_opencv
from services.vision.scene import Scene
from services.vision.weights import pose_model


def see(video: Path, settings: Settings) -> None:
    """Print each sighting as a line of JSON. Raises `Unavailable` for a bad file or model."""
    load_opencv()
    from services.vision.cameras.video_file import frames
    from services.vision.detector import Detector
    from services.vision.motion_gate import MotionGate

    footage = frames(video)
    gated_detector, scene = MotionGate(Detector(pose_model(settings))), Scene()
    no_sightings = True
    for frame in footage:
        for sighting in scene.observe(gated_detector(frame), frame.at_s):
            no_sightings = False
            _print(sighting)
    if no_sightings:
        for sighting in scene.state():
            _print(sighting)


def _print(sighting: Sighting) -> None:
    print(sighting.model_dump_json(exclude={"age_s", "restated"}), flush=True)
