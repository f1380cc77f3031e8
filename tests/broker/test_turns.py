import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas import hearing, replies
from schemas.conversation import TurnTraced
from services.tools.timers.setting import SetTimer
from tests.broker.timeline import STORY, Timeline


@pytest.fixture
def timeline():
    return Timeline()


def test_barge_in_stops_the_reply_records_what_was_heard_and_becomes_the_next_turn(timeline):
    timeline.into_a_story()
    story = timeline.reply_id
    timeline.begin()
    assert timeline.reply_state == "paused"
    timeline.end("What is a mill?")
    timeline.wait(0.7)

    assert replies.ReplyCancelled(reply_id=story) in timeline.events
    _, cut, interruption = timeline.recorded
    assert (cut.text, cut.interrupted, cut.heard) == (
        STORY,
        True,
        "Once there was a mill. It stood",
    )
    assert interruption.text == "What is a mill?"
    assert timeline.released_questions == ["Tell me a story.", "What is a mill?"]


def test_a_long_interruption_cuts_the_reply_before_it_ends(timeline):
    timeline.into_a_story()
    timeline.begin()
    timeline.partial("Yeah, but")
    assert timeline.reply_state == "paused"
    timeline.partial("Yeah, but what about")
    assert timeline.reply_state == "cancelled"


def test_a_finished_sentence_is_answered_sooner_than_a_doubtful_one():
    def silence_needed(text, sounds_over):
        timeline = Timeline()
        timeline.speak(text, sounds_over)
        return timeline.session.due - timeline.now

    finished = silence_needed("A coffee, please.", 0.99)
    doubtful = silence_needed("A coffee, please.", 0.1)
    assert finished < doubtful < 1 < silence_needed("A coffee with.", 0.99)
    assert silence_needed("What is it made of?", 0.99) == finished


def test_a_speaker_who_pauses_is_given_more_time_for_a_few_turns(timeline):
    def silence_needed():
        timeline.speak("A coffee.")
        needed = timeline.session.due - timeline.now
        timeline.wait(1)
        timeline.write("Yes.")
        timeline.play()
        return needed

    usual = silence_needed()
    timeline.speak("A coffee.")
    timeline.wait(0.35)
    waits = [silence_needed() for _ in range(6)]
    assert waits[1] > usual + 0.1
    assert waits[-1] == pytest.approx(usual)


def test_a_speculative_reply_leaves_no_trace_if_the_user_goes_on(timeline):
    timeline.speak("Set a timer for five minutes.", sounds_over=0.1)
    timeline.call(SetTimer(when="5 minutes"))
    timeline.speak("Set a timer for five minutes, no, don't.")
    timeline.wait(0.7)
    assert timeline.session.saved_state.triggers == ()
    assert timeline.history == [("user", "Set a timer for five minutes, no, don't.")]


def test_a_right_speculative_reply_is_the_reply(timeline):
    timeline.speak("Hello.")
    assert timeline.reply_state == "held"
    timeline.wait(0.7)
    assert (timeline.reply_state, len(timeline.all(replies.ReplyOpened))) == ("released", 1)


def test_speculative_replies_are_bounded_and_counted_for_a_paid_server():
    timeline = Timeline(llm_url="https://chat.example/v1")
    for count in range(1, 7):
        timeline.speak("Word. " * count, sounds_over=0.1)
    timeline.wait(2)
    timeline.write("Yes.")
    timeline.play()
    assert len(timeline.all(replies.ReplyOpened)) == timeline.all(TurnTraced)[0].requests == 3


@pytest.mark.parametrize("offset_s", [0.05 * step for step in range(20)])
def test_an_afterthought_at_any_moment_gets_one_whole_answer(timeline, offset_s):
    timeline.speak("Call me Ana.")
    timeline.write("Hello, Ana.")
    timeline.wait(offset_s)
    released = timeline.reply_state == "released"
    if released:
        timeline.play("Hello")
    timeline.speak("Lopez." if released else "Call me Ana. Lopez.")
    timeline.wait(0.7)
    assert timeline.reply_state == "released"
    assert timeline.history == [("user", "Call me Ana. Lopez.")]


