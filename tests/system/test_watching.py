"""Triggers set by voice and fired by the real pose model. The camera is a film that loops."""

import itertools

import cv2
import pytest

from schemas.conversation import TurnRecorded
from schemas.triggers import TriggersChanged
from services.cli.harness.outcomes import ANNOUNCEMENT, every
from services.cli.harness.scripted_session import Cue, perform, staged
from services.runtime.settings import load_settings
from services.vision.cameras.video_file import PERIOD_S, frames

FPS = round(1 / PERIOD_S)


def someone_walks_in(recordings):
    """Three seconds of an empty room, then four of the first visitor."""
    cut = itertools.islice(frames(recordings / "enter_leave.mp4"), 3 * FPS, 10 * FPS)
    return [frame.image for frame in cut]


def the_user_slumps(recordings):
    photos = (f"posture/sessionA_{pose}_00.jpg" for pose in ("upright", "slouching"))
    return [cv2.imread(str(recordings / photo)) for photo in photos for _ in range(4 * FPS)]


@pytest.mark.parametrize(
    ("request_", "scene", "when", "said"),
    [
        (
            "Every time one of my friends enters the frame, say 'friend'.",
            someone_walks_in,
            "person_enters",
            "friend",
        ),
        ("Tell me when I start slouching.", the_user_slumps, "slouch", "you're slouching"),
    ],
    ids=["friend", "slouch"],
)
async def test_a_spoken_trigger_fires_on_camera(shared, monkeypatch, request_, scene, when, said):
    images = scene(shared / "recordings/vision")
    film = cv2.VideoWriter("film.avi", cv2.VideoWriter.fourcc(*"MJPG"), FPS, images[0].shape[1::-1])
    for image in images:
        film.write(image)
    film.release()
    monkeypatch.delenv("DESKMATE_ASR_MODEL")
    monkeypatch.setenv("DESKMATE_CAM", "true")
    monkeypatch.setenv("DESKMATE_CAMERA", "film.avi")
    monkeypatch.setenv("DESKMATE_POSE_MODEL", str(shared / "models/yolo11n-pose-256x320.onnx"))

    events = []
    with staged(load_settings(), [Cue(request_, leads_to=[ANNOUNCEMENT])]) as stage:
        kinds = [TriggersChanged, TurnRecorded]
        await perform(stage, kinds, lambda envelope: events.append(envelope.event))

    rules = [row.rule for table in every(TriggersChanged, events) for row in table.triggers]
    assert rules[-1].when == when
    assert every(TurnRecorded, events)[-1].turn.text.lower().startswith(said)
