import asyncio
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from models.store import ModelError
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.vision import PersonCountChanged, PoseStateChanged, PostureResetRequested
from services.cli.commands.doctor.setup import check_camera
from services.runtime.service import Unavailable
from services.vision import service
from services.vision.cameras import local
from services.vision.cameras.local import LocalCamera
from services.vision.detector import Detector
from services.vision.overlay import draw
from services.vision.scene import Scene
from services.vision.service import Vision, lower_priority
from services.vision.weights import pose_model
from services.vision.window import Window
from tests.vision.toy_pose import picture

EMPTY = np.zeros_like(picture())


@pytest.fixture(autouse=True)
def fair_share(monkeypatch):
    """At its real priority, vision would rightly get no time on a busy test machine."""
    monkeypatch.setattr(service, "lower_priority", lambda: None)


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for OpenCV's device: 30 frames a second of whatever `image` is."""

    class Webcam:
        image = EMPTY
        plugged_in = True

        def open(self, index):
            return self.plugged_in

        def grab(self):
            time.sleep(1 / 30)
            return self.plugged_in

        def retrieve(self):
            return True, self.image

        def release(self):
            pass

    device = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", lambda: device)
    return device


async def test_a_file_is_looped_and_state_is_restated(start, settings, film):
    video = film([picture("upright")], fps=2)
    probe = await start(Vision, settings.model_copy(update={"camera": str(video)}))
    pose = await probe.expect(PoseStateChanged)
    assert pose.at_s > 0.5 and not pose.restated
    probe.send(StateRequested())
    count = await probe.expect(PersonCountChanged)
    assert (count.count, count.entered, count.restated) == (1, 0, True)
    again = await probe.expect(PoseStateChanged)
    assert (again.state, again.restated) == ("upright", True)


async def test_a_reset_takes_the_slouch_as_upright(start, settings, webcam):
    webcam.image = picture("upright")
    probe = await start(Vision, settings)
    await probe.expect(PoseStateChanged)
    webcam.image = picture("slouching")
    assert (await probe.expect(PoseStateChanged)).state == "slouching"
    probe.send(PostureResetRequested())
    assert (await probe.expect(PoseStateChanged)).state == "upright"


async def test_nothing_fires_on_an_old_frame(start, settings, webcam, monkeypatch):
    person, detect = picture("upright"), Detector.__call__
    looks, caught_up = [], threading.Event()

    def stall_on_the_deciding_frame(detector, image):
        looks.append(image)
        if image is person and sum(look is person for look in looks) == 2:
            webcam.image = EMPTY
            time.sleep(3)
        elif image is EMPTY and any(look is person for look in looks):
            caught_up.set()
        return detect(detector, image)

    monkeypatch.setattr(Detector, "__call__", stall_on_the_deciding_frame)
    probe = await start(Vision, settings)
    before = await probe.expect(PersonCountChanged)
    webcam.image = person
    await probe.expect(Heartbeat, lambda _: caught_up.is_set())
    probe.send(StateRequested())
    await probe.expect(PersonCountChanged)
    assert sum(look is person for look in looks) == 2
    assert {event.count for event in probe.all(PersonCountChanged)} == {0}

    webcam.image = person
    after = await probe.expect(PersonCountChanged)
    assert after.count == 1 and after.at_s > before.at_s + 3 and after.age_s > 0


async def test_a_camera_unplugged_is_reported(start, settings, webcam):
    probe = await start(Vision, settings)
    webcam.plugged_in = False
    assert "--camera" in (await probe.expect(Heartbeat, lambda beat: beat.detail)).detail


def test_a_missing_camera_is_found_before_the_model(settings, webcam):
    webcam.plugged_in = False
    with pytest.raises(Unavailable, match=r"Camera 0.*--no-cam"):
        Vision(settings.model_copy(update={"pose_model": "missing.onnx"}), print)


