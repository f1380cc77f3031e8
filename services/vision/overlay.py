"""Draws the detections on a frame, for both the debug window and the page's preview."""

import itertools

import cv2
from cv2.typing import MatLike

from schemas.preview import SNAPSHOT_SIDE, THUMBNAIL_SIDE, Snapshot
from services.vision.body import (
    ANKLES,
    EARS,
    ELBOWS,
    HIPS,
    KEYPOINTS,
    KNEES,
    SHOULDERS,
    WRISTS,
    Point,
)
from services.vision.debounce import Debounced
from services.vision.posture import SLOUCHING
from services.vision.scene import Scene
from services.vision.tracking import PERSON_FRAMES, Track

_HEIGHT = 480  # pixels
_LINE_HEIGHT = 22  # pixels
_PRIMARY, _VISITOR, _UNSURE, _TEXT = (90, 220, 90), (60, 170, 255), (170,) * 3, (255,) * 3  # BGR
_CHAINS = ((EARS, SHOULDERS, HIPS, KNEES, ANKLES), (SHOULDERS, ELBOWS, WRISTS))
_LIMBS = [
    bone
    for chain in _CHAINS
    for upper, lower in itertools.pairwise(chain)
    for bone in zip(upper, lower, strict=True)
]


def draw(image: MatLike, scene: Scene) -> MatLike:
    """A new image, with the people marked and a caption below."""
    canvas = cv2.resize(image, (round(image.shape[1] * _HEIGHT / image.shape[0]), _HEIGHT))
    for track in scene.room.tracker.tracks:
        _draw_person(canvas, track, track is scene.room.primary)
    posture = scene.posture
    slump = "-" if posture.slump is None else f"{posture.slump:+.2f}"
    caption = (
        f"people {len(scene.room.people)}",
        f"slump {slump} (limit {SLOUCHING})",
        f"slouching {_describe_flag(posture.slouching)}",
        f"hand up {_describe_flag(scene.hand)}",
    )
    canvas = cv2.copyMakeBorder(
        canvas, 0, _LINE_HEIGHT * len(caption) + 10, 0, 0, cv2.BORDER_CONSTANT
    )
    for row, line in enumerate(caption, start=1):
        _draw_text(canvas, line, (8, _HEIGHT + row * _LINE_HEIGHT), _TEXT)
    return canvas


def as_jpeg(image: MatLike) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 70))[1].tobytes()


def _draw_person(canvas: MatLike, track: Track, primary: bool) -> None:
    body = track.body
    colour = _UNSURE if track.misses or not track.confirmed else _PRIMARY if primary else _VISITOR
    joints = [_to_pixel(keypoint) for keypoint in body.keypoints]
    for one, other in (SHOULDERS, HIPS, *_LIMBS):
        if body.sees(one, other):
            cv2.line(canvas, joints[one], joints[other], colour, 1, cv2.LINE_AA)
    for joint in filter(body.sees, range(KEYPOINTS)):
        cv2.circle(canvas, joints[joint], 3, colour, cv2.FILLED, cv2.LINE_AA)
    left, top = _to_pixel(body.box.clip(min=0))
    cv2.rectangle(canvas, (left, top), _to_pixel(body.box[2:]), colour, 2)
    label = f"{'primary' if primary else 'person'} {track.number} ({body.score:.2f})"
    if not track.confirmed:
        label += f" seen {track.hits}/{PERSON_FRAMES}"
    if track.misses:
        label += f" missed {track.misses}"
    _draw_text(canvas, label, (left + 4, max(top - 6, _LINE_HEIGHT)), colour)


def _describe_flag(flag: Debounced) -> str:
    value = {None: "?", False: "no", True: "yes"}[flag.value]
    return f"{value}, streak {flag.streak}/{flag.frames}"


def _to_pixel(point: Point) -> tuple[int, int]:
    return round(point[0] * _HEIGHT), round(point[1] * _HEIGHT)


def _draw_text(canvas: MatLike, text: str, at: tuple[int, int], colour: tuple[int, ...]) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.5, 1)
    cv2.rectangle(canvas, (at[0] - 2, at[1] - height - 2), (at[0] + width, at[1] + below), 0, -1)
    cv2.putText(canvas, text, at, font, 0.5, colour, 1, cv2.LINE_AA)


def snapshot(image: MatLike) -> Snapshot:
    """The frame with nothing drawn on it."""
    scale = min(1, SNAPSHOT_SIDE / max(image.shape[:2]))
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    thumbnail = cv2.resize(grey, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    return Snapshot(jpeg=as_jpeg(small), thumbnail=thumbnail.tobytes())
