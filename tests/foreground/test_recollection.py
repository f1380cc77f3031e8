import asyncio
from datetime import UTC, datetime

import pytest

from schemas.actions import Forget, Remember
from schemas.conversation import History, Turn
from schemas.facts import Fact, FactsChanged
from schemas.replies import ActionUnderstood, ReplyOpened
from schemas.system import Heartbeat, StateRequested
from services.foreground.commands.features import Embedder
from services.foreground.forgetting import Doubt, by_subject, pin_down
from services.foreground.recollection import Recollection
from services.foreground.service import Foreground
from services.llm.service import Llm
from tests.chat_server import DONE, delta, saying
from tests.foreground.test_service import ask
from tests.harness import PATIENCE_S

AT = datetime(2027, 1, 1, tzinfo=UTC)
SISTER, BIRTHDAY = "my sister is Ana", "my sister's birthday is in May"
FACTS = [SISTER, BIRTHDAY, "I live in Leeds", "I'm allergic to peanuts", "the door code is 4417"]


@pytest.fixture(scope="module")
def embedder(store):
    return Embedder(store.get("minilm"))


@pytest.fixture
def recollection(embedder):
    recollection = Recollection(embedder)
    recollection.know(FACTS)
    return recollection


def known(*facts):
    return FactsChanged(facts=[Fact(id=text, at=AT, text=text) for text in facts])


def exchange(id, question, answer, action=None):
    return (
        Turn(id=id, at=AT, role="user", text=question),
        Turn(id=f"{id}.1", at=AT, role="assistant", text=answer, action=action),
    )


@pytest.mark.parametrize(
    ("about", "fact"),
    [("my sister is ana", SISTER), ("where I live", FACTS[2]), ("the door code", FACTS[4])],
)
def test_a_fact_that_is_named_is_forgotten(recollection, about, fact):
    assert pin_down(about, recollection).facts == (fact,)


@pytest.mark.parametrize(
    "about",
    [
        "my birthday",
        "my sister",
        "my brother",
        "I live in York",
        "I live in",
        "my allergy",
        "I",
        None,
    ],
)
def test_a_fact_that_is_only_like_it_is_not(recollection, about):
    meant = pin_down(about, recollection)
    assert isinstance(meant, Doubt) or meant.facts == ()


@pytest.mark.parametrize(
    ("about", "answer", "facts"),
    [
        ("my sister", "The second one.", (BIRTHDAY,)),
        ("my sister", "The one about Ana.", (SISTER,)),
        ("my sister", "Both.", (SISTER, BIRTHDAY)),
        ("my sister", "Yes.", ()),
        ("my sister", "Who is Ana?", ()),
        ("my allergy", "Yes, forget it.", (FACTS[3],)),
        ("my allergy", "No.", ()),
        (None, "Yes please.", tuple(FACTS)),
        (None, "Okay, what's the time?", ()),
        (None, "Please don't.", ()),
    ],
)
def test_only_a_plain_answer_settles_a_doubt(recollection, about, answer, facts):
    assert getattr(pin_down(about, recollection).settled_by(answer), "facts", ()) == facts


async def test_a_fact_is_forgotten_by_its_subject_alone(probe):
    probe.send(
        known(*FACTS), ReplyOpened(reply_id="1.1", turn_id="1", question="Forget the door code")
    )
    assert (await probe.expect(ActionUnderstood)).action.facts == (FACTS[4],)


@pytest.mark.parametrize(
    "text",
    ["Forget the diet.", "Forget the code.", "Forget the door code, let's eat.", "Forget my one."],
)
def test_a_figure_of_speech_forgets_nothing(recollection, text):
    assert by_subject(text, recollection) is None


async def test_a_fact_is_told_when_it_bears_on_the_question_and_the_prompt_only_grows(
    probe, chat_server
):
    probe.send(known(*FACTS))
    await ask(probe, "Where do I live?", "1")
    probe.send(History(turns=exchange("1", "Where do I live?", "In Leeds.")))
    await ask(probe, "Why is the sky blue?", "2")
    first, second = (request["messages"] for request in chat_server.requests)
    assert "Leeds" in first[-1]["content"] and "Ana" not in str(first)
    assert second[: len(first)] == first
    assert second[-1]["content"] == "Why is the sky blue?"


def test_a_fact_is_the_users_and_not_deskmates(recollection):
    assert "The user's sister is Ana." in recollection.with_facts("Who is Ana?", "1")
    assert recollection.with_facts("Where do you live?", "2") == "Where do you live?"


@pytest.mark.parametrize("forgotten_before_it_began", [False, True])
async def test_a_forgotten_fact_is_in_no_prompt(probe, chat_server, forgotten_before_it_began):
    turns = (
        *exchange("1", f"Remember that {SISTER}.", "Okay.", Remember(fact=SISTER)),
        *exchange("2", "Why is the sky blue?", "Light scatters."),
        *exchange("3", "What's my sister's name?", "Ana."),
    )
    if not forgotten_before_it_began:
        probe.send(known(SISTER), History(turns=turns))
    probe.send(known(), History(turns=turns))
    await ask(probe, "Who is my sister?", "4")
    prompt = str(chat_server.requests[-1]["messages"])
    assert "Ana" not in prompt and "Light scatters." in prompt


async def test_a_model_cannot_delete_facts_without_the_users_yes(probe, chat_server):
    call = {"name": "forget", "arguments": f'{{"facts": ["{SISTER}"]}}'}
    chat_server.answer = lambda _: [delta("tool_calls", tool_calls=[{"function": call}]), DONE]
    probe.send(known(SISTER))
    said, _ = await ask(probe, "Why is the sky blue?", "1")
    assert said.startswith("Should I really") and not probe.all(ActionUnderstood)
    chat_server.answer = lambda _: saying("Hm.")
    probe.send(History(turns=exchange("1", "Why is the sky blue?", said)))
    assert (await ask(probe, "Yes.", "2"))[1].action == Forget(facts=(SISTER,))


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
