import asyncio
import json
from contextlib import contextmanager

import pytest

from schemas.jobs import JobCancelled, JobFinished
from schemas.system import HEARTBEAT_S, SILENT_S, Heartbeat
from schemas.turn_state import TurnStateChanged
from services.background.model import PausableModel, job_server
from services.background.service import Background
from services.background.turn_priority import FIRST_SOUND_S, TurnPriority
from services.chat.endpoint import BACKGROUND_SLOT
from services.chat.messages import Message
from services.llm.service import Llm
from services.runtime.settings import Settings
from services.tools.charts.extraction import form
from tests.background.jobs import chart_job, search_job
from tests.harness import PATIENCE_S

ANSWER = "The population of Lisbon was 545,796."
QUICK = chart_job("Plot apples 3 and pears 5.", id="t2")
SPEAKS = TurnStateChanged(user="speaking")
SPECULATED = TurnStateChanged(user="paused", agent="speculating", reply_id="r")
GENERATES = TurnStateChanged(agent="thinking", reply_id="r", generating=True)
WRITTEN = TurnStateChanged(agent="thinking", reply_id="r")
BROKER_BEATS = Heartbeat(service="broker", pid=1, state="ready")


@contextmanager
def broker_heartbeats(probe):
    """Keeps the last turn state in force."""

    async def beat():
        while True:
            probe.send(BROKER_BEATS)
            await asyncio.sleep(HEARTBEAT_S)

    task = asyncio.create_task(beat())
    try:
        yield
    finally:
        task.cancel()


def soon(awaitable):
    return asyncio.wait_for(awaitable, PATIENCE_S)


async def test_a_repeat_is_ignored_while_running_and_answered_again_after(worker, web, chat):
    chat.replies.append(ANSWER)
    probe, request = await worker(), search_job("Lisbon")
    web.open.clear()
    probe.send(request, request)
    assert (await probe.do(QUICK)).job_id == QUICK.job.id
    web.open.set()
    first = await probe.expect(JobFinished)
    assert await probe.do(request) == first
    assert len(web.requests) == 1


async def test_a_job_that_hangs_ends_in_a_failure(worker, web):
    web.open.clear()
    result = await (await worker()).do(search_job("Lisbon", time_left_s=0.3))
    assert result.text == "Sorry, that search took too long."
    assert result.error


async def test_a_new_worker_needs_only_the_request(web, chat, worker):
    chat.replies += [None, ANSWER]
    request, said = search_job("Lisbon"), []
    dying = Background(Settings(**web.settings("serper")), said.append)
    dying.handle(request, 0)
    asked = await soon(chat.asked.get())
    dying.close()
    await soon(asked.closed.wait())
    assert ANSWER in (await (await worker()).do(request)).text
    assert not any(isinstance(event, JobFinished) for event in said)


async def test_a_cancelled_job_hangs_up_and_says_nothing(worker, chat):
    chat.replies.append(None)
    probe, request = await worker(), search_job("Lisbon")
    probe.send(request)
    asked = await soon(chat.asked.get())
    probe.send(JobCancelled(job_id=request.job.id))
    await soon(asked.closed.wait())
    assert (await probe.do(QUICK)).job_id == QUICK.job.id


@pytest.mark.parametrize(("begins", "ends"), [(SPEAKS, TurnStateChanged()), (GENERATES, WRITTEN)])
async def test_a_job_yields_to_a_turn_and_resumes(worker, chat, begins, ends):
    chat.replies += [None, ANSWER]
    probe = await worker()
    probe.send(search_job("Lisbon"))
    first = await soon(chat.asked.get())
    probe.send(begins)
    with broker_heartbeats(probe):
        await soon(first.closed.wait())
        await probe.do(QUICK)
    assert chat.asked.empty()
    probe.send(ends)
    assert ANSWER in (await probe.expect(JobFinished)).text
    assert chat.asked.get_nowait().body == first.body
    assert first.body["id_slot"] == BACKGROUND_SLOT
    assert first.body["return_progress"]  # or a hang-up goes unnoticed while the prompt is read


def priority_ends_at(*events):
    priority = TurnPriority()
    for now, event in enumerate(events):
        priority.handle(event, now)
    return priority.ends_at


def test_a_turn_has_priority_until_both_the_speech_and_the_generation_are_over():
    assert priority_ends_at(SPEAKS, SPECULATED) == 1 + SILENT_S
    assert priority_ends_at(SPEAKS, SPECULATED, WRITTEN, BROKER_BEATS) == 2 + FIRST_SOUND_S
    assert priority_ends_at(WRITTEN) == 0  # an announcement needs no model


def test_priority_lasts_only_while_the_broker_sends_heartbeats():
    assert priority_ends_at(GENERATES, *[BROKER_BEATS] * 30) == 30 + SILENT_S
    other = Heartbeat(service="audio", pid=2, state="ready")
    assert priority_ends_at(GENERATES, *[other] * 30) == SILENT_S
    restarted = Heartbeat(service="broker", pid=3, state="starting")
    assert priority_ends_at(GENERATES, restarted) == 1 + FIRST_SOUND_S


@pytest.mark.parametrize(
    ("own", "model", "key"),
    [
        ({}, "front", "front-key"),
        ({"background_model": "back"}, "back", "front-key"),
        ({"background_url": "/other", "background_model": "back"}, "back", None),
        ({"background_url": "/b", "background_model": "b", "background_api_key": "k"}, "b", "k"),
    ],
)
async def test_the_conversations_key_goes_only_to_its_own_url(worker, chat, own, model, key):
    chat.replies.append(ANSWER)
    own = {name: chat.url + value if "url" in name else value for name, value in own.items()}
    probe = await worker(llm_url=chat.url, llm_model="front", llm_api_key="front-key", **own)
    probe.send(SPEAKS)  # another machine's model need not yield
    with broker_heartbeats(probe):
        assert (await probe.do(search_job("Lisbon", time_left_s=20))).error is None
    asked = chat.asked.get_nowait()
    assert asked.body["model"] == model
    assert f"Bearer {key}\r" in asked.head if key else "Bearer" not in asked.head


async def test_a_real_model_too_small_for_the_job_still_gives_only_what_was_found(start, worker):
    await start(Llm, Settings(llm_model="smollm2-135m"))
    probe = await worker()
    answer = await probe.do(search_job("What is the population of Lisbon?"))
    assert answer.error is None
    assert answer.text.startswith("According to Example: ")
    assert "545,796" in answer.text


async def test_the_real_server_holds_a_small_model_to_the_charts_form(start):
    settings = Settings(llm_model="smollm2-135m")
    await start(Llm, settings)
    model = PausableModel(job_server(settings), publish=lambda _: None)
    question = Message(role="user", content="Pines grow to 41 m and maples to 26 m. List them.")
    filled = json.loads(await model.ask([question], 200, form(["40", "25"], most_rows=2)))
    assert list(filled) == ["rows", "title"]
    assert filled["rows"]
    assert {row["value"] for row in filled["rows"]} <= {"40", "25"}
