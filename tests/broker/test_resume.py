from datetime import UTC, datetime

import pytest

from schemas.conversation import History, Turn
from schemas.system import Heartbeat, StateRequested
from schemas.translation import TranslateModeChanged
from services.broker.conversation import HISTORY_TURNS
from services.broker.saved_state import SavedConversation, SavedRun, SavedState
from services.broker.service import Broker
from services.storage.conversations import append_turn, file_of, read_turns
from tests.broker.test_service import set_a_timer
from tests.harness import alone

AT = datetime(2027, 1, 1, tzinfo=UTC)


def store(settings, name, exchanges=1):
    for number in range(exchanges):
        for id, role in ((f"{number}", "user"), (f"{number}.1", "assistant")):
            append_turn(file_of(settings.paths, name), Turn(id=id, at=AT, role=role, text=name))


async def state(probe, kind):
    probe.send(StateRequested())
    return await probe.expect(kind)


@pytest.fixture
def resuming(settings):
    return settings.model_copy(update={"resume": "latest"})


async def test_a_resumed_conversation_goes_on_in_its_own_file_even_if_an_id_comes_again(
    resuming, start
):
    store(resuming, "old", exchanges=150)
    probe = await start(Broker, resuming)
    await set_a_timer(probe, "120")
    turns = (await state(probe, History)).turns
    assert len(turns) == HISTORY_TURNS
    assert [turn.id for turn in turns[-4:]] == ["149", "149.1", "120", "120.1"]
    (file,) = resuming.paths.conversations.iterdir()
    assert len(list(read_turns(file))) == 302


async def test_the_latest_is_chosen_once_for_a_run(resuming):
    store(resuming, "first")
    async with alone(Broker, resuming):
        store(resuming, "second")
    async with alone(Broker, resuming) as probe:
        assert (await state(probe, History)).turns[0].text == "first"
    SavedRun(id="an earlier run", conversation="first").save(resuming.paths)
    async with alone(Broker, resuming) as probe:
        assert (await state(probe, History)).turns[0].text == "second"


async def test_a_conversation_that_ended_while_interpreting_does_not_resume_so(resuming, start):
    store(resuming, "old")
    SavedState(
        conversation=SavedConversation(id="old", began=AT, mode=TranslateModeChanged(on=True))
    ).save(resuming.paths)
    assert not (await state(await start(Broker, resuming), TranslateModeChanged)).on


async def test_an_unknown_id_shows_in_the_status(settings, start):
    store(settings, "old")
    probe = await start(Broker, settings.model_copy(update={"resume": "other"}))
    assert "no conversation 'other'" in probe.all(Heartbeat)[-1].detail
