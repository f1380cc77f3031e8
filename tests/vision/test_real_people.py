"""The real model on recordings of real people."""

import json

import cv2
import numpy as np
import pytest


@pytest.fixture
def recordings(shared):
    return shared / "recordings/vision"


@pytest.fixture
def settings(settings, shared):
    model = shared / "models/yolo11n-pose-256x320.onnx"
    return settings.model_copy(update={"pose_model": str(model)})


@pytest.fixture
def photos(recordings):
    def load(session, label):
        files = sorted(recordings.glob(f"posture/session{session}_{label}_*.jpg"))
        return [cv2.imread(str(file)) for file in files]

    return load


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
