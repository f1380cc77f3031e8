"""Generated pictures, and a pose model of a few kilobytes that finds the people in them.

A person is a rectangle: red for the user, green for a visitor. The model measures each rectangle
and fits a stick figure into it. A blue spot is the user's wrist. Input and output are laid out as
in YOLO11-pose, so everything but the real weights is exercised.
"""

import cv2
import numpy as np
import onnx
from onnx import numpy_helper, parser

from services.vision.body import KEYPOINTS, WRISTS
from services.vision.cameras.video_file import PERIOD_S
from tests.vision.figures import figure

FPS = round(1 / PERIOD_S)
_HEIGHT, _WIDTH = 240, 320
_RED, _GREEN, _BLUE = range(3)  # the model's input channels
_X, _Y, _BOX_WIDTH, _BOX_HEIGHT, _SCORE = range(5)
_ROWS = 5 + 3 * KEYPOINTS

# The mean and variance of each colour's pixels give its rectangle: a side is sqrt(12 * variance).
_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
pose (float[1, 3, {height}, {width}] images) => (float[1, {rows}, 2] output0) {{
    grey = ReduceMean <axes = [1]> (images)
    colour = Sub(images, grey)
    is_coloured = Greater(colour, saturated)
    mask = Cast <to = 1> (is_coloured)
    pixels = Reshape(mask, by_colour)
    count = MatMul(pixels, ones)
    divisor = Max(count, person_pixels)
    share = Div(pixels, divisor)
    centre = MatMul(share, places)
    mean_square = MatMul(share, squares)
    centre_squared = Mul(centre, centre)
    variance = Sub(mean_square, centre_squared)
    positive = Abs(variance)
    sides_squared = Mul(positive, twelve)
    sides = Sqrt(sides_squared)
    score = Div(count, divisor)
    measures = Concat <axis = 1> (centre, sides, score)
    output0 = Einsum <equation = "cm,cmbrp->brp"> (measures, skeleton)
}}
"""


def picture(user=None, visitor=False, hand_up=False):
    """`user` is "upright", "slouching" or None for an empty seat."""
    image = np.full((_HEIGHT, _WIDTH, 3), 90, np.uint8)

    def paint(box, channel):
        left, top, right, bottom = (round(float(edge) * _HEIGHT) for edge in box)
        image[top:bottom, left:right] = 255 * np.eye(3)[channel][::-1]  # OpenCV's order is BGR

    if user:
        paint(figure(x=0.5, breadth=0.42, sunk={"upright": 0, "slouching": 0.2}[user]).box, _RED)
    if visitor:
        paint(figure(x=1.1, breadth=0.25).box, _GREEN)
    if hand_up:
        paint((0.1, 0.2, 0.2, 0.3), _BLUE)
    return image


def someone_walks_in():
    """Three seconds of the user alone, then four with a visitor."""
    return 3 * FPS * [picture("upright")] + 4 * FPS * [picture("upright", visitor=True)]


def the_user_slumps():
    return 4 * FPS * [picture("upright")] + 4 * FPS * [picture("slouching")]


def write_video(file, images, fps=FPS):
    video = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), fps, images[0].shape[1::-1])
    for image in images:
        video.write(image)
    video.release()
    return file


def write_model(file, height=256, width=320):
    model = parser.parse_model(_GRAPH.format(height=height, width=width, rows=_ROWS))
    places = np.indices((height, width))[::-1].reshape(2, -1).T + 0.5
    weights = {
        "saturated": 0.35,
        "person_pixels": 50,  # a smaller patch scores less than 1
        "twelve": 12,
        "ones": np.ones((height * width, 1)),
        "places": places,
        "squares": places**2,
        "skeleton": _skeleton(),
    }
    tensors = {name: np.asarray(value, np.float32) for name, value in weights.items()}
    for name, tensor in (tensors | {"by_colour": np.array([3, -1], np.int64)}).items():
        model.graph.initializer.append(numpy_helper.from_array(tensor, name))
    onnx.save(model, file)
    return file


def _skeleton():
    """The linear map from (colour, measure) to (batch, output row, person)."""
    weights, body = np.zeros((3, 5, 1, _ROWS, 2)), figure()
    offsets = (body.keypoints[:, :2] - body.centre) / (body.box[2:] - body.box[:2])
    for person, colour in enumerate((_RED, _GREEN)):
        rows = weights[colour, :, 0, :, person]
        rows[:, :5] = np.eye(5)
        for joint in filter(body.sees, range(KEYPOINTS)):
            x, y, confidence = 5 + 3 * joint + np.arange(3)
            rows[_X, x] = rows[_Y, y] = rows[_SCORE, confidence] = 1
            rows[_BOX_WIDTH, x], rows[_BOX_HEIGHT, y] = offsets[joint]
    weights[_BLUE, [_X, _Y, _SCORE], 0, 5 + 3 * WRISTS[0] + np.arange(3), 0] = 1
    return weights
