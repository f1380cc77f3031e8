import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas import hearing, replies
from schemas.conversation import TurnTraced
from services.tools.timers.setting import SetTimer
from tests.broker.timeline import STORY, Timeline


@pytest.fixture
def talk():
    return Timeline()


def test_barge_in_stops_the_reply_records_what_was_heard_and_becomes_the_next_turn(talk):
    talk.into_a_story()
    story = talk.reply_id
    talk.begin()
    assert talk.reply_state == "paused"
    talk.end("What is a mill?")
    talk.wait(0.7)

    assert replies.ReplyCancelled(reply_id=story) in talk.events
    _, cut, interruption = talk.recorded
    assert (cut.text, cut.interrupted, cut.heard) == (
        STORY,
        True,
        "Once there was a mill. It stood",
    )
    assert interruption.text == "What is a mill?"
    assert talk.released_questions == ["Tell me a story.", "What is a mill?"]


def test_a_long_interruption_cuts_the_reply_before_it_ends(talk):
    talk.into_a_story()
    talk.begin()
    talk.partial("Yeah, but")
    assert talk.reply_state == "paused"
    talk.partial("Yeah, but what about")
    assert talk.reply_state == "cancelled"


def test_a_finished_sentence_is_answered_sooner_than_a_doubtful_one():
    def silence_needed(text, sounds_over):
        talk = Timeline()
        talk.speak(text, sounds_over)
        return talk.session.due - talk.now

    finished = silence_needed("A coffee, please.", 0.99)
    doubtful = silence_needed("A coffee, please.", 0.1)
    assert finished < doubtful < 1 < silence_needed("A coffee with.", 0.99)
    assert silence_needed("What is it made of?", 0.99) == finished


def test_a_speaker_who_pauses_is_given_more_time_for_a_few_turns(talk):
    def silence_needed():
        talk.speak("A coffee.")
        needed = talk.session.due - talk.now
        talk.wait(1)
        talk.write("Yes.")
        talk.play()
        return needed

    usual = silence_needed()
    talk.speak("A coffee.")
    talk.wait(0.35)
    waits = [silence_needed() for _ in range(6)]
    assert waits[1] > usual + 0.1
    assert waits[-1] == pytest.approx(usual)


def test_a_guess_leaves_no_trace_if_the_user_goes_on(talk):
    talk.speak("Set a timer for five minutes.", sounds_over=0.1)
    talk.call(SetTimer(when="5 minutes"))
    talk.speak("Set a timer for five minutes, no, don't.")
    talk.wait(0.7)
    assert talk.session.saved_state.triggers == ()
    assert talk.history == [("user", "Set a timer for five minutes, no, don't.")]


def test_a_right_guess_is_the_reply(talk):
    talk.speak("Hello.")
    assert talk.reply_state == "held"
    talk.wait(0.7)
    assert (talk.reply_state, len(talk.all(replies.ReplyOpened))) == ("released", 1)


def test_guesses_are_bounded_and_counted_for_a_paid_server():
    talk = Timeline(llm_url="https://chat.example/v1")
    for count in range(1, 7):
        talk.speak("Word. " * count, sounds_over=0.1)
    talk.wait(2)
    talk.write("Yes.")
    talk.play()
    assert len(talk.all(replies.ReplyOpened)) == talk.all(TurnTraced)[0].requests == 3


@pytest.mark.parametrize("offset_s", [0.05 * step for step in range(20)])
def test_an_afterthought_at_any_moment_gets_one_whole_answer(talk, offset_s):
    talk.speak("Call me Ana.")
    talk.write("Hello, Ana.")
    talk.wait(offset_s)
    released = talk.reply_state == "released"
    if released:
        talk.play("Hello")
    talk.speak("Lopez." if released else "Call me Ana. Lopez.")
    talk.wait(0.7)
    assert talk.reply_state == "released"
    assert talk.history == [("user", "Call me Ana. Lopez.")]


