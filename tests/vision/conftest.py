import json

import pytest

from services.cli.commands.see import see
from tests.vision.toy_pose import FPS, write_video


@pytest.fixture
def settings(settings, toy_pose_model):
    return settings.model_copy(update={"pose_model": toy_pose_model})


@pytest.fixture
def film(tmp_path):
    """`film(images, fps)` writes the images as a video and gives its path."""
    return lambda images, fps=FPS: write_video(tmp_path / "film.avi", images, fps)


@pytest.fixture
def seen(settings, capsys):
    """`seen(file)` gives the events that `deskmate see` prints for the file."""

    def run(file, kind=None, **changes):
        see(file, settings.model_copy(update=changes))
        events = map(json.loads, capsys.readouterr().out.splitlines())
        return [event for event in events if kind in (None, event["type"])]

    return run
