import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.hearing import SpeechDismissed, UserFinishedSpeaking, UserStartedSpeaking, UserTyped
from schemas.jobs import JobCancelled, JobFinished
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened
from services.background.live_turn import LONGEST_HOLD_S, SETTLE_S, LiveTurn
from services.background.model import Model, job_server
from services.background.service import Background
from services.chat.endpoint import BACKGROUND_SLOT
from services.chat.messages import Message
from services.llm.service import Llm
from services.runtime.settings import Settings
from services.tools.charts.extraction import form
from tests.background.jobs import chart_job, search_job
from tests.harness import PATIENCE_S

ANSWER = "The population of Lisbon was 545,796."
QUICK = chart_job("Plot apples 3 and pears 5.", id="t2")
SPEAKS = UserStartedSpeaking(segment=1)
TYPES = UserTyped(turn_id="t3", text="Why?")
ASKS = ReplyOpened(reply_id="r", question="Why?")
WRITTEN = ReplyFinished(reply_id="r")
STOPS = UserFinishedSpeaking(segment=1, text="Why?")
NOISE = SpeechDismissed(segment=1, reason="noise")


def soon(awaitable):
    return asyncio.wait_for(awaitable, PATIENCE_S)


async def test_a_repeat_is_ignored_while_running_and_answered_again_after(
    worker, web, chat
):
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


@pytest.mark.parametrize(
    ("begins", "ends"), [(SPEAKS, [NOISE]), (TYPES, [ASKS, WRITTEN]), (ASKS, [WRITTEN])]
)
async def test_a_job_gives_way_to_a_turn_and_carries_on(worker, chat, begins, ends):
    chat.replies += [None, ANSWER]
    probe = await worker()
    probe.send(search_job("Lisbon"))
    first = await soon(chat.asked.get())
    probe.send(begins)
    await soon(first.closed.wait())
    await probe.do(QUICK)
    assert chat.asked.empty()
    probe.send(*ends)
    assert ANSWER in (await probe.expect(JobFinished)).text
    assert chat.asked.get_nowait().body == first.body
    assert first.body["id_slot"] == BACKGROUND_SLOT
    assert first.body["return_progress"]  # or a hang-up goes unnoticed while the prompt is read


def over_at(*events):
    turn = LiveTurn()
    for now, event in enumerate(events):
        turn.handle(event, now)
    return turn.over_at


def test_a_turn_lasts_until_both_the_speech_and_its_reply_are_over():
    assert over_at(SPEAKS, ASKS, WRITTEN) == LONGEST_HOLD_S
    assert over_at(SPEAKS, ASKS, WRITTEN, STOPS) == 3 + SETTLE_S
    assert over_at(SPEAKS, STOPS, ASKS) == 2 + LONGEST_HOLD_S
    assert over_at(ASKS, TYPES, ReplyCancelled(reply_id="r")) == 1 + LONGEST_HOLD_S
    assert over_at(TYPES, ReplyOpened(reply_id="go on")) == 1 + SETTLE_S


@given(st.lists(st.sampled_from([SPEAKS, TYPES, ASKS, WRITTEN, STOPS, NOISE])))
def test_no_order_of_events_holds_a_job_for_ever(events):
    assert over_at(*events) <= len(events) + LONGEST_HOLD_S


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
    probe.send(SPEAKS)  # another machine's model need not give way
    assert (await probe.do(search_job("Lisbon", time_left_s=LONGEST_HOLD_S))).error is None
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
    model = Model(job_server(settings), publish=lambda _: None)
    question = Message(role="user", content="Pines grow to 41 m and maples to 26 m. List them.")
    filled = json.loads(await model.ask([question], 200, form(["40", "25"], most_rows=2)))
    assert list(filled) == ["rows", "title"]
    assert filled["rows"]
    assert {row["value"] for row in filled["rows"]} <= {"40", "25"}
