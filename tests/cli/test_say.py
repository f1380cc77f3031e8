import pytest

from schemas.actions import Timer
from schemas.hearing import MAX_TYPED_CHARACTERS
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyText
from services.cli.output import Failure
from services.cli.say import Answer, typed


def answer_after(*events):
    answer = Answer("mine")
    for event in events:
        answer.take(event)
    return answer


def test_it_follows_its_own_turn_to_a_new_reply_id():
    answer = answer_after(
        ReplyOpened(reply_id="other", turn_id="theirs"),
        ReplyText(reply_id="other", text="Not mine."),
        ReplyFinished(reply_id="other"),
        ReplyOpened(reply_id="a", turn_id="mine"),
        ReplyText(reply_id="a", text="Lost"),
        ReplyCancelled(reply_id="a"),
        ReplyOpened(reply_id="b", turn_id="mine"),
        ReplyText(reply_id="a", text=" and late"),
        ReplyText(reply_id="b", text="Set."),
        ReplyFinished(reply_id="b", action=Timer(seconds=5)),
    )
    assert (answer.text, answer.action) == ("Set.", Timer(seconds=5))
    assert answer.finished and not answer.cancelled


@pytest.mark.parametrize("end", [ReplyCancelled(reply_id="a"), ReplyOpened(reply_id="next")])
def test_a_reply_that_was_cut_off_never_counts_as_finished(end):
    opened = ReplyOpened(reply_id="a", turn_id="mine")
    answer = answer_after(opened, end, ReplyFinished(reply_id="a"))
    assert answer.cancelled and not answer.finished


@pytest.mark.parametrize("text", [" \r\n", "x" * (MAX_TYPED_CHARACTERS + 1)], ids=["blank", "long"])
def test_a_turn_that_cannot_be_sent_is_refused(text):
    with pytest.raises(Failure):
        typed(text)
