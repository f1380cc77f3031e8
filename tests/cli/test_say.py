import json

import pytest

from schemas.hearing import MAX_TYPED_CHARACTERS
from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.tool_calls import Call, CallResult, CallsFinished, Question
from schemas.turn_state import TurnStateChanged
from services.cli.commands.action import KINDS
from services.cli.commands.say import ReplyCollector, typed
from services.cli.output import Failure
from services.tools.registry import tools


def called(tool, arguments=None, consent="requested", **outcome):
    call = Call(tool=tool, arguments=arguments or {}, consent=consent)
    return CallResult(call=call, said="Said.", **outcome)


ROW = {"id": "t", "description": "tell you", "due": None, "seconds": 5, "repeating": False}
SET = called("timer", {"when": "in 5 seconds"}, result=ROW)


def answer_after(*events):
    answer = ReplyCollector("mine")
    for event in events:
        answer.handle(event)
    return answer


def test_it_follows_its_own_turn_to_a_new_reply_id():
    answer = answer_after(
        ReplyOpened(reply_id="other", turn_id="theirs"),
        ReplyText(reply_id="other", text="Not mine."),
        ReplyFinished(reply_id="other"),
        ReplyOpened(reply_id="a", turn_id="mine"),
        ReplyText(reply_id="a", text="Lost"),
        CallsFinished(reply_id="a", results=(called("list"),)),
        TurnStateChanged(agent="thinking", reply_id="a"),
        ReplyOpened(reply_id="b", turn_id="mine"),
        ReplyText(reply_id="a", text=" and late"),
        ReplyText(reply_id="b", text="Set."),
        CallsFinished(reply_id="b", results=(SET,)),
        ReplyFinished(reply_id="b"),
    )
    assert (answer.reply.text, answer.calls) == ("Set.", [SET])
    assert answer.finished and not answer.cancelled


def printed_after(*calls):
    rounds = (CallsFinished(reply_id="a", results=(call,)) for call in calls)
    return json.loads(answer_after(ReplyOpened(reply_id="a", turn_id="mine"), *rounds).as_json())


def test_json_gives_every_call_and_the_first_as_the_action():
    printed = printed_after(SET, called("cancel"))
    assert printed["calls"] == [
        {"tool": "timer", "arguments": {"when": "in 5 seconds"}, "result": ROW},
        {"tool": "cancel", "arguments": {}, "error": "Said."},
    ]
    assert printed["action"] == {"kind": "timer", "seconds": 5, "repeating": False}


def test_each_kind_of_action_comes_from_a_tool_that_exists():
    assert set(KINDS) <= set(tools())


@pytest.mark.parametrize(
    ("calls", "action"),
    [
        ([], None),
        *(([called(tool, result={})], None) for tool in ("report", "help", "remember", "undo")),
        ([called("timer", question=Question(field="when"))], None),
        ([called("watch", {"when": "slouch"})], {"kind": "watch", "when": "slouch"}),
        ([called("search", consent="doubtful", question=Question())], None),
        ([called("cancel", question=Question())], {"kind": "cancel"}),
        ([called("report", result={}), called("list", {"when": "today"})], {"kind": "list"}),
        ([called("snooze")], {"kind": "timer", "seconds": None, "repeating": None}),
        ([called("dismiss", result={})], {"kind": "cancel"}),
        ([called("edit_chart", {"kind": "pie"}, result={})], {"kind": "chart"}),
    ],
)
def test_the_action_is_null_for_talk_but_given_for_what_was_refused(calls, action):
    assert printed_after(*calls)["action"] == action


@pytest.mark.parametrize("end", [TurnStateChanged(), ReplyOpened(reply_id="next")])
def test_a_reply_that_was_cut_off_never_counts_as_finished(end):
    opened = ReplyOpened(reply_id="a", turn_id="mine")
    answer = answer_after(opened, end, ReplyFinished(reply_id="a"))
    assert answer.cancelled and not answer.finished


@pytest.mark.parametrize("text", [" \r\n", "x" * (MAX_TYPED_CHARACTERS + 1)], ids=["blank", "long"])
def test_a_turn_that_cannot_be_sent_is_refused(text):
    with pytest.raises(Failure):
        typed(text)
