import cv2
import pytest


@pytest.fixture
def recordings(shared):
    return shared / "recordings/vision"


@pytest.fixture
def settings(settings, shared):
    model = shared / "models/yolo11n-pose-256x320.onnx"
    return settings.model_copy(update={"pose_model": str(model)})


@pytest.fixture
def film(tmp_path):
    """`film(images, fps)` writes them as a video."""

    def write(images, fps):
        file = tmp_path / "film.avi"
        writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), fps, (224, 224))
        for image in images:
            writer.write(image)
        writer.release()
        return file

    return write


@pytest.fixture
def photos(recordings):
    def load(session, label):
        files = sorted(recordings.glob(f"posture/session{session}_{label}_*.jpg"))
        return [cv2.imread(str(file)) for file in files]

    return load
