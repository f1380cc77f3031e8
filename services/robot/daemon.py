"""A client of the makers' daemon, which owns the motors. It uses metres, radians and matrices."""

import asyncio
import json
import logging
import math
import socket
import struct
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from services.robot.pose import Pose, shortest_rotation
from services.runtime.http_errors import cannot_be_reached
from services.runtime.service import Unavailable

log = logging.getLogger(__name__)

TIMEOUT_S = 2.0  # the daemon reports 50 times a second
STALLED_S = 0.15
CLOSING_S = 0.3
CONNECTION_ERRORS = (OSError, httpx.HTTPError, WebSocketException)

MatrixRow = tuple[float, float, float, float]


class _Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Joints(_Message):
    head_joint_positions: list[float] = Field(min_length=1)  # the body's yaw first
    antennas_joint_positions: tuple[float, float]


class _Head(_Message):
    head_pose: tuple[MatrixRow, MatrixRow, MatrixRow, MatrixRow]


class _Backend(_Message):
    motor_control_mode: str


class _Status(_Message):
    state: str
    backend_status: _Backend | None


class _Direction(_Message):
    angle: float  # 0 is to the head's left, and pi to its right
    speech_detected: bool


_DIRECTION: TypeAdapter[_Direction | None] = TypeAdapter(_Direction | None)


class Daemon:
    def __init__(self, connection: ClientConnection, http: httpx.AsyncClient) -> None:
        self._reported_at = time.monotonic()
        self._connection = connection
        self._http = http
        self._follows_targets = False
        self._gives_directions = True
        self._joints: _Joints | None = None
        self._head: _Head | None = None

    @property
    def measured(self) -> Pose | None:
        """None while it would not follow a target: it is waking, or its motors are off."""
        if self._follows_targets and self._head and self._joints:
            return _pose_of(self._head, self._joints)
        return None

    @property
    def is_stalled(self) -> bool:
        """Whether reports have stopped. Targets sent now would queue up and arrive as a jump."""
        return time.monotonic() - self._reported_at > STALLED_S

    async def read_until(self, deadline: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                while True:
                    self._handle_message(await self._connection.recv())
        if time.monotonic() - self._reported_at > TIMEOUT_S:
            raise TimeoutError("it stopped reporting")

    async def move(self, pose: Pose) -> None:
        await self._send(
            type="set_full_target",
            head=_matrix_of(pose),
            body_yaw=math.radians(pose.body_yaw),
            antennas=[math.radians(pose.right_antenna), math.radians(pose.left_antenna)],
        )

    async def switch_motors_on(self) -> None:
        await self._send(type="set_torque", on=True)

    async def direction_of_speech(self) -> float | None:
        """Degrees to the left of the head. What is behind it is reported as if in front."""
        try:
            response = await self._http.get("/api/state/doa")
            direction = _DIRECTION.validate_json(response.raise_for_status().content)
        except (
            httpx.HTTPError,
            ValidationError,
        ) as error:  # a lost connection shows in `read_until`
            if self._gives_directions:
                log.warning("moving on without the direction of speech: %.200r", error)
            self._gives_directions = False
            return None
        self._gives_directions = True
        return (
            90 - math.degrees(direction.angle) if direction and direction.speech_detected else None
        )

    async def _send(self, **message: object) -> None:
        await self._connection.send(json.dumps(message))

    def _handle_message(self, text: str | bytes) -> None:
        match message := json.loads(text):
            case {"type": "joint_positions"}:
                self._joints = _Joints.model_validate(message)
            case {"type": "head_pose"}:
                self._head, self._reported_at = _Head.model_validate(message), time.monotonic()
            case {"type": "daemon_status"}:
                status = _Status.model_validate(message)
                motors = status.backend_status and status.backend_status.motor_control_mode
                self._follows_targets = (status.state, motors) == ("running", "enabled")


def check_running(url: str) -> None:
    with _errors_as_unavailable(url):
        response = httpx.get(f"{url}/api/daemon/status", timeout=TIMEOUT_S, trust_env=False)
        state = _Status.model_validate_json(response.raise_for_status().content).state
    if state != "running":
        raise Unavailable(
            f"The robot's daemon is {state[:30]!r}, not running. "
            "Switch the robot on in its own app, and Deskmate will find it."
        )


@asynccontextmanager
async def connected(url: str) -> AsyncIterator[Daemon]:
    """A connection error inside the block is raised as `Unavailable`."""
    with _errors_as_unavailable(url):
        async with (
            httpx.AsyncClient(base_url=url, timeout=TIMEOUT_S, trust_env=False) as http,
            connect(
                f"ws{url.removeprefix('http')}/ws/sdk",
                proxy=None,
                compression=None,
                open_timeout=TIMEOUT_S,
                close_timeout=CLOSING_S,
            ) as connection,
        ):
            # Discard unsent data on close, or stale targets would jerk the head after an outage.
            connection.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", True, 0)
            )
            yield Daemon(connection, http)


@contextmanager
def _errors_as_unavailable(url: str) -> Iterator[None]:
    where = httpx.URL(url).netloc.decode()
    try:
        yield
    except (ValidationError, json.JSONDecodeError) as error:
        raise Unavailable(
            f"What answers at {where} is not a Reachy Mini daemon that Deskmate understands. "
            "Check robot_url, and that the daemon is at version 1.16 or near it."
        ) from error
    except CONNECTION_ERRORS as error:
        raise Unavailable(
            f"The robot at {where} {cannot_be_reached(error)}. "
            "Check that it is on and its daemon runs, or correct robot_url."
        ) from error


def _matrix_of(pose: Pose) -> list[float]:
    """Row by row. Roll, then pitch, then yaw, each about a fixed axis."""
    angles = np.radians([pose.roll, pose.pitch, pose.yaw])
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles).tolist(), np.sin(angles).tolist()
    return [
        *(cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, pose.x / 1000),
        *(sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, pose.y / 1000),
        *(-sp, cp * sr, cp * cr, pose.z / 1000),
        *(0, 0, 0, 1),
    ]


def _pose_of(head: _Head, joints: _Joints) -> Pose:
    (xx, _, _, x), (yx, _, _, y), (zx, zy, zz, z), _ = head.head_pose
    angles = math.atan2(zy, zz), math.atan2(-zx, math.hypot(xx, yx)), math.atan2(yx, xx)
    roll, pitch, yaw, body_yaw, right, left = map(
        math.degrees, (*angles, joints.head_joint_positions[0], *joints.antennas_joint_positions)
    )
    yaw = body_yaw + shortest_rotation(body_yaw, yaw)  # `atan2` wraps at 180 degrees
    return Pose(1000 * x, 1000 * y, 1000 * z, roll, pitch, yaw, body_yaw, right, left)
