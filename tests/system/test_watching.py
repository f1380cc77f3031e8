"""Triggers set by voice and fired by vision. The camera is a generated video that loops."""

import pytest

from schemas.conversation import TurnRecorded
from schemas.triggers import TriggersChanged
from services.cli.harness.outcomes import ANNOUNCEMENT, every
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.runtime.settings_loader import load_settings
from tests.vision.toy_pose import someone_walks_in, the_user_slumps, write_video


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
async def test_a_spoken_trigger_fires_on_camera(store, monkeypatch, request_, scene, when, said):
    write_video("film.avi", scene())
    monkeypatch.delenv("DESKMATE_ASR_MODEL")
    monkeypatch.setenv("DESKMATE_CAM", "true")
    monkeypatch.setenv("DESKMATE_CAMERA", "film.avi")

    events = []
    with scripted_session(load_settings(), [Cue(request_, leads_to=[ANNOUNCEMENT])]) as session:
        kinds = [TriggersChanged, TurnRecorded]
        await run_session(session, kinds, lambda envelope: events.append(envelope.event))

    rules = [row.rule for table in every(TriggersChanged, events) for row in table.triggers]
    assert rules[-1].when == when
    assert every(TurnRecorded, events)[-1].turn.text.lower().startswith(said)
