"""`deskmate see` on generated pictures, with the toy pose model."""

import cv2
import numpy as np
import pytest

from services.runtime.service import Unavailable
from services.vision.cameras.video_file import Frame
from services.vision.motion_gate import MotionGate
from tests.tiers import BOTH_TIERS
from tests.vision.toy_pose import FPS, picture, someone_walks_in, the_user_slumps, write_model


def test_a_visitor_enters_and_leaves(seen, film):
    events = seen(film(someone_walks_in() + 5 * FPS * [picture("upright")]))
    events = [event for event in events if "count" in event]
    counts = [(e["count"], e["entered"], e["left"]) for e in events]
    assert counts == [(1, 0, 0), (2, 1, 0), (1, 0, 1)]
    assert [e["at_s"] for e in events] == pytest.approx([0, 3, 7], abs=2)


def test_a_slouch_and_sitting_up_again_are_reported(seen, film):
    events = seen(film(the_user_slumps() + 2 * FPS * [picture("upright")]), "pose_state_changed")
    assert [event["state"] for event in events] == ["upright", "slouching", "upright"]


@pytest.mark.parametrize("input_size", [(256, 320), (640, 640), (320, 128)])
def test_people_and_a_hand_are_found_at_any_input_size(seen, film, tmp_path, input_size):
    model = str(write_model(tmp_path / "pose.onnx", *input_size))
    events = seen(film([picture("upright", visitor=True, hand_up=True)]), pose_model=model)
    assert [event.get("count", event["type"]) for event in events] == [2, "hand_raised"]


def test_an_empty_room_is_said_to_be_empty(seen, film):
    assert [e["count"] for e in seen(film([np.zeros((224, 224, 3), np.uint8)], fps=30))] == [0]


def test_a_photo_is_read_whatever_its_name(seen, tmp_path):
    odd = tmp_path / "é: 100%d.JPEG"
    odd.write_bytes(cv2.imencode(".jpg", picture("upright", visitor=True))[1])
    assert seen(odd)[0]["count"] == 2


@pytest.mark.parametrize("content", [None, b"", b"not a video"])
def test_an_unreadable_file_is_named(seen, tmp_path, content):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(Unavailable, match=r"clip\.mp4"):
        seen(tmp_path / "clip.mp4")


@pytest.fixture(params=BOTH_TIERS)
def two_postures(request):
    postures = ("upright", "slouching")
    if request.param == "generated":
        return [picture(posture) for posture in postures]
    folder = request.getfixturevalue("shared") / "recordings/vision/posture"
    return [cv2.imread(str(folder / f"sessionA_{posture}_00.jpg")) for posture in postures]


def test_noise_is_not_looked_at_but_movement_is(two_postures):
    looked = []
    gate = MotionGate(lambda image: looked.append(image) or [])
    still, moved = two_postures
    for n, noise in enumerate(np.random.default_rng(1).normal(0, 5, (8, *still.shape))):
        gate(Frame(n / 4, (still + noise).clip(0, 255).astype(np.uint8)))
    assert len(looked) == 1
    gate(Frame(2, moved))
    assert len(looked) == 2