def test_a_question_that_goes_on_after_a_pause_stays_one_sentence(timeline):
    timeline.speak("How tall are oaks?")
    timeline.wait(0.7)
    timeline.speak("Elms and pines?")
    timeline.wait(0.7)
    assert timeline.history == [("user", "How tall are oaks, Elms and pines?")]


@pytest.mark.parametrize("heard_again", ["Is it raining?", ""])
@pytest.mark.parametrize("gap_s", [0.05, 0.4])
def test_a_noise_before_the_reply_does_not_kill_it(timeline, gap_s, heard_again):
    timeline.speak("Is it raining?")
    timeline.wait(gap_s)
    timeline.speak("" if timeline.reply_state == "released" else heard_again)
    timeline.wait(1)
    assert (timeline.reply_state, timeline.released_questions) == ("released", ["Is it raining?"])


@pytest.mark.parametrize(
    "backchannel", ["Mm-hmm.", "Yeah, yeah.", "Uh-huh.", "I see.", "Oh, okay!", ""]
)
def test_a_backchannel_lets_the_reply_carry_on(timeline, backchannel):
    timeline.into_a_story()
    timeline.ask(backchannel)
    assert timeline.reply_state == "released"
    assert [turn.text for turn in timeline.recorded] == ["Tell me a story."]


def test_stop_stops_and_is_not_answered(timeline):
    timeline.into_a_story()
    timeline.ask("Stop.")
    assert (timeline.reply_state, timeline.recorded[-1].text) == ("cancelled", "Stop.")


def test_yes_after_a_question_is_an_answer(timeline):
    timeline.into_a_story("I know a long one. Shall I tell it? It has a cat.", up_to="tell it?")
    timeline.ask("Yes.")
    assert timeline.released_questions[-1] == "Yes."


def test_a_cancelled_reply_stays_dead(timeline):
    timeline.into_a_story()
    story = timeline.reply_id
    timeline.ask("What is a mill?")
    timeline.send(
        replies.ReplyText(reply_id=story, text="And then."),
        replies.ReplyHeard(reply_id=story, characters=99, finished=True),
    )
    timeline.write("A building.")
    timeline.play()
    assert timeline.history[-1] == ("assistant", "A building.")


def test_a_written_reply_is_open_to_interruption_until_it_has_been_played(timeline):
    timeline.into_a_story()
    timeline.send(
        replies.SpeechAudio(reply_id=timeline.reply_id, pcm=b"", sample_rate=22050, last=True)
    )
    timeline.ask("Stop.")
    assert timeline.recorded[1].interrupted


def test_two_finals_get_one_reply_and_one_timer(timeline):
    timeline.send(hearing.FinalTranscript(first_segment=1, segment=1, text="Set a timer"))
    timeline.wait(0.4)
    timeline.send(hearing.FinalTranscript(first_segment=2, segment=2, text="for ten minutes"))
    timeline.wait(1)
    timeline.call(SetTimer(when="10 minutes"))
    assert timeline.released_questions == ["Set a timer for ten minutes"]
    assert len(timeline.session.saved_state.triggers) == 1


def test_the_first_half_is_kept_while_the_model_thinks(timeline):
    timeline.ask("I'm allergic to nuts.")
    timeline.wait(3)
    timeline.ask("What can I bake?")
    assert timeline.released_questions[-1] == "I'm allergic to nuts. What can I bake?"


def test_echo_does_not_interrupt_but_a_real_word_does(timeline):
    timeline.into_a_story()
    timeline.speak("there was a mill it stood", maybe_echo=True)
    timeline.wait(0.7)
    assert timeline.reply_state == "released"
    timeline.speak("Stop.", maybe_echo=True)
    assert timeline.reply_state == "cancelled"


def test_a_late_echo_is_dropped_and_the_answer_kept(timeline):
    timeline.into_a_story("Tea or coffee?", up_to="Tea")
    timeline.play()
    timeline.speak("or coffee?", maybe_echo=True)
    timeline.wait(2)
    timeline.ask("Coffee.")
    assert timeline.released_questions == ["Tell me a story.", "Coffee."]


def test_a_final_with_no_start_makes_a_turn(timeline):
    timeline.send(hearing.FinalTranscript(first_segment=7, segment=7, text="No."))
    timeline.wait(1)
    assert timeline.released_questions == ["No."]