def test_a_failed_model_is_a_model_error_which_the_shell_seldom_retries(settings, webcam, tmp_path):
    settings = settings.model_copy(update={"pose_model": "pose.onnx"})
    with pytest.raises(ModelError, match="deskmate restart vision"):
        Vision(settings, print)


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "pose.onnx").write_text("junk")
    with pytest.raises(Unavailable, match=r"pose\.onnx is not an ONNX model"):
        Detector(tmp_path / "pose.onnx")


def test_missing_libgl_comes_with_its_fix(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(Unavailable, match="apt install libgl1"):
        Vision(settings, print)


def test_a_checkpoint_is_exported_once_and_offline(settings, tmp_path, monkeypatch):
    (tmp_path / "ultralytics.py").write_text(
        "import os, pathlib\n"
        "switches = os.environ['YOLO_OFFLINE'] + ' ' + os.environ['YOLO_AUTOINSTALL']\n"
        "class YOLO(pathlib.PosixPath):\n"
        "    def export(self, format, **_):\n"
        "        self.with_suffix('.' + format).write_text(switches)\n"
    )
    (tmp_path / "mine.pt").write_text("weights")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    settings = settings.model_copy(update={"pose_model": "mine.pt", "models": tmp_path / "cache"})
    exported = pose_model(settings)
    assert exported.read_text() == "true false"
    (tmp_path / "ultralytics.py").write_text("raise SystemExit(1)")
    assert pose_model(settings) == exported


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it lowers the whole test process")
def test_only_the_worker_has_idle_priority():
    with ThreadPoolExecutor(1, initializer=lower_priority) as worker:
        assert worker.submit(os.sched_getscheduler, 0).result() == os.SCHED_IDLE
    assert os.sched_getscheduler(0) != os.SCHED_IDLE


@pytest.mark.skipif(sys.platform != "linux", reason="macOS always has a display")
async def test_vision_runs_on_without_a_display(start, settings, webcam, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    probe = await start(Vision, settings.model_copy(update={"cam_debug": True}))
    assert "DISPLAY" in (await probe.expect(Notice)).text
    webcam.image = picture("upright")
    await probe.expect(PersonCountChanged, lambda event: event.count == 1)


async def test_the_window_imports_nothing_from_the_current_folder(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cv2.py").write_text("open('imported', 'w')")
    window = asyncio.create_task(Window().run())
    await asyncio.wait([window], timeout=5)  # where there is always a display, it stays open
    window.cancel()
    await asyncio.wait([window])
    assert not (tmp_path / "imported").exists()


def test_the_overlay_marks_people_on_a_copy(settings):
    image, scene = picture("upright"), Scene()
    original, bare = image.copy(), draw(image, scene)
    scene.observe(Detector(pose_model(settings))(image), 0)
    assert (draw(image, scene) != bare).any()
    assert (image == original).all()


def test_a_camera_can_be_named_by_its_node(webcam, monkeypatch):
    opened = []
    monkeypatch.setattr(webcam, "open", lambda index: opened.append(index) or True)
    LocalCamera("/dev/video2").close()
    assert opened == [2]
    with pytest.raises(Unavailable, match="plugged in"):
        LocalCamera("/dev/v4l/by-id/usb-unplugged-video-index0")


async def test_the_camera_is_opened_on_the_main_thread_until_macos_allows_it(
    start, settings, webcam, monkeypatch
):
    threads = []

    def allowed_after_the_prompt(_):
        threads.append(threading.current_thread())
        return len(threads) > 1

    monkeypatch.setattr(webcam, "open", allowed_after_the_prompt)
    monkeypatch.setattr(local, "sys", SimpleNamespace(platform="darwin"))
    probe = await start(Vision, settings)
    assert "If macOS asks, allow it" in probe.seen[-1].detail
    await probe.expect(Heartbeat, lambda beat: beat.state == "ready")
    assert [it.verdict async for it in check_camera(settings)] == ["fault"]  # the picture is black
    assert threads == 3 * [threading.main_thread()]
