import copy

from hypothesis import given
from hypothesis import strategies as st

from schemas import hearing, replies
from schemas.call import CallChanged
from schemas.conversation import History, TurnTraced
from schemas.system import Heartbeat, Notice
from schemas.translation import TranslationChunk
from schemas.turn_state import TurnStateChanged
from services.web.panels import MAX_NOTICES, Panels
from services.web.service_list import ServiceList
from tests.web.samples import turn


def after(*events):
    page = Panels(ServiceList(["broker", "asr"], own=(), now=0), token_cap=1000)
    for event in events:
        page.handle(event, 0)
    return page


def beat(service, pid=1):
    return Heartbeat(service=service, pid=pid, state="ready")


def replying(id_, text):
    return (
        replies.ReplyOpened(reply_id=id_),
        replies.ReplyText(reply_id=id_, text=text),
        TurnStateChanged(agent="thinking", reply_id=id_),
    )


IDS = st.sampled_from("ab")
REPLY_EVENTS = st.one_of(
    st.builds(replies.ReplyOpened, reply_id=IDS),
    st.builds(TurnStateChanged, agent=st.sampled_from(["speculating", "thinking"]), reply_id=IDS),
    st.just(TurnStateChanged()),
    IDS.map(lambda id_: replies.ReplyText(reply_id=id_, text=id_)),
    st.builds(replies.ReplyHeard, reply_id=IDS, characters=st.integers(0, 3)),
    st.builds(Notice, text=IDS),
    IDS.map(beat),
)


@given(st.lists(REPLY_EVENTS, max_size=25))
def test_only_the_released_reply_shows_and_no_panel_changes_in_place(events):
    page, current, released = after(), None, None
    for event in events:
        before = page.panels
        as_it_was = copy.deepcopy(before)
        page.handle(event, 0)
        assert before == as_it_was
        if isinstance(event, replies.ReplyOpened):
            current = event.reply_id
        elif isinstance(event, TurnStateChanged):
            released = event.reply_id if event.agent == "thinking" else None
        reply = page.panels["live"]["reply"]
        assert (reply is not None) == (current is not None and current == released)
        assert not reply or set(reply["heard"] + reply["unheard"]) <= {current}


def test_a_recorded_reply_stops_being_live_and_keeps_its_trace():
    trace = TurnTraced(reply_id="r", latency_ms=400, stages_ms={}, requests=1)
    asked = turn("q", "user", "Hi")
    answered = History(turns=(asked, turn("r", "assistant", "Hello")))
    panels = after(*replying("r", "Hello"), trace, History(turns=(asked,)), answered).panels
    assert panels["live"]["reply"] is None
    assert [shown["trace"] for shown in panels["turns"]] == [None, trace]


def test_words_of_a_long_turn_are_joined_and_late_ones_ignored():
    page = after(
        hearing.FinalTranscript(first_segment=1, segment=1, text="Set a timer"),
        hearing.PartialTranscript(first_segment=2, segment=2, text="for"),
        hearing.PartialTranscript(first_segment=2, segment=2, text="for ten"),
    )
    assert page.panels["live"]["words"] == "Set a timer for ten"
    page.handle(hearing.UserFinishedSpeaking(segment=2, text="Set a timer for ten"), 0)
    page.handle(hearing.PartialTranscript(first_segment=2, segment=2, text="for ten"), 0)
    assert page.panels["live"]["words"] is None


def test_a_new_broker_ends_what_was_under_way():
    page = after(
        beat("broker"),
        *replying("r", "Once"),
        hearing.PartialTranscript(first_segment=1, segment=1, text="Stop"),
    )
    page.handle(beat("broker"), 1)
    assert page.panels["live"]["reply"]
    page.handle(beat("broker", pid=2), 2)
    assert page.panels["live"] == {"words": None, "reply": None}


def test_only_a_turn_that_a_phrase_led_to_is_a_translation():
    earlier = turn("a", "assistant", "Good morning.")
    phrase = TranslationChunk(segment=1, language="hi", text="Good morning.", lag_s=1)
    later = History(turns=(earlier, turn("b", "assistant", "Good morning.")))
    turns = after(History(turns=(earlier,)), phrase, later).panels["turns"]
    assert [shown["translated_from"] for shown in turns] == [None, "hi"]


def test_notices_are_few_and_not_repeated():
    apology = replies.ReplyFinished(reply_id="r", error="19")
    page = after(*(Notice(text=str(n)) for n in range(20)), apology)
    assert page.panels["notices"] == [str(n) for n in range(20 - MAX_NOTICES, 20)]


def test_a_call_whose_process_is_gone_differs_from_one_not_yet_known():
    page = after(beat("audio"))
    assert page.panels["calls"] == {}
    page.handle(call := CallChanged(medium="audio", call_id="tab.1"), 0)
    assert page.panels["calls"] == {"audio": call}
    page.handle(Heartbeat(service="audio", pid=2, state="starting"), 0)
    page.handle(beat("audio", pid=2), 0)
    assert page.panels["calls"] == {"audio": None}