def test_a_question_that_goes_on_after_a_pause_stays_one_sentence(talk):
    talk.speak("How tall are oaks?")
    talk.wait(0.7)
    talk.speak("Elms and pines?")
    talk.wait(0.7)
    assert talk.history == [("user", "How tall are oaks, Elms and pines?")]


@pytest.mark.parametrize("heard_again", ["Is it raining?", ""])
@pytest.mark.parametrize("gap_s", [0.05, 0.4])
def test_a_noise_before_the_reply_does_not_kill_it(talk, gap_s, heard_again):
    talk.speak("Is it raining?")
    talk.wait(gap_s)
    talk.speak("" if talk.reply_state == "released" else heard_again)
    talk.wait(1)
    assert (talk.reply_state, talk.released_questions) == ("released", ["Is it raining?"])


@pytest.mark.parametrize("nod", ["Mm-hmm.", "Yeah, yeah.", "Uh-huh.", "I see.", "Oh, okay!", ""])
def test_a_backchannel_lets_the_reply_carry_on(talk, nod):
    talk.into_a_story()
    talk.ask(nod)
    assert talk.reply_state == "released"
    assert [turn.text for turn in talk.recorded] == ["Tell me a story."]


def test_stop_stops_and_is_not_answered(talk):
    talk.into_a_story()
    talk.ask("Stop.")
    assert (talk.reply_state, talk.recorded[-1].text) == ("cancelled", "Stop.")


def test_yes_after_a_question_is_an_answer(talk):
    talk.into_a_story("I know a long one. Shall I tell it? It has a cat.", up_to="tell it?")
    talk.ask("Yes.")
    assert talk.released_questions[-1] == "Yes."


def test_a_cancelled_reply_stays_dead(talk):
    talk.into_a_story()
    story = talk.reply_id
    talk.ask("What is a mill?")
    talk.send(
        replies.ReplyText(reply_id=story, text="And then."),
        replies.ReplyHeard(reply_id=story, characters=99, finished=True),
    )
    talk.write("A building.")
    talk.play()
    assert talk.history[-1] == ("assistant", "A building.")


def test_a_written_reply_is_open_to_interruption_until_it_has_been_played(talk):
    talk.into_a_story()
    talk.send(replies.SpeechAudio(reply_id=talk.reply_id, pcm=b"", sample_rate=22050, last=True))
    talk.ask("Stop.")
    assert talk.recorded[1].interrupted


def test_two_finals_get_one_reply_and_one_timer(talk):
    talk.send(hearing.FinalTranscript(first_segment=1, segment=1, text="Set a timer"))
    talk.wait(0.4)
    talk.send(hearing.FinalTranscript(first_segment=2, segment=2, text="for ten minutes"))
    talk.wait(1)
    talk.call(SetTimer(when="10 minutes"))
    assert talk.released_questions == ["Set a timer for ten minutes"]
    assert len(talk.session.saved_state.triggers) == 1


def test_the_first_half_is_kept_while_the_model_thinks(talk):
    talk.ask("I'm allergic to nuts.")
    talk.wait(3)
    talk.ask("What can I bake?")
    assert talk.released_questions[-1] == "I'm allergic to nuts. What can I bake?"


def test_echo_does_not_interrupt_but_a_real_word_does(talk):
    talk.into_a_story()
    talk.speak("there was a mill it stood", maybe_echo=True)
    talk.wait(0.7)
    assert talk.reply_state == "released"
    talk.speak("Stop.", maybe_echo=True)
    assert talk.reply_state == "cancelled"


def test_a_late_echo_is_dropped_and_the_answer_kept(talk):
    talk.into_a_story("Tea or coffee?", up_to="Tea")
    talk.play()
    talk.speak("or coffee?", maybe_echo=True)
    talk.wait(2)
    talk.ask("Coffee.")
    assert talk.released_questions == ["Tell me a story.", "Coffee."]


def test_a_final_with_no_start_makes_a_turn(talk):
    talk.send(hearing.FinalTranscript(first_segment=7, segment=7, text="No."))
    talk.wait(1)
    assert talk.released_questions == ["No."]


