"""Whatever is done to a message or a file, its reader takes it or refuses it in its own words."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import msgpack
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from pydantic_core import to_json

from schemas.codec import BadMessage, Envelope, decode, encode
from schemas.conversation import History, Source, Turn, TurnRecorded
from schemas.hearing import PartialTranscript, UserFinishedSpeaking
from schemas.jobs import JobFinished
from schemas.replies import ReplyOpened, ReplyText
from schemas.tool_calls import Call, CallResult
from schemas.turn_state import TurnStateChanged
from services.broker.saved_state import SavedState
from services.cli.commands.tail import as_text
from services.cli.commands.transcript import for_terminal
from services.cli.console.dialogue import Dialogue
from services.cli.harness import recording
from services.cli.output import Failure
from services.link import wire
from services.omni import protocol
from services.runtime.paths import Paths
from services.runtime.service import Unavailable
from services.storage.conversations import Header, final_turns, read_turns
from services.web.connection import read_message
from tests.web.samples import drawing

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
SOURCE = Source(title="Owls", url="https://owls.example", text="They hunt.")
CALLED = CallResult(call=Call(tool="search", arguments={"query": "owls"}), said="Okay.", result={})
TURN = Turn(id="1", at=NOON, role="user", text="Hi.", calls=(CALLED,), sources=(SOURCE,))
TIMER_OF_VERSION_1 = {"kind": "timer", "at": "08:00:00", "repeating": True, "say": "Up."}
TURN_OF_VERSION_1 = TURN.model_dump(exclude={"calls", "notice"}) | {"action": TIMER_OF_VERSION_1}
ENVELOPE = Envelope(source="broker", seq=1, time=0, event=History(turns=(TURN,)))
NOTES = [
    wire.Hello(vocabulary="v"),
    wire.Assignment(name="den", services=("asr",), settings={"language": "en"}),
    wire.RunningServices(services=("asr",)),
    wire.Pulse(sent=1, echo=2, at=NOON),
]
FROM_THE_GATEWAY = [
    {"type": "response.output.delta", "kind": "audio", "audio": "AADAfwAAgH8=", "input_id": "7"},
    {"type": "error", "error": {"code": "queue_full", "message": "Busy."}},
    {"type": "session.closed", "reason": "timeout", "metrics": {"kv_cache_length": 9}},
]
FROM_A_PAGE = [
    {"type": "user_typed", "turn_id": "t", "text": "Hello."},
    {"type": "cancel_requested", "id": "t"},
    {"type": "listening_requested", "talking": True},
    {"type": "notice_dismissed", "text": "Full."},
]

EDGES = ["", "²", "9" * 5000, "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", 2**64 - 1]
ANY_VALUE = st.sampled_from(EDGES) | st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def with_a_part_replaced(value):
    if not isinstance(value, dict | list) or not value:
        return ANY_VALUE
    if isinstance(value, list):
        return ANY_VALUE | with_a_part_replaced(value[0]).map(lambda first: [first, *value[1:]])
    return st.sampled_from(list(value)).flatmap(
        lambda key: (with_a_part_replaced(value[key]) | ANY_VALUE).map(lambda it: value | {key: it})
    )


def with_bytes_replaced(whole):
    cuts = st.tuples(st.integers(0, len(whole)), st.binary(max_size=5), st.integers(0, 5))
    return cuts.map(lambda cut: whole[: cut[0]] + cut[1] + whole[cut[0] + cut[2] :])


def damaged(samples, write=lambda value: json.dumps(value).encode()):
    return st.sampled_from(json.loads(to_json(samples))).flatmap(
        lambda sample: with_a_part_replaced(sample).map(write) | with_bytes_replaced(write(sample))
    )


@given(damaged([ENVELOPE], msgpack.packb))
def test_an_event_that_is_taken_can_be_passed_on(message):
    try:
        passed_on = encode(decode(message))
    except BadMessage:
        return
    assert encode(decode(passed_on)) == passed_on


@given(damaged(NOTES))
def test_a_note_from_another_machine(frame):
    with suppress(BadMessage):
        assert isinstance(wire.parse_control([wire.CONTROL, frame]), wire.ControlMessage)


@given(damaged(FROM_THE_GATEWAY))
def test_a_message_from_the_gateway_gives_sound_in_range_and_a_short_fault(frame):
    with suppress(protocol.GatewayError):
        message = protocol.read(frame)
        assert np.all(abs(message.samples) <= 1) and len(str(message.failure)) < 400
        assert message.unit is None or message.unit >= 0


@given(damaged(FROM_A_PAGE))
def test_what_a_page_may_send_fits_on_the_bus(frame):
    with suppress(ValidationError):
        if type(message := read_message(frame)).__module__.startswith("schemas"):
            assert decode(encode(ENVELOPE.model_copy(update={"event": message}))).event == message


@given(st.sampled_from([1, 2]), st.data())
def test_a_recording_keeps_all_that_comes_before_the_damage(tmp_path_factory, version, data):
    file = tmp_path_factory.getbasetemp() / "damaged.recording"
    header = {"format": recording.FORMAT, "version": version, "settings": {"audio": False}}
    event = msgpack.packb(encode(ENVELOPE))
    file.write_bytes(msgpack.packb(header) + event + data.draw(with_bytes_replaced(event)) + event)
    with recording.read(file) as found:
        assert [*found][0] == ENVELOPE  # noqa: RUF015 (all of it is to be read)
    file.write_bytes(data.draw(damaged([header], msgpack.packb)) + event)
    with suppress(Failure), recording.read(file) as found:
        assert set(found.settings) <= set(recording.RECORDED_SETTINGS) and len([*found]) <= 1


@given(st.sampled_from([1, 2]), damaged([TURN, TURN_OF_VERSION_1]))
def test_a_damaged_line_of_a_conversation_costs_no_other(tmp_path_factory, version, line):
    file = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    first, last = (TURN.model_copy(update={"id": name}) for name in ("first", "last"))
    header = Header(version=version)
    file.write_bytes(b"\n".join([to_json(header), to_json(first), line, to_json(last)]))
    turns = final_turns(read_turns(file))
    assert (turns[0], turns[-1]) == (first, last)
    assert all(turn.at.astimezone() for turn in turns)  # as each is when it is shown


@given(
    damaged([{"version": 1, "triggers": [{"id": "t", "rule": TIMER_OF_VERSION_1, "due": NOON}]}])
)
def test_damaged_state_of_version_1_is_set_aside_or_refused(tmp_path_factory, saved):
    paths = Paths(tmp_path_factory.getbasetemp() / "damaged-home")
    SavedState.file(paths).write_bytes(saved)
    with suppress(Unavailable):
        _, complaint = SavedState.load(paths)
        assert SavedState.file(paths).exists() == (complaint is None)


@given(st.text(st.sampled_from("a<b> \x1b\x07\r\n\x9b\u202e"), min_size=1))
def test_no_transcript_result_or_label_can_steer_the_terminal(text):
    """A chart reaches the terminal only in the words that tell of it, or as an event."""
    source = Source(title=text, url=text, text=text)
    told = {"text": text, "heard": text, "interrupted": True, "sources": (source,)}
    turn = TURN.model_copy(update=told | {"role": "assistant"})
    events = [
        PartialTranscript(first_segment=1, segment=1, text=text),
        UserFinishedSpeaking(segment=1, text=text),
        ReplyOpened(reply_id="r"),
        ReplyText(reply_id="r", text=text),
        TurnStateChanged(agent="thinking", reply_id="r"),
        TurnRecorded(turn=turn),
        JobFinished(job_id="j", text=text, drawing=drawing(title=text, labels=(text,), unit=text)),
    ]
    dialogue, shown = Dialogue(), list(for_terminal([turn]))
    for event in events:
        shown += [*map(str, dialogue.handle(event)), *map(str, dialogue.live)]
        shown.append(as_text(ENVELOPE.model_copy(update={"event": event})))
    assert all(line.isprintable() for line in shown)
