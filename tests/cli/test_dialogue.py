from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from schemas.conversation import Turn, TurnRecorded, TurnTraced
from schemas.hearing import PartialTranscript, SpeechDismissed, UserFinishedSpeaking
from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.system import Heartbeat, Notice
from schemas.turn_state import TurnStateChanged
from services.cli.console.dialogue import ConsoleLine, Dialogue

OPENED = ReplyOpened(reply_id="r")
RELEASED = TurnStateChanged(agent="thinking", reply_id="r")
SPECULATING = TurnStateChanged(user="paused", agent="speculating", reply_id="r")
FINISHED = ReplyFinished(reply_id="r")
CANCELLED = TurnStateChanged()
TRACED = TurnTraced(reply_id="r", latency_ms=512.3, stages_ms={}, requests=1)


def text(words):
    return ReplyText(reply_id="r", text=words)


def shown(*events, dialogue=None):
    dialogue = dialogue or Dialogue()
    return [str(line).strip() for event in events for line in dialogue.handle(event)]


@given(st.permutations([text("Paris."), FINISHED, RELEASED, TRACED]))
def test_a_reply_is_shown_once_and_then_its_latency_in_any_order_of_events(events):
    if events.index(FINISHED) > events.index(text("Paris.")):
        assert shown(OPENED, *events) == ["deskmate> Paris.", "[512 ms]"]


@given(
    st.lists(st.sampled_from([OPENED, text("Maybe."), SPECULATING, FINISHED, CANCELLED, TRACED]))
)
def test_a_speculative_reply_that_is_never_released_is_never_shown(events):
    dialogue = Dialogue()
    assert shown(*events, dialogue=dialogue) == []
    assert dialogue.live == []


def test_a_reply_that_is_recorded_before_any_state_names_it_is_shown():
    turn = Turn(id="r", at=datetime.now(UTC), role="assistant", text="Time is up.")
    events = OPENED, text(turn.text), FINISHED, TurnRecorded(turn=turn)
    assert shown(*events) == ["deskmate> Time is up."]


def test_an_interruption_is_marked_with_what_was_heard():
    turn = Turn(
        id="r",
        at=datetime.now(UTC),
        role="assistant",
        text="One two three",
        interrupted=True,
        heard="One two",
    )
    events = OPENED, RELEASED, text("One two three"), CANCELLED, TurnRecorded(turn=turn)
    assert shown(*events, text(" four")) == [
        "deskmate> One two three",
        '[interrupted after "One two"]',
    ]


def test_words_are_live_until_the_turn_ends_or_is_dismissed():
    dialogue = Dialogue()
    dialogue.handle(partial := PartialTranscript(first_segment=1, segment=1, text="what is"))
    assert list(map(str, dialogue.live)) == ["you> what is …"]
    finished = UserFinishedSpeaking(segment=1, text="What is it?")
    assert shown(finished, partial, dialogue=dialogue) == ["you> What is it?"]
    assert dialogue.live == []
    dialogue.handle(PartialTranscript(first_segment=2, segment=2, text="mm"))
    dialogue.handle(SpeechDismissed(segment=2, reason="backchannel"))
    assert dialogue.live == []


def test_a_failure_and_its_end_are_each_printed_once():
    broken = Heartbeat(service="vision", pid=1, state="unavailable", detail="Plug in a camera.")
    fixed = Heartbeat(service="vision", pid=1, state="ready")
    notice = Notice(text="The disk is full.")
    assert shown(broken, notice, broken, notice, fixed, fixed) == [
        "! vision is unavailable. Plug in a camera.",
        "! The disk is full.",
        "[vision is back]",
    ]


@given(st.text(st.sampled_from("a \x1b\x07\r\n\x9b\x00\u202e\ud800")))
def test_no_text_can_steer_the_terminal(words):
    assert str(ConsoleLine("deskmate", words)).isprintable()
