"""The service in its shell, over TLS to the strict gateway. The probe plays the broker's part."""

import asyncio
import logging
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
import soundfile

from schemas import hearing, replies
from schemas.conversation import History, Turn
from schemas.preview import SnapshotRequested
from schemas.system import Heartbeat
from schemas.usage import UsageReported
from services.omni import relay, service, session_limits
from services.omni.service import Omni
from services.runtime.service import Unavailable
from services.speech.pcm import from_pcm, to_pcm
from services.vision.overlay import snapshot
from tests.harness import PATIENCE_S, alone
from tests.omni.gateway import PARIS, STORY, Gateway, answers_in, keep_waiting, send


@pytest.fixture(autouse=True)
def limits(monkeypatch, caplog):
    """Quick to retry, and slow to lose patience with a busy machine."""
    monkeypatch.setattr(session_limits, "RECONNECT_S", 0.02)
    monkeypatch.setattr(relay, "REPLY_TIMEOUT_S", PATIENCE_S)
    monkeypatch.setattr(relay, "HELD_S", PATIENCE_S)
    caplog.set_level(logging.INFO, "services.omni")


@pytest.fixture
def settings(settings, gateway):
    return settings.model_copy(update={"omni_url": gateway.url, "omni_ca_file": gateway.ca_file})


@pytest.fixture
def live(caplog):
    """`await live(n)` waits for the nth session."""
    return lambda count=1: until(lambda: caplog.text.count("live after a gap of") >= count)


@pytest.fixture
def start(start):
    async def and_tell_the_history(kind, settings):
        (probe := await start(kind, settings)).send(History(turns=()))
        return probe

    return and_tell_the_history


@asynccontextmanager
async def with_a_broker(settings):
    async with alone(Omni, settings) as probe:
        probe.send(History(turns=()))
        yield probe


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def ask(probe, reply_id):
    probe.send(
        hearing.UserAudio(segment=1, pcm=to_pcm(np.full(4000, 0.2, np.float32))),
        hearing.UserPaused(segment=1, silence_s=0),
        hearing.UserFinishedSpeaking(segment=1, text="Well?"),
        replies.ReplyOpened(reply_id=reply_id, turn_id="s1", question="Well?", for_omni=True),
        replies.ReplyHandedOver(reply_id=reply_id),
        replies.ReplyReleased(reply_id=reply_id),
    )


def reply(probe, reply_id):
    """Its text, and which of the gateway's answers its sound is."""
    text = "".join(it.text for it in probe.all(replies.ReplyText) if it.reply_id == reply_id)
    pcm = b"".join(it.pcm for it in probe.all(replies.SpeechAudio) if it.reply_id == reply_id)
    return text, answers_in(from_pcm(pcm))


async def test_a_conversation_with_video_in_a_chosen_voice(settings, gateway, live, tmp_path):
    soundfile.write(tmp_path / "voice.flac", np.full((44_100, 2), 0.1), 44_100)
    chosen = {
        "omni_mode": "video",
        "omni_voice": tmp_path / "voice.flac",
        "persona": "Be a pirate.",
    }
    gateway.answers.append(PARIS)
    async with with_a_broker(settings.model_copy(update=chosen)) as probe:
        await live()
        ask(probe, "a")
        await probe.expect(SnapshotRequested)
        probe.send(snapshot(np.full((720, 1280, 3), 90, np.uint8)))
        await probe.expect(replies.SpeechAudio, lambda sound: sound.last)
        probe.send(replies.PlaybackProgress(reply_id="a", played_s=2, finished=True))
        heard = await probe.expect(replies.ReplyHeard)
    assert reply(probe, "a") == ("It is Paris.", {1})
    assert (heard.characters, heard.finished) == (12, True)
    (worker,) = gateway.workers
    assert "Be a pirate." in worker.prompt and len(worker.voice) == 16_000
    (jpeg,) = (frame for frames in worker.frames for frame in frames)
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert picture.shape == (360, 640, 3) and np.allclose(picture, 90, atol=2)
    assert worker.closed_for == "user_stop"


@pytest.mark.parametrize("echoes_ids", [True, False])
async def test_a_barge_in(start, settings, gateway, live, echoes_ids):
    gateway.answers += [STORY * 9, ["Paris."]]
    gateway.echoes_ids = echoes_ids
    probe = await start(Omni, settings)
    await live()
    ask(probe, "a")
    await probe.expect(replies.SpeechAudio)
    probe.send(replies.ReplyCancelled(reply_id="a"))
    ask(probe, "b")
    await probe.expect(replies.SpeechAudio, lambda sound: sound.last)
    assert reply(probe, "b") == ("Paris.", {2})
    assert any(gateway.workers[0].forced) and not gateway.workers[0].forced[-1]


async def test_the_first_session_waits_for_a_resumed_conversation(settings, gateway, live):
    async with alone(Omni, settings) as probe:
        await asyncio.sleep(0.5)  # as while the broker loads
        said = Turn(id="s1", at=datetime.now(UTC), role="user", text="Yesterday's words.")
        probe.send(History(turns=(said,)))
        await live()
    assert said.text in gateway.workers[0].prompt


@pytest.mark.parametrize("cap", ["time", "context"])
async def test_a_rotation_carries_a_bounded_memory(
    start, settings, gateway, live, monkeypatch, caplog, cap
):
    probe = await start(Omni, settings)
    await live()
    at = datetime.now(UTC)
    turns = [Turn(id=str(n), at=at, role="user", text=f"Remark {n}. " * 9) for n in range(200)]
    probe.send(History(turns=turns))
    if cap == "time":
        await until(lambda: gateway.workers[0].audio)
        monkeypatch.setattr(session_limits, "EARLY_S", 599)
    else:
        gateway.workers[0].tokens_per_unit = 7000
    await live(2)
    first, second = gateway.workers[:2]
    assert first.closed_for == "user_stop" and f"near its {cap} cap" in caplog.text
    assert "Remark 199." in second.prompt and len(second.prompt) < 3000
    usage = (await probe.expect(UsageReported)).usage
    assert (usage.name, usage.audio_s) == ("minicpm-o", len(first.audio))
    assert not troubles(probe)


