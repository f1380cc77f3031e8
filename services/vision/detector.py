"""A YOLO pose model as ONNX, run at the file's own input size."""

from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from models.inference import onnx_session
from services.runtime.service import Unavailable
from services.vision.body import KEYPOINTS, Body

_MIN_SCORE = 0.25  # a weaker detection is not even used to continue an existing track
_NMS_OVERLAP = 0.6  # two boxes that overlap by more than this show the same person
_PADDING_GREY = 114  # the grey that the model was trained with
_DEFAULT_INPUT_SIZE = 320  # pixels, for a model that leaves its input size open
_OUTPUT_ROWS = 5 + 3 * KEYPOINTS  # centre, size and score, then the keypoints


class Detector:
    def __init__(self, model: Path) -> None:
        fix = "Set DESKMATE_POSE_MODEL to a YOLO11-pose model, as .onnx or .pt."
        try:
            self._session = onnx_session(model)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise Unavailable(f"{model} is not an ONNX model. {fix}") from error
        image, found = self._session.get_inputs()[0], self._session.get_outputs()[0]
        if found.shape[1:2] != [_OUTPUT_ROWS] or image.type != "tensor(float)":
            raise Unavailable(f"{model} is not a float32 model of human poses. {fix}")
        self._input = image.name
        self._height, self._width = (
            n if isinstance(n, int) else _DEFAULT_INPUT_SIZE for n in image.shape[2:]
        )

    def __call__(self, image: MatLike) -> list[Body]:
        height, width = image.shape[:2]
        scale = min(self._height / height, self._width / width)
        rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
        top, left = (self._height - rows) // 2, (self._width - columns) // 2
        canvas = np.full((self._height, self._width, 3), _PADDING_GREY, np.uint8)
        canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows))
        batch = cv2.dnn.blobFromImage(canvas, 1 / 255, swapRB=True)
        found = self._session.run(None, {self._input: batch})[0][0].T
        found = found[found[:, 4] >= _MIN_SCORE]

        origin = np.array([left, top], np.float32)
        corners, sides = (found[:, :2] - found[:, 2:4] / 2 - origin) / rows, found[:, 2:4] / rows
        keypoints = found[:, 5:].reshape(-1, KEYPOINTS, 3)
        keypoints[..., :2] = (keypoints[..., :2] - origin) / rows
        best = cv2.dnn.NMSBoxes(
            np.hstack([corners, sides]).tolist(), found[:, 4].tolist(), _MIN_SCORE, _NMS_OVERLAP
        )
        boxes = np.hstack([corners, corners + sides])
        return [Body(float(found[i, 4]), boxes[i], keypoints[i]) for i in best]
