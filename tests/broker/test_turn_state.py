from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.replies import ReplyReleased
from schemas.system import StateRequested
from schemas.translation import TranslateModeChanged
from schemas.turn_state import TurnStateChanged
from services.broker.interpreting import InterpretingMode
from services.broker.turn_state import TurnStatePublisher
from tests.broker.timeline import Timeline


def states(timeline):
    return [(it.user, it.agent, it.generating) for it in timeline.all(TurnStateChanged)]


def test_each_change_in_a_spoken_exchange_is_published_once():
    timeline = Timeline()
    timeline.into_a_story()
    timeline.play()
    assert states(timeline) == [
        ("speaking", "idle", False),
        ("paused", "idle", False),
        ("paused", "speculating", True),
        ("silent", "thinking", True),
        ("silent", "thinking", False),
        ("silent", "speaking", False),
        ("silent", "idle", False),
    ]


def test_the_state_names_the_reply_and_comes_after_its_release():
    timeline = Timeline()
    timeline.ask("Tell me a story.")
    released, state = timeline.all(ReplyReleased | TurnStateChanged)[-2:]
    assert isinstance(released, ReplyReleased)
    assert (state.agent, state.reply_id) == ("thinking", released.reply_id)


def test_speech_over_a_reply_pauses_the_agent_and_a_request_repeats_the_state():
    timeline = Timeline()
    timeline.into_a_story()
    timeline.begin()
    timeline.send(StateRequested())
    assert states(timeline)[-2:] == [("speaking", "paused", False)] * 2


def test_the_state_returns_to_idle_when_the_end_of_speech_is_lost():
    timeline = Timeline()
    timeline.begin()
    timeline.wait(60)
    assert states(timeline) == [("speaking", "idle", False), ("silent", "idle", False)]


def test_interpreted_speech_counts_as_the_users_until_no_more_is_heard():
    published = []
    interpreting = InterpretingMode(TranslateModeChanged(on=True), published.append)
    publisher = TurnStatePublisher(interpreting, published.append)
    for event in (UserStartedSpeaking(segment=1), UserPaused(segment=1, silence_s=0.1)):
        interpreting.handle(event, 1)
        publisher.handle(event, 1)
        publisher.update(None, None, 1)
    publisher.update(None, None, 60)
    assert [state.user for state in published] == ["speaking", "paused", "silent"]
