"""Conversations through the gateway, as timelines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas import hearing, replies
from schemas.tool_calls import Call
from schemas.translation import TranslateModeChanged
from schemas.vision import HandRaised
from services.omni.relay import BETWEEN_REMARKS_S, PATIENCE_S
from tests.broker.test_push_to_talk import DOWN, UP
from tests.omni.duet import LOCAL, Duet
from tests.omni.gateway import PARIS, STORY


def into_a_story(*later, **options):
    talk = Duet(STORY, *later, **options)
    talk.ask("Tell me a story.")
    talk.wait(3 + talk.lag_s)
    assert talk.heard() == {1}
    return talk


def test_a_spoken_question_is_answered_by_the_gateway():
    talk = Duet(PARIS)
    talk.ask("What is the capital of France?")
    talk.wait(4)
    assert talk.history == [
        ("user", "What is the capital of France?"),
        ("assistant", "It is Paris."),
    ]
    assert talk.heard() == {1} and not talk.recorded[-1].interrupted
    assert not any(talk.worker.forced)


@pytest.mark.parametrize("lag_s", [0.05, 0.6, 1.4])
@pytest.mark.parametrize("echoes_ids", [True, False])
def test_a_barge_in_forces_a_listen_and_nothing_stale_is_played(echoes_ids, lag_s):
    talk = into_a_story(PARIS, echoes_ids=echoes_ids, lag_s=lag_s)
    talk.ask("What is the capital of France?")
    talk.wait(8)
    assert talk.heard() == {2} and talk.said[-1] == "It is Paris."
    assert sum(talk.worker.forced) == 1 + int(lag_s)
    story = talk.recorded[1]
    assert story.interrupted and story.text.startswith(story.heard)
    assert story.heard.startswith("Once there was a mill.") and "turned" not in story.heard


def test_a_backchannel_neither_hushes_the_model_nor_loses_a_word():
    talk = into_a_story()
    talk.ask("Mm-hm.")
    talk.wait(12)
    assert talk.said == ["".join(STORY).strip()] and not talk.recorded[-1].interrupted
    assert not any(talk.worker.forced)


def test_what_the_model_says_to_stop_is_not_played():
    talk = into_a_story(["Okay, ", "I will stop."], proactive=True)
    talk.ask("Stop.")
    talk.wait(12)
    assert talk.worker.answered == 2 and talk.heard() == set() and len(talk.said) == 1


def test_an_answer_to_half_a_question_is_dropped():
    talk = Duet(STORY, PARIS)
    talk.speak("Name the capital of")
    talk.wait(1.5)
    talk.ask("Name the capital of France.")
    talk.wait(6)
    assert talk.heard() == {2} and talk.said == ["It is Paris."]


def test_a_command_is_carried_out_here_and_its_trigger_fires():
    talk = Duet(["I have ", "no timers, ", *STORY])
    talk.commands = {
        "Time me.": Call(tool="timer", arguments={"when": "in 9 seconds"}),
        "Watch me.": Call(tool="watch", arguments={"when": "hand_raised", "say": "Hi."}),
    }
    talk.ask("Time me.")
    talk.wait(12)
    talk.ask("Watch me.")
    talk.wait(3)
    talk.send(HandRaised(at_s=0))
    talk.wait(2)
    assert len(talk.said) == 4 and talk.said[-1] == "Hi."
    assert talk.heard() == set() and any(talk.worker.forced)


def test_a_typed_turn_is_answered_here_and_hushes_the_model():
    talk = into_a_story()
    talk.send(hearing.UserTyped(turn_id="t", text="Shorter."))
    talk.wait(3)
    assert talk.said[-1] == LOCAL and talk.heard() == set() and any(talk.worker.forced)


def test_a_model_that_stays_silent_is_stood_in_for():
    talk = Duet()
    talk.ask("Hello.")
    talk.wait(PATIENCE_S + 2)
    assert talk.history == [("user", "Hello."), ("assistant", LOCAL)]


def test_a_turn_whose_start_the_session_missed_is_answered_here_at_once():
    talk = Duet(PARIS)
    talk.disconnect()
    talk.begin()
    talk.wait(1)
    talk.connect()
    talk.wait(0.5)
    talk.end("What is the capital of France?")
    talk.wait(1.5)
    assert talk.said == [LOCAL]
    talk.wait(4)
    assert talk.heard() == set()


def test_a_lost_connection_plays_out_what_came():
    talk = into_a_story()
    talk.disconnect()
    talk.wait(2)
    assert talk.said[0].startswith("Once there was") and talk.heard() == {1}


@pytest.mark.parametrize("audible", [True, False])
def test_the_talk_outlives_the_process(audible):
    talk = Duet(STORY)
    talk.ask("Tell me a story.")
    talk.wait(2 * audible)
    del talk.pids["omni"]
    talk.wait(6)
    assert talk.recorded[-1].interrupted if audible else talk.said == [LOCAL]
    talk.ask("Hello.")
    talk.wait(2)
    assert talk.said[-1] == LOCAL


def test_leaked_reasoning_is_neither_shown_nor_played():
    talk = Duet(["<th", "ink>Hmm, France.</think>", *PARIS], ["<think>Never", " closed"])
    talk.ask("What is the capital of France?")
    talk.wait(7)
    assert talk.said == ["It is Paris."]
    assert sum(frame.any() for frame in talk.played) == pytest.approx(200, abs=3)
    talk.ask("And of Spain?")
    talk.wait(PATIENCE_S + 2)
    assert talk.said[-1] == LOCAL


def test_a_brace_silences_nothing():
    talk = Duet(["The set ", "{1, 2} ", "is small."])
    talk.ask("Name a set.")
    talk.wait(7)
    assert talk.said == ["The set {1, 2} is small."]
    assert sum(frame.any() for frame in talk.played) == pytest.approx(300, abs=3)


def test_an_answer_waits_for_as_long_as_the_talk_key_is_held():
    talk = Duet(PARIS)
    talk.send(DOWN)
    talk.speak("What is the capital of France?")
    talk.wait(10)
    assert talk.heard() == set()
    talk.send(UP)
    talk.wait(4)
    assert talk.said == ["It is Paris."] and talk.heard() == {1}


def test_the_pre_roll_grows_until_a_jittery_answer_has_no_hole():
    talk, holes = Duet(STORY[:3], STORY[:3], lag_s=0.1), []
    for _ in range(2):
        talk.lag_s, talk.played = 0.1, []
        talk.ask("Tell me a story.")
        talk.wait(0.5)
        talk.lag_s = 0.6
        talk.wait(5.5)
        sounding = np.flatnonzero([frame.any() for frame in talk.played])
        holes.append(np.diff(sounding).max() - 1)
    assert holes[0] > 20 and holes[1] == 0


@pytest.mark.parametrize("proactive", [True, False])
def test_a_remark_is_made_only_if_wanted_and_not_too_often(proactive):
    talk = Duet(["Your tea ", "is boiling."], PARIS, proactive=proactive)
    for _ in range(2):
        talk.worker.speak_up()
        talk.wait(BETWEEN_REMARKS_S / 3)
    assert talk.said == ["Your tea is boiling."] * proactive


def test_a_remark_waits_for_the_floor_and_goes_stale():
    talk = Duet(STORY, proactive=True)
    talk.send(*[replies.AnnouncementRequested(text="Friend.", fresh_for_s=2 + n) for n in (0, 0.1)])
    talk.worker.speak_up()
    talk.wait(1.5)
    assert talk.heard() == set()
    talk.wait(2)
    assert talk.heard() == {1}

    talk = Duet(STORY, proactive=True)
    talk.send(replies.AnnouncementRequested(text="A long result."))
    talk.send(replies.ReplyPaused(reply_id=talk.reply_id))
    talk.worker.speak_up()
    talk.wait(7)
    talk.send(replies.ReplyReleased(reply_id=talk.reply_id))
    talk.wait(5)
    assert talk.said == ["A long result."] and talk.heard() == set() and any(talk.worker.forced)


def test_the_gateway_hears_nothing_of_what_is_interpreted():
    talk = Duet(PARIS)
    talk.relay.handle(TranslateModeChanged(on=True), talk.now)
    talk.ask("Wo ist der Bahnhof?")
    talk.wait(3)
    assert len(talk.worker.audio) >= 3 and not np.any(talk.worker.audio)


def test_it_is_not_quiet_from_the_question_to_after_the_answer():
    talk = Duet(STORY[:4])
    talk.ask("Tell me a story.")
    while not talk.said:
        assert not talk.relay.is_quiet(talk.now)
        talk.wait(0.1)
    talk.wait(3.1)
    assert talk.relay.is_quiet(talk.now)


STEPS = st.one_of(
    st.tuples(st.just("speak"), st.sampled_from(["", "Yeah.", "Stop.", "Tea with", "Who is it?"])),
    st.tuples(st.just("wait"), st.sampled_from([0.2, 0.7, 1.5, 3])),
    st.tuples(st.sampled_from(["connect", "disconnect", "remark", "announce"]), st.none()),
)


@settings(max_examples=25)
@given(st.lists(STEPS, max_size=10), st.sampled_from([0.1, 0.7, 1.3]), st.booleans())
def test_after_any_run_of_events_the_gateway_answers_again(steps, lag_s, echoes_ids):
    talk = Duet(*[STORY[:3]] * 20, lag_s=lag_s, echoes_ids=echoes_ids, proactive=True)
    for step, value in steps:
        if step == "remark":
            talk.worker.speak_up()
        elif step == "announce":
            talk.send(replies.AnnouncementRequested(text="Friend."))
        else:
            getattr(talk, step)(*[] if value is None else [value])
    if not talk.relay.session:
        talk.connect()
    talk.wait(15)
    ids = [turn.id for turn in talk.recorded if turn.role == "assistant"]
    assert len(ids) == len(set(ids)) and talk.relay.is_quiet(talk.now)

    talk.heard()
    talk.ask("Are you there?")
    talk.wait(7)
    assert talk.heard() == {talk.worker.answered} and talk.said[-1] == "".join(STORY[:3]).strip()
