import asyncio
from datetime import UTC, datetime

import pytest

from schemas.conversation import History, Turn
from schemas.facts import Fact, FactsChanged
from schemas.replies import ReplyFinished, ReplyOpened
from schemas.system import Heartbeat, StateRequested
from schemas.tool_calls import Call, CallResult
from services.foreground.fact_retriever import FactRetriever
from services.foreground.service import Foreground
from services.llm.service import Llm
from services.text.embedding import Embedder
from services.tools.facts.traces import ERASED
from tests.harness import PATIENCE_S

AT = datetime(2027, 1, 1, tzinfo=UTC)
SISTER, BIRTHDAY = "my sister is Ana", "my sister's birthday is in May"
FACTS = [SISTER, BIRTHDAY, "I live in Leeds", "I'm allergic to peanuts", "the door code is 4417"]


@pytest.fixture(scope="module")
def embedder(store):
    return Embedder(store.get("minilm"))


@pytest.fixture
def recollection(embedder):
    recollection = FactRetriever(embedder)
    recollection.set_facts(FACTS)
    return recollection


def known(*facts):
    return FactsChanged(facts=[Fact(id=text, at=AT, text=text) for text in facts])


def exchange(id, question, answer, *calls):
    return (
        Turn(id=id, at=AT, role="user", text=question),
        Turn(id=f"{id}.1", at=AT, role="assistant", text=answer, calls=calls),
    )


async def ask(probe, question, turn_id):
    probe.send(ReplyOpened(reply_id=f"{turn_id}.1", turn_id=turn_id, question=question))
    await probe.expect(ReplyFinished)


def retold(recollection):
    return [turn.text for turn in recollection.history_for_model() if turn.text or turn.calls]


async def test_a_relevant_fact_is_added_and_the_prompt_only_grows(probe, chat_server):
    probe.send(known(*FACTS))
    await ask(probe, "Is Leeds a good home for me?", "1")
    probe.send(History(turns=exchange("1", "Is Leeds a good home for me?", "It is.")))
    await ask(probe, "Why is the sky blue?", "2")
    first, second = (request["messages"] for request in chat_server.requests)
    assert "The user live in Leeds" in first[-1]["content"] and "Ana" not in str(first)
    assert second[: len(first)] == first
    assert second[-1]["content"] == "Why is the sky blue?"


def test_a_fact_is_the_users_and_not_deskmates(recollection):
    assert "The user's sister is Ana." in recollection.with_facts("Who is Ana?", "1")
    assert recollection.with_facts("Where do you live?", "2") == "Where do you live?"


@pytest.mark.parametrize("gone_before_it_began", [False, True])
def test_a_fact_that_is_gone_is_left_out_of_the_history(embedder, gone_before_it_began):
    stored = CallResult(call=Call(tool="remember"), said="Okay.", result={"fact": SISTER})
    turns = (
        *exchange("1", f"Remember that {SISTER}.", "Okay.", stored),
        *exchange("2", "Why is the sky blue?", "Light scatters."),
        *exchange("3", "What's my sister's name?", "Ana."),
    )
    recollection = FactRetriever(embedder)
    recollection.set_facts([] if gone_before_it_began else [SISTER])
    recollection.set_history(turns)
    recollection.set_facts([])
    assert retold(recollection) == ["Why is the sky blue?", "Light scatters."]


def test_an_answer_that_used_a_removed_fact_or_was_erased_is_left_out(recollection):
    recollection.with_facts("Which allergy do I have?", "1")
    recollection.set_history(
        (*exchange("1", "Which allergy do I have?", "Nuts."), *exchange("2", "The code?", ERASED))
    )
    assert "peanuts" in retold(recollection)[0] and len(retold(recollection)) == 2
    recollection.set_facts([SISTER])
    assert retold(recollection) == []


async def test_it_is_ready_only_once_the_embedded_model_has_a_resumed_history(start, settings):
    settings = settings.model_copy(update={"llm_model": "smollm2-135m", "resume": "latest"})
    await start(Llm, settings)
    published = asyncio.Queue()
    foreground = await asyncio.to_thread(Foreground, settings, published.put_nowait)
    running = asyncio.create_task(foreground.run())
    foreground.handle(Heartbeat(service="llm", pid=1, state="ready"), 0)
    assert foreground.catching_up
    foreground.handle(History(turns=exchange("1", "Hello.", "Hi.")), 0)
    assert await asyncio.wait_for(published.get(), PATIENCE_S) == StateRequested()
    assert not foreground.catching_up
    running.cancel()
