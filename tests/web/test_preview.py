"""Vision's half of the camera preview."""

import cv2
import numpy as np

from schemas.preview import PreviewFrame, PreviewRequested
from schemas.vision import PersonCountChanged
from services.vision import service


async def test_vision_sends_a_frame_only_when_asked(
    start, settings, toy_pose_model, tmp_path, monkeypatch
):
    # At its real priority, vision would get no time on a busy test machine.
    monkeypatch.setattr(service, "lower_priority", lambda: None)
    video = cv2.VideoWriter(
        str(tmp_path / "room.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 8, (64, 48)
    )
    video.write(np.full((48, 64, 3), 200, np.uint8))
    video.release()
    camera = {"camera": str(tmp_path / "room.avi"), "pose_model": toy_pose_model}
    probe = await start(service.Vision, settings.model_copy(update=camera))

    await probe.expect(PersonCountChanged)  # so it has looked
    assert not probe.all(PreviewFrame)
    probe.send(PreviewRequested())
    jpeg = (await probe.expect(PreviewFrame)).jpeg
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert abs(int(picture[100, 100]) - 200) < 10
    assert picture[-1, -1] < 10  # the overlay's caption
