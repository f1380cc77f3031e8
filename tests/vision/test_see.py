"""The real model on recordings of real people."""

import json
import shutil

import numpy as np
import pytest

from services.cli.commands.see import see
from services.runtime.service import Unavailable
from services.vision.cameras.video_file import Frame
from services.vision.motion_gate import MotionGate


@pytest.fixture
def seen(settings, capsys):
    def run(file, kind=None, **changes):
        see(file, settings.model_copy(update=changes))
        events = map(json.loads, capsys.readouterr().out.splitlines())
        return [event for event in events if kind in (None, event["type"])]

    return run


def test_six_people_enter_and_leave(seen, recordings):
    labels = map(json.loads, (recordings / "manifest.jsonl").read_text().splitlines())
    label = next(label for label in labels if label["file"] == "enter_leave.mp4")
    events = seen(recordings / label["file"])
    assert [(e["count"], e["entered"], e["left"]) for e in events] == [(1, 1, 0), (0, 0, 1)] * 6
    assert [e["at_s"] for e in events] == pytest.approx(np.ravel(label["present_s"]), abs=1.5)


@pytest.mark.parametrize(
    ("clip", "people", "hands"),
    [
        ("one_person_still.gif", 1, 0),
        ("one_person_head_turns.gif", 1, 0),
        ("two_people_head_tilt.gif", 2, 0),
        ("two_people_approach.gif", 2, 0),
        ("three_people_front.gif", 3, 0),
        ("three_people_hand_up.jpg", 3, 1),
        ("gesture_learn.mkv", 1, 1),
        ("gesture_yes.mkv", 1, 1),
        ("gesture_no.mkv", 1, 1),
        ("gesture_help.mkv", 1, 0),
        ("gesture_thanks.mkv", 1, 0),
        ("gesture_bird.mkv", 2, 0),
    ],
)
def test_people_and_hands_are_counted_and_nobody_slouches(seen, recordings, clip, people, hands):
    events = seen(recordings / clip)
    assert [(e["count"], e["entered"]) for e in events if "count" in e] == [(people, 0)]
    assert sum(e["type"] == "hand_raised" for e in events) == hands
    assert not any(e.get("state") == "slouching" for e in events)


def test_the_published_input_size_works_too(seen, recordings, shared):
    model = str(shared / "models/yolo11n-pose.onnx")
    events = seen(recordings / "three_people_hand_up.jpg", pose_model=model)
    assert [event.get("count", event["type"]) for event in events] == [3, "hand_raised"]


def test_only_complete_squats_count(seen, recordings):
    first, second = seen(recordings / "squats.mp4", "repetition_completed")
    assert 2.0 < first["at_s"] < 6.7 < second["at_s"] < 11.7


@pytest.mark.parametrize("session", "AB")
def test_posture_is_right_on_nine_photos_in_ten(seen, photos, film, session):
    labelled = [(s, photo) for s in ("upright", "slouching") for photo in photos(session, s)]
    mixed = [labelled[i] for i in np.random.default_rng(1).permutation(len(labelled))]
    video = film([photo for _, photo in labelled[:3] + mixed], fps=1)
    events = seen(video, "pose_state_changed")
    right = [
        [e["state"] for e in events if e["at_s"] < second + 1][-1] == label
        for second, (label, _) in enumerate(mixed, start=3)
    ]
    assert np.mean(right) >= 0.9


def test_an_empty_room_is_said_to_be_empty(seen, film):
    assert [e["count"] for e in seen(film([np.zeros((224, 224, 3), np.uint8)], fps=30))] == [0]


def test_a_photo_is_read_whatever_its_name(seen, recordings, tmp_path):
    odd = shutil.copy(recordings / "three_people_hand_up.jpg", tmp_path / "é: 100%d.JPEG")
    assert seen(odd)[0]["count"] == 3


@pytest.mark.parametrize("content", [None, b"", b"not a video"])
def test_an_unreadable_file_is_named(seen, tmp_path, content):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(Unavailable, match=r"clip\.mp4"):
        seen(tmp_path / "clip.mp4")


def test_noise_is_not_looked_at_but_movement_is(photos):
    looked = []
    lookout = MotionGate(lambda image: looked.append(image) or [])
    still, moved = photos("A", "upright")[0], photos("A", "slouching")[0]
    for n, noise in enumerate(np.random.default_rng(1).normal(0, 5, (8, *still.shape))):
        lookout(Frame(n / 4, (still + noise).clip(0, 255).astype(np.uint8)))
    assert len(looked) == 1
    lookout(Frame(2, moved))
    assert len(looked) == 2
