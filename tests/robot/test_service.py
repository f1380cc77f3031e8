"""The service against the makers' own daemon."""

import asyncio
import math

import numpy as np
import pytest
from websockets.asyncio.server import serve

from schemas import hearing, replies
from schemas.system import Heartbeat
from services.robot.choreographer import REST, TICK_S, TOP_SPEED
from services.robot.daemon import connected
from services.robot.pose import Pose
from services.robot.service import Robot
from services.runtime import shell
from services.runtime.settings import Settings
from tests.harness import alone
from tests.robot.simulator import until
from tests.robot.test_expression import SPEAKING, played, sound

A_TICK_AT_TOP_SPEED = np.multiply(TOP_SPEED, TICK_S) + 1e-6


def pose(wire):
    return Pose(*wire.pose) if wire.measured else Pose(*[math.nan] * 9)


def faces(wire, yaw):
    return abs(pose(wire).yaw - yaw) < 12 and abs(pose(wire).body_yaw - yaw) < 12


async def more_ticks(wire, count):
    enough = len(wire.targets) + count
    await until(lambda: len(wire.targets) >= enough)


async def speak_from(bearing, wire, probe):
    wire.voice_at = bearing
    probe.send(hearing.UserStartedSpeaking(segment=1))
    await until(lambda: faces(wire, bearing))
    probe.send(hearing.UserFinishedSpeaking(segment=1, text="Hello."))


def assert_never_jumped(wire):
    assert (np.abs(np.diff(wire.table(wire.targets), axis=0)) <= A_TICK_AT_TOP_SPEED).all()


async def test_it_follows_a_speaker_within_the_makers_limits_and_parks(wire, simulator):
    async with alone(Robot, Settings(robot_url=wire.url)) as probe:
        for bearing in (110, 20):  # the first is behind it, where the array hears a mirror image
            await speak_from(bearing, wire, probe)
    await until(lambda: wire.pose == pytest.approx(REST, abs=1))

    read_back = Pose(*wire.table(wire.measured).T)
    assert max(np.abs(read_back.roll).max(), np.abs(read_back.pitch).max()) <= 40
    assert 25 < np.abs(read_back.yaw - read_back.body_yaw).max() <= 65
    assert wire.table(wire.targets)[0] == pytest.approx(wire.table(wire.measured)[0], abs=1)
    assert_never_jumped(wire)
    assert "IK error" not in simulator.log and "invalid message" not in simulator.log


async def test_its_own_voice_moves_its_antennas_but_does_not_turn_it(wire, start):
    probe = await start(Robot, Settings(robot_url=wire.url))
    await until(lambda: pose(wire).left_antenna < 25)
    facing, wire.voice_at = pose(wire).body_yaw, 80
    probe.send(
        replies.ReplyOpened(reply_id="r"),
        sound(5, 0.5),
        played(0),
        hearing.UserStartedSpeaking(segment=1),
    )

    def has_heard_itself():
        probe.send(SPEAKING, played(1))
        return wire.readings > 8 and pose(wire).left_antenna > 40

    await until(has_heard_itself)
    probe.send(hearing.UserFinishedSpeaking(segment=1, text="Hello."))
    await more_ticks(wire, 20)
    assert pose(wire).body_yaw == pytest.approx(facing, abs=1)


async def test_it_holds_through_a_stall_and_reconnects_with_no_jump(wire, start, monkeypatch):
    monkeypatch.setattr(shell, "RETRY_UNAVAILABLE_S", 0.2)
    probe = await start(Robot, Settings(robot_url=wire.url))
    await speak_from(-40, wire, probe)

    wire.passes_reports, sent = False, len(wire.targets)
    beat = await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    assert "stopped reporting" in beat.detail and len(wire.targets) - sent < 20
    wire.passes_reports = True
    await more_ticks(wire, 20)

    wire.cut()
    await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    await more_ticks(wire, 20)
    assert pose(wire).body_yaw < -25
    assert_never_jumped(wire)


async def test_it_leaves_a_robot_alone_while_its_motors_are_switched_off(wire, simulator, start):
    await start(Robot, Settings(robot_url=wire.url))
    await more_ticks(wire, 1)
    await asyncio.to_thread(simulator.request, "POST", "/api/motors/set_mode/disabled")
    await until(lambda: wire.measured[-1][0] - wire.targets[-1][0] > 0.5)
    assert simulator.request("GET", "/api/motors/status") == {"mode": "disabled"}
    await asyncio.to_thread(simulator.request, "POST", "/api/motors/set_mode/enabled")
    await more_ticks(wire, 5)


async def test_a_pose_means_the_same_to_the_daemon(wire, simulator):
    sent = Pose(4, -3, 6, 9, -12, 30, 10, -40, 20)
    async with connected(wire.url) as daemon:
        await daemon.move(sent)
        while not (daemon.measured and daemon.measured == pytest.approx(sent, abs=0.1)):
            await daemon.read_until(asyncio.get_running_loop().time() + 0.1)
            assert len(wire.measured) < 3000
        assert await daemon.direction_of_speech() is None
    theirs = simulator.request("GET", "/api/state/present_head_pose")
    assert [1000 * theirs[axis] for axis in "xyz"] == pytest.approx(sent[:3], abs=0.1)
    angles = np.degrees([theirs[angle] for angle in ("roll", "pitch", "yaw")])
    assert angles == pytest.approx(sent[3:6], abs=0.1)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, "Not found", "cannot be reached"),
        (200, "<html>", "is not a Reachy Mini daemon"),
        (200, '{"state": "stopped", "backend_status": null}', "'stopped', not running"),
    ],
)
async def test_anything_but_a_running_daemon_is_reported_with_a_fix(start, status, body, cause):
    def answer(link, _request):
        return link.respond(status, body)

    async with serve(None, "127.0.0.1", 0, process_request=answer) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        probe = await start(Robot, Settings(robot_url=url))
    assert cause in probe.all(Heartbeat)[-1].detail