def troubles(probe):
    return {beat.detail for beat in probe.all(Heartbeat) if beat.state == "unavailable"}


async def trouble(probe):
    if not troubles(probe):
        await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    return " ".join(troubles(probe))


async def recovery(probe):
    await probe.expect(Heartbeat, lambda beat: beat.state == "ready" and troubles(probe))


def refusal(code, close_code):
    async def refuse(socket):
        await send(socket, type="error", error={"code": code, "message": "No.", "type": "server"})
        await socket.close(close_code)

    return refuse


def ending(reason, **more):
    async def end(socket):
        await send(socket, type="session.closed", reason=reason, **more)
        await socket.close()

    return end


async def drop(socket):
    socket.transport.abort()


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (refusal("queue_full", 1013), "queue is full"),
        (refusal("worker_busy", 1013), "no free worker"),
        (refusal("session_failed", 1011), "cannot reach its worker"),
        (lambda socket: socket.close(1013), "code 1013"),
    ],
)
async def test_a_refusal_is_announced_once_and_retried_ever_later(
    start, settings, gateway, caplog, failure, expected
):
    gateway.failures += [failure] * 4
    probe = await start(Omni, settings)
    await recovery(probe)
    assert len(troubles(probe)) == 1 and expected in await trouble(probe)
    waits = [record.args[0] for record in caplog.records if "connecting again" in record.msg]
    assert waits == [0.02, 0.04, 0.08, 0.16]


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (ending("timeout"), "time cap"),
        (ending("backend_error", diagnostic={"message": "Out of memory"}), "Out of memory"),
        (ending("server_shutdown"), "shutting down"),
        (ending("a_new_reason"), "a_new_reason"),
        (drop, "connection was closed"),
        (lambda socket: socket.send("<html>"), "not this API's"),
    ],
)
async def test_a_session_that_ends_hands_back_its_question_and_is_replaced(
    start, settings, gateway, live, failure, expected
):
    probe = await start(Omni, settings)
    await live()
    ask(probe, "a")
    await failure(gateway.sockets[0])
    await recovery(probe)
    assert expected in await trouble(probe) and len(gateway.workers) == 2
    if not probe.all(replies.ReplyHandedBack):
        await probe.expect(replies.ReplyHandedBack)


async def test_a_gateway_that_falls_silent_is_called_again(start, settings, gateway, monkeypatch):
    monkeypatch.setattr(service, "RECEIVE_TIMEOUT_S", 0.3)
    probe = await start(Omni, settings)
    assert "has been silent" in await trouble(probe)
    await recovery(probe)


async def test_in_the_queue_the_place_is_announced_and_questions_are_handed_back(
    start, settings, gateway
):
    admitted = asyncio.Event()

    async def queue(socket):
        await send(socket, type="session.queued", position=3, estimated_wait_s=41.5, ticket_id="t")
        await send(socket, type="session.queue_update", position=1, queue_length=2)
        while not admitted.is_set():
            await keep_waiting(socket, 0.02)

    gateway.failures.append(queue)
    probe = await start(Omni, settings)
    assert "place 3, about 42 s" in await trouble(probe)
    ask(probe, "a")
    await probe.expect(replies.ReplyHandedBack)
    admitted.set()
    await recovery(probe)


@pytest.mark.parametrize(
    ("flaw", "trusted"),
    [({}, None), ({}, "other"), ({"address": "127.0.0.2"}, "own"), ({"days_left": -1}, "own")],
    ids=["unknown signer", "another signer", "another host", "expired"],
)
async def test_a_bad_certificate_is_sent_nothing(settings, certify, flaw, trusted):
    tls, own = certify("bad", **flaw)
    ca_file = {None: None, "own": own, "other": settings.omni_ca_file}[trusted]
    async with Gateway().running(tls) as bad:
        changed = settings.model_copy(update={"omni_url": bad.url, "omni_ca_file": ca_file})
        async with with_a_broker(changed) as probe:
            assert "certificate is not trusted" in await trouble(probe)
    assert bad.paths == []


async def test_a_redirect_is_not_followed(start, settings, gateway):
    gateway.redirect_to = f"{gateway.url}/elsewhere"
    probe = await start(Omni, settings)
    assert "HTTP 302" in await trouble(probe)
    assert set(gateway.paths) == {"/v1/realtime?mode=audio"}


async def test_plain_ws_serves_on_loopback_and_a_bare_address_is_enough(settings, live):
    async with Gateway().running() as plain:
        url = plain.url.replace("/v1/realtime", "/?model=m&mode=chat")
        async with with_a_broker(settings.model_copy(update={"omni_url": url})):
            await live()
    assert plain.paths == ["/v1/realtime?model=m&mode=audio"]


def test_plain_ws_to_another_machine_is_refused_before_any_call(settings):
    with pytest.raises(Unavailable, match="unencrypted"):
        Omni(settings.model_copy(update={"omni_url": "ws://gateway.invalid/"}), print)


@pytest.mark.parametrize("content", [None, "not a certificate"])
async def test_a_bad_ca_file_is_named(start, settings, tmp_path, content):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    probe = await start(Omni, settings.model_copy(update={"omni_ca_file": tmp_path / "ca.pem"}))
    assert "ca.pem cannot be read" in probe.all(Heartbeat)[-1].detail
