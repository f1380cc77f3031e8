"""Conversations through the gateway, as timelines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas import hearing, replies
from schemas.tool_calls import Call
from schemas.translation import TranslateModeChanged
from schemas.vision import HandRaised
from services.omni.relay import BETWEEN_REMARKS_S, REPLY_TIMEOUT_S
from tests.broker.test_push_to_talk import DOWN, UP
from tests.omni.duet import LOCAL, Duet
from tests.omni.gateway import PARIS, STORY


def into_a_story(*later, **options):
    timeline = Duet(STORY, *later, **options)
    timeline.ask("Tell me a story.")
    timeline.wait(3 + timeline.lag_s)
    assert timeline.heard() == {1}
    return timeline


def test_a_spoken_question_is_answered_by_the_gateway():
    timeline = Duet(PARIS)
    timeline.ask("What is the capital of France?")
    timeline.wait(4)
    assert timeline.history == [
        ("user", "What is the capital of France?"),
        ("assistant", "It is Paris."),
    ]
    assert timeline.heard() == {1} and not timeline.recorded[-1].interrupted
    assert not any(timeline.worker.forced)


@pytest.mark.parametrize("lag_s", [0.05, 0.6, 1.4])
@pytest.mark.parametrize("echoes_ids", [True, False])
def test_a_barge_in_forces_a_listen_and_nothing_stale_is_played(echoes_ids, lag_s):
    timeline = into_a_story(PARIS, echoes_ids=echoes_ids, lag_s=lag_s)
    timeline.ask("What is the capital of France?")
    timeline.wait(8)
    assert timeline.heard() == {2} and timeline.said[-1] == "It is Paris."
    assert sum(timeline.worker.forced) == 1 + int(lag_s)
    story = timeline.recorded[1]
    assert story.interrupted and story.text.startswith(story.heard)
    assert story.heard.startswith("Once there was a mill.") and "turned" not in story.heard


def test_a_backchannel_neither_silences_the_model_nor_loses_a_word():
    timeline = into_a_story()
    timeline.ask("Mm-hm.")
    timeline.wait(12)
    assert timeline.said == ["".join(STORY).strip()] and not timeline.recorded[-1].interrupted
    assert not any(timeline.worker.forced)


def test_what_the_model_says_to_stop_is_not_played():
    timeline = into_a_story(["Okay, ", "I will stop."], proactive=True)
    timeline.ask("Stop.")
    timeline.wait(12)
    assert timeline.worker.answered == 2 and timeline.heard() == set() and len(timeline.said) == 1


def test_an_answer_to_half_a_question_is_dropped():
    timeline = Duet(STORY, PARIS)
    timeline.speak("Name the capital of")
    timeline.wait(1.5)
    timeline.ask("Name the capital of France.")
    timeline.wait(6)
    assert timeline.heard() == {2} and timeline.said == ["It is Paris."]


def test_a_command_is_carried_out_here_and_its_trigger_fires():
    timeline = Duet(["I have ", "no timers, ", *STORY])
    timeline.commands = {
        "Time me.": Call(tool="timer", arguments={"when": "in 9 seconds"}),
        "Watch me.": Call(tool="watch", arguments={"when": "hand_raised", "say": "Hi."}),
    }
    timeline.ask("Time me.")
    timeline.wait(12)
    timeline.ask("Watch me.")
    timeline.wait(3)
    timeline.send(HandRaised(at_s=0))
    timeline.wait(2)
    assert len(timeline.said) == 4 and timeline.said[-1] == "Hi."
    assert timeline.heard() == set() and any(timeline.worker.forced)


def test_a_typed_turn_is_answered_here_and_silences_the_model():
    timeline = into_a_story()
    timeline.send(hearing.UserTyped(turn_id="t", text="Shorter."))
    timeline.wait(3)
    assert timeline.said[-1] == LOCAL and timeline.heard() == set() and any(timeline.worker.forced)


def test_a_model_that_stays_silent_is_replaced_by_the_chat_model():
    timeline = Duet()
    timeline.ask("Hello.")
    timeline.wait(REPLY_TIMEOUT_S + 2)
    assert timeline.history == [("user", "Hello."), ("assistant", LOCAL)]


def test_a_turn_whose_start_the_session_missed_is_answered_here_at_once():
    timeline = Duet(PARIS)
    timeline.disconnect()
    timeline.begin()
    timeline.wait(1)
    timeline.connect()
    timeline.wait(0.5)
    timeline.end("What is the capital of France?")
    timeline.wait(1.5)
    assert timeline.said == [LOCAL]
    timeline.wait(4)
    assert timeline.heard() == set()


def test_a_lost_connection_plays_out_what_came():
    timeline = into_a_story()
    timeline.disconnect()
    timeline.wait(2)
    assert timeline.said[0].startswith("Once there was") and timeline.heard() == {1}


@pytest.mark.parametrize("audible", [True, False])
def test_the_conversation_outlives_the_process(audible):
    timeline = Duet(STORY)
    timeline.ask("Tell me a story.")
    timeline.wait(2 * audible)
    del timeline.pids["omni"]
    timeline.wait(6)
    assert timeline.recorded[-1].interrupted if audible else timeline.said == [LOCAL]
    timeline.ask("Hello.")
    timeline.wait(2)
    assert timeline.said[-1] == LOCAL


def test_leaked_reasoning_is_neither_shown_nor_played():
    timeline = Duet(["<th", "ink>Hmm, France.</think>", *PARIS], ["<think>Never", " closed"])
    timeline.ask("What is the capital of France?")
    timeline.wait(7)
    assert timeline.said == ["It is Paris."]
    assert sum(frame.any() for frame in timeline.played) == pytest.approx(200, abs=3)
    timeline.ask("And of Spain?")
    timeline.wait(REPLY_TIMEOUT_S + 2)
    assert timeline.said[-1] == LOCAL


def test_a_brace_silences_nothing():
    timeline = Duet(["The set ", "{1, 2} ", "is small."])
    timeline.ask("Name a set.")
    timeline.wait(7)
    assert timeline.said == ["The set {1, 2} is small."]
    assert sum(frame.any() for frame in timeline.played) == pytest.approx(300, abs=3)


def test_an_answer_waits_for_as_long_as_the_talk_key_is_held():
    timeline = Duet(PARIS)
    timeline.send(DOWN)
    timeline.speak("What is the capital of France?")
    timeline.wait(10)
    assert timeline.heard() == set()
    timeline.send(UP)
    timeline.wait(4)
    assert timeline.said == ["It is Paris."] and timeline.heard() == {1}


def test_the_pre_roll_grows_until_a_jittery_answer_has_no_hole():
    timeline, holes = Duet(STORY[:3], STORY[:3], lag_s=0.1), []
    for _ in range(2):
        timeline.lag_s, timeline.played = 0.1, []
        timeline.ask("Tell me a story.")
        timeline.wait(0.5)
        timeline.lag_s = 0.6
        timeline.wait(5.5)
        sounding = np.flatnonzero([frame.any() for frame in timeline.played])
        holes.append(np.diff(sounding).max() - 1)
    assert holes[0] > 20 and holes[1] == 0


@pytest.mark.parametrize("proactive", [True, False])
def test_a_remark_is_made_only_if_wanted_and_not_too_often(proactive):
    timeline = Duet(["Your tea ", "is boiling."], PARIS, proactive=proactive)
    for _ in range(2):
        timeline.worker.speak_up()
        timeline.wait(BETWEEN_REMARKS_S / 3)
    assert timeline.said == ["Your tea is boiling."] * proactive


def test_a_remark_waits_for_silence_and_goes_stale():
    timeline = Duet(STORY, proactive=True)
    timeline.send(
        *[replies.AnnouncementRequested(text="Friend.", fresh_for_s=2 + n) for n in (0, 0.1)]
    )
    timeline.worker.speak_up()
    timeline.wait(1.5)
    assert timeline.heard() == set()
    timeline.wait(2)
    assert timeline.heard() == {1}

    timeline = Duet(STORY, proactive=True)
    timeline.send(replies.AnnouncementRequested(text="A long result."))
    timeline.send(replies.ReplyPaused(reply_id=timeline.reply_id))
    timeline.worker.speak_up()
    timeline.wait(7)
    timeline.send(replies.ReplyReleased(reply_id=timeline.reply_id))
    timeline.wait(5)
    assert (
        timeline.said == ["A long result."]
        and timeline.heard() == set()
        and any(timeline.worker.forced)
    )


def test_the_gateway_hears_nothing_of_what_is_interpreted():
    timeline = Duet(PARIS)
    timeline.relay.handle(TranslateModeChanged(on=True), timeline.now)
    timeline.ask("Wo ist der Bahnhof?")
    timeline.wait(3)
    assert len(timeline.worker.audio) >= 3 and not np.any(timeline.worker.audio)


def test_it_is_not_quiet_from_the_question_to_after_the_answer():
    timeline = Duet(STORY[:4])
    timeline.ask("Tell me a story.")
    while not timeline.said:
        assert not timeline.relay.is_quiet(timeline.now)
        timeline.wait(0.1)
    timeline.wait(3.1)
    assert timeline.relay.is_quiet(timeline.now)


STEPS = st.one_of(
    st.tuples(st.just("speak"), st.sampled_from(["", "Yeah.", "Stop.", "Tea with", "Who is it?"])),
    st.tuples(st.just("wait"), st.sampled_from([0.2, 0.7, 1.5, 3])),
    st.tuples(st.sampled_from(["connect", "disconnect", "remark", "announce"]), st.none()),
)


@settings(max_examples=25)
@given(st.lists(STEPS, max_size=10), st.sampled_from([0.1, 0.7, 1.3]), st.booleans())
def test_after_any_run_of_events_the_gateway_answers_again(steps, lag_s, echoes_ids):
    timeline = Duet(*[STORY[:3]] * 20, lag_s=lag_s, echoes_ids=echoes_ids, proactive=True)
    for step, value in steps:
        if step == "remark":
            timeline.worker.speak_up()
        elif step == "announce":
            timeline.send(replies.AnnouncementRequested(text="Friend."))
        else:
            getattr(timeline, step)(*[] if value is None else [value])
    if not timeline.relay.session:
        timeline.connect()
    timeline.wait(15)
    ids = [turn.id for turn in timeline.recorded if turn.role == "assistant"]
    assert len(ids) == len(set(ids)) and timeline.relay.is_quiet(timeline.now)

    timeline.heard()
    timeline.ask("Are you there?")
    timeline.wait(7)
    assert (
        timeline.heard() == {timeline.worker.answered}
        and timeline.said[-1] == "".join(STORY[:3]).strip()
    )