def test_go_on_takes_up_the_cut_sentence_without_the_model(timeline):
    timeline.into_a_story()
    timeline.ask("Stop.")
    timeline.ask("Okay, go on.")
    assert timeline.released_questions[-1] is None
    assert timeline.play() == "It stood by a river. The miller had a cat. It slept all day."


def test_go_on_outlasts_an_announcement(timeline):
    timeline.into_a_story()
    timeline.ask("Stop.")
    timeline.send(replies.AnnouncementRequested(text="Friend."))
    timeline.play()
    timeline.ask("Go on.")
    assert timeline.play().startswith("It stood")


def test_a_slow_recogniser_loses_nothing(timeline):
    timeline.begin()
    timeline.wait(8)
    timeline.end("Hello.")
    timeline.wait(1)
    assert timeline.released_questions == ["Hello."]


def test_a_reply_that_is_never_written_ends_in_an_apology(timeline):
    timeline.ask("Hello.")
    timeline.wait(66)
    assert timeline.play().startswith("Sorry")


def test_a_typed_turn_interrupts_too(timeline):
    timeline.into_a_story()
    timeline.send(hearing.UserTyped(turn_id="t", text="Shorter."))
    assert timeline.recorded[1].interrupted
    assert timeline.released_questions[-1] == "Shorter."


def test_without_a_voice_a_reply_is_delivered_once_written():
    timeline = Timeline(services=(), audio=False)
    timeline.send(hearing.UserTyped(turn_id="t", text="Hello."))
    timeline.write("Hi.")
    assert timeline.history == [("user", "Hello."), ("assistant", "Hi.")]
    assert not timeline.recorded[-1].interrupted


@pytest.mark.parametrize("service", ["foreground", "tts", "audio"])
def test_a_question_outlives_a_restart_before_its_answer(timeline, service):
    timeline.ask("Hello.")
    timeline.restart(service)
    assert timeline.released_questions == ["Hello.", "Hello."]
    timeline.write("Hi.")
    timeline.play()
    assert timeline.history == [("user", "Hello."), ("assistant", "Hi.")]


def test_words_still_being_spoken_at_shutdown_are_recorded(timeline):
    timeline.begin()
    timeline.partial("The code is 4417")
    timeline.session.shut_down(timeline.now)
    assert timeline.history == [("user", "The code is 4417")]


TEXTS = st.sampled_from(["", "Yeah.", "Stop.", "Go on.", "Coffee with", "What time is it?"])
STEPS = st.one_of(
    st.tuples(st.just("begin"), st.booleans()),
    st.tuples(st.sampled_from(["partial", "end", "speak", "type", "announce"]), TEXTS),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 0.5, 3])),
    st.tuples(st.just("restart"), st.sampled_from(["audio", "tts", "foreground"])),
    st.tuples(st.sampled_from(["write", "hear", "finish", "act"]), st.booleans()),
)


def take(timeline, index, step, value):
    if step == "type":
        timeline.send(hearing.UserTyped(turn_id=f"t{index}", text=value or "Hi."))
    elif step == "announce":
        timeline.send(replies.AnnouncementRequested(text="Friend.", urgent=not value))
    elif step not in ("write", "hear", "finish", "act"):
        getattr(timeline, step)(value)
    elif timeline.all(replies.ReplyOpened):
        if step == "write":
            timeline.write(STORY, finished=value)
        elif step == "act":
            timeline.call(SetTimer(when="9999 seconds"))
        elif timeline.reply_state == "released":
            timeline.play("" if step == "hear" else None)


@given(st.lists(STEPS, max_size=25))
def test_any_run_of_events_ends_idle_with_each_released_reply_recorded_once(steps):
    timeline = Timeline(llm_timeout_s=1)
    for index, (step, value) in enumerate(steps):
        take(timeline, index, step, value)
    timeline.wait(90)

    released = {event.reply_id.rstrip("+") for event in timeline.all(replies.ReplyReleased)}
    recorded = [turn.id.rstrip("+") for turn in timeline.recorded if turn.role == "assistant"]
    assert sorted(recorded) == sorted(released)
    timeline.ask("Are you there?")
    assert (timeline.reply_state, timeline.released_questions[-1]) == ("released", "Are you there?")