def test_go_on_takes_up_the_cut_sentence_without_the_model(talk):
    talk.into_a_story()
    talk.ask("Stop.")
    talk.ask("Okay, go on.")
    assert talk.released_questions[-1] is None
    assert talk.play() == "It stood by a river. The miller had a cat. It slept all day."


def test_go_on_outlasts_an_announcement(talk):
    talk.into_a_story()
    talk.ask("Stop.")
    talk.send(replies.AnnouncementRequested(text="Friend."))
    talk.play()
    talk.ask("Go on.")
    assert talk.play().startswith("It stood")


def test_a_slow_recogniser_loses_nothing(talk):
    talk.begin()
    talk.wait(8)
    talk.end("Hello.")
    talk.wait(1)
    assert talk.released_questions == ["Hello."]


def test_a_reply_that_is_never_written_ends_in_an_apology(talk):
    talk.ask("Hello.")
    talk.wait(66)
    assert talk.play().startswith("Sorry")


def test_a_typed_turn_interrupts_too(talk):
    talk.into_a_story()
    talk.send(hearing.UserTyped(turn_id="t", text="Shorter."))
    assert talk.recorded[1].interrupted
    assert talk.released_questions[-1] == "Shorter."


def test_without_a_voice_a_reply_is_delivered_once_written():
    talk = Timeline(services=(), audio=False)
    talk.send(hearing.UserTyped(turn_id="t", text="Hello."))
    talk.write("Hi.")
    assert talk.history == [("user", "Hello."), ("assistant", "Hi.")]
    assert not talk.recorded[-1].interrupted


@pytest.mark.parametrize("service", ["foreground", "tts", "audio"])
def test_a_question_outlives_a_restart_before_its_answer(talk, service):
    talk.ask("Hello.")
    talk.restart(service)
    assert talk.released_questions == ["Hello.", "Hello."]
    talk.write("Hi.")
    talk.play()
    assert talk.history == [("user", "Hello."), ("assistant", "Hi.")]


def test_words_still_being_spoken_at_shutdown_are_recorded(talk):
    talk.begin()
    talk.partial("The code is 4417")
    talk.session.shut_down(talk.now)
    assert talk.history == [("user", "The code is 4417")]


TEXTS = st.sampled_from(["", "Yeah.", "Stop.", "Go on.", "Coffee with", "What time is it?"])
STEPS = st.one_of(
    st.tuples(st.just("begin"), st.booleans()),
    st.tuples(st.sampled_from(["partial", "end", "speak", "type", "announce"]), TEXTS),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 0.5, 3])),
    st.tuples(st.just("restart"), st.sampled_from(["audio", "tts", "foreground"])),
    st.tuples(st.sampled_from(["write", "hear", "finish", "act"]), st.booleans()),
)


def take(talk, index, step, value):
    if step == "type":
        talk.send(hearing.UserTyped(turn_id=f"t{index}", text=value or "Hi."))
    elif step == "announce":
        talk.send(replies.AnnouncementRequested(text="Friend.", urgent=not value))
    elif step not in ("write", "hear", "finish", "act"):
        getattr(talk, step)(value)
    elif talk.all(replies.ReplyOpened):
        if step == "write":
            talk.write(STORY, finished=value)
        elif step == "act":
            talk.call(SetTimer(when="9999 seconds"))
        elif talk.reply_state == "released":
            talk.play("" if step == "hear" else None)


@given(st.lists(STEPS, max_size=25))
def test_any_run_of_events_ends_idle_with_each_released_reply_recorded_once(steps):
    talk = Timeline(llm_timeout_s=1)
    for index, (step, value) in enumerate(steps):
        take(talk, index, step, value)
    talk.wait(90)

    released = {event.reply_id.rstrip("+") for event in talk.all(replies.ReplyReleased)}
    recorded = [turn.id.rstrip("+") for turn in talk.recorded if turn.role == "assistant"]
    assert sorted(recorded) == sorted(released)
    talk.ask("Are you there?")
    assert (talk.reply_state, talk.released_questions[-1]) == ("released", "Are you there?")
