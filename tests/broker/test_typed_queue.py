from schemas.hearing import TurnQueued, UserTyped
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyText
from services.broker.turn_taking.typed_queue import MAX_WAITING
from tests.broker.timeline import Timeline


def from_programs(count):
    timeline = Timeline(services=(), audio=False)
    timeline.send(
        *(UserTyped(turn_id=f"p{n}", text="Hi.", from_program=True) for n in range(count))
    )
    return timeline


def answer(timeline):
    reply_id = timeline.reply_id
    timeline.send(ReplyText(reply_id=reply_id, text="Hello."), ReplyFinished(reply_id=reply_id))


def of_type(timeline, kind):
    return [event for event in timeline.events if isinstance(event, kind)]


def test_programs_turns_are_answered_in_order_and_none_is_cut():
    timeline = from_programs(10)
    for _ in range(10):
        answer(timeline)
    assert [it.turn_id for it in of_type(timeline, ReplyOpened)] == [f"p{n}" for n in range(10)]
    assert not of_type(timeline, ReplyCancelled)


def test_a_person_goes_first_and_the_queue_waits_for_their_answer():
    timeline = from_programs(2)
    timeline.send(UserTyped(turn_id="person", text="Wait."))
    assert [it.turn_id for it in of_type(timeline, ReplyOpened)] == ["p0", "person"]
    answer(timeline)
    assert of_type(timeline, ReplyOpened)[-1].turn_id == "p1"


def test_past_the_limit_a_turn_is_refused():
    queued = of_type(from_programs(MAX_WAITING + 2), TurnQueued)
    assert [it.accepted for it in queued] == [True] * MAX_WAITING + [False]
