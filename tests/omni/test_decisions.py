"""The small pure parts, each against its rule."""

import itertools
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.conversation import Turn
from schemas.preview import THUMBNAIL_SIDE, Snapshot
from schemas.tool_calls import Call, CallResult
from services.omni import prompt
from services.omni.chunker import MAX_WAITING, UNIT, AudioChunker
from services.omni.output_suppressor import SURE_AFTER_LISTENS, OutputSuppressor
from services.omni.pictures import PictureSelector
from services.omni.protocol import OUTPUT_RATE, GatewayError, GatewayMessage, read
from services.omni.session_limits import CONTEXT_TOKENS, TIME_CAPS_S, BackOff, SessionLimits
from services.omni.utterance import PreRoll, Utterance

PIECE = 960  # samples: 60 ms


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 60)), max_size=4), st.integers(0, 10))
def test_units_come_each_second_and_hold_all_the_speech_with_no_hole(segments, look_back):
    chunker, sent, times = AudioChunker(0), [], []
    steps = [
        (number, min(look_back, gap) + 1 if piece == 0 else 1) if piece >= 0 else (0, 0)
        for number, (gap, length) in enumerate(segments, start=1)
        for piece in range(-gap, length)
    ]
    for step, (number, pieces) in enumerate(steps + [(0, 0)] * 50, start=1):
        now = step * PIECE / UNIT
        if number:
            chunker.add(np.full(pieces * PIECE, number, np.float32), now)
        else:
            chunker.pause()
        if (unit := chunker.take(now)) is not None:
            sent.append(unit)
            times.append(now)
    assert {len(unit) for unit in sent} == {UNIT}
    assert np.allclose(times, np.arange(len(times)) + 1, atol=0.25)
    tape = np.concatenate(sent)
    for number in range(1, len(segments) + 1):
        where = np.flatnonzero(tape == number)
        assert len(where) == np.ptp(where) + 1 == PIECE * sum(n for it, n in steps if it == number)


def test_a_stalled_network_keeps_only_the_latest_speech():
    chunker = AudioChunker(0)
    for second in range(1, 101):
        chunker.add(np.full(UNIT, second, np.float32), second)
    chunker.pause()
    caught_up = list(itertools.takewhile(np.any, (chunker.take(100) for _ in range(99))))
    assert [unit[0] for unit in caught_up] == list(range(101 - MAX_WAITING // UNIT, 101))


def test_a_segment_that_never_ends_does_not_stop_the_units():
    chunker = AudioChunker(0)
    chunker.add(np.ones(PIECE, np.float32), 0.5)
    assert [len(chunker.take(second + 0.3)) for second in (1, 2, 3)] == [UNIT] * 3
    assert not chunker.has_new_speech


def view(level=100, changed=0):
    grey = np.full(THUMBNAIL_SIDE**2, level, np.uint8)
    grey[:changed] -= 50
    return Snapshot(jpeg=bytes([level, changed]), thumbnail=grey.tobytes())


def frames_sent(views, in_conversation):
    pictures, sent = PictureSelector(), []
    for second, snapshot in enumerate(views):
        pictures.add(view(1), second)
        pictures.add(snapshot, second + 0.1)
        sent.append(pictures.take(second + 1, in_conversation))
    return sent


@given(st.lists(st.builds(view, st.integers(60, 200), st.sampled_from([0, 5, 100])), max_size=20))
def test_frames_are_the_latest_and_come_each_second_or_on_change_or_every_third(views):
    assert frames_sent(views, in_conversation=True) == [it.jpeg for it in views]
    last, moved = -3, None
    for second, jpeg in enumerate(frames_sent(views, in_conversation=False)):
        moves = views[second].jpeg[1] == 100
        assert (jpeg is not None) == (second - last == 3 or moves != moved)
        if jpeg:
            last, moved = second, moves


def test_an_old_frame_is_not_sent_nor_any_twice():
    pictures = PictureSelector()
    pictures.add(view(), 0)
    assert pictures.take(3, True) is None
    pictures.add(view(), 3)
    assert pictures.take(3.5, True) and pictures.take(4.5, True) is None


YIELDS = ["listen", "text audio", "text audio listen", "text", "audio", "audio listen"]


@given(
    st.lists(st.sampled_from(YIELDS), min_size=1),
    st.integers(0, SURE_AFTER_LISTENS - 1),
    st.booleans(),
)
def test_forcing_lasts_until_a_forced_unit_is_answered_and_no_longer(earlier, in_flight, echoed):
    suppressor, in_flight = OutputSuppressor(), min(in_flight, len(earlier))

    def answer(unit, kinds):
        echo = str(unit) if echoed else None
        deltas = (GatewayMessage(type="", kind=kind, input_id=echo) for kind in kinds.split())
        return [suppressor.admits(delta, unit) for delta in deltas]

    # Without ids, text alone and then audio alone cannot be told from one unit's.
    ambiguous = not echoed and any(
        one == "text" and other.startswith("audio") for one, other in itertools.pairwise(earlier)
    )
    assert not any(suppressor.send() for _ in earlier)
    answers = list(enumerate(earlier, start=1))
    for unit, kinds in answers[: len(earlier) - in_flight]:
        assert all(answer(unit, kinds))
    suppressor.begin()
    assert suppressor.send()
    for unit, kinds in answers[len(earlier) - in_flight :]:
        assert not any(answer(unit, kinds))
    assert suppressor.send()
    for more in range(SURE_AFTER_LISTENS if ambiguous else 1):
        answer(len(earlier) + 1 + more, "listen")
    assert not suppressor.send()


def test_forcing_ends_even_if_some_units_were_never_answered():
    suppressor = OutputSuppressor()
    for _ in range(10):
        suppressor.send()
    suppressor.begin()
    for second in range(SURE_AFTER_LISTENS):
        assert suppressor.send()
        suppressor.admits(GatewayMessage(type="", kind="listen"), second)
    assert not suppressor.send()


@given(st.lists(st.floats(0, 5)))
def test_the_pre_roll_covers_the_last_lateness_within_its_bounds_and_shrinks_again(latenesses):
    pre_roll = PreRoll()
    for lateness_s in latenesses:
        pre_roll.learn(lateness_s)
        assert max(0.25, min(lateness_s, 0.8)) <= pre_roll.seconds <= 0.8
    for _ in range(6):
        pre_roll.learn(0)
    assert pre_roll.seconds == 0.25


@pytest.mark.parametrize(
    ("pieces", "heard"),
    [
        (["One two th", "ree four."], ["", "One", "One two", "One two three four."]),
        (["你好世界", "再见"], ["", "你好", "你好世界", "你好世界再见"]),
    ],
)
def test_what_was_heard_is_counted_in_whole_words(pieces, heard):
    utterance = Utterance(0, 0, is_remark=False)
    for piece in pieces:
        utterance.add_text(piece)
        utterance.add_sound(np.ones(OUTPUT_RATE, np.float32), 0)
    assert [utterance.text[: utterance.characters_in(s)] for s in (-0.1, 0.5, 1, 9)] == heard


@given(st.sampled_from(["audio", "video"]), st.integers(0, 700), st.booleans())
def test_a_session_rotates_before_either_cap_and_early_only_when_quiet(mode, quiet_from, metrics):
    limits, tokens = SessionLimits(mode, 0, "", 0), 0
    for second in itertools.count(14):
        if limits.reason_to_rotate(second, quiet=second >= quiet_from):
            break
        limits.count_unit(has_frame=mode == "video")
        tokens += 11 + 64 * (mode == "video")
        reported = {"kv_cache_length": tokens} if metrics else None
        limits.count_delta(GatewayMessage(type="", kind="listen", metrics=reported))
    used = max(second / TIME_CAPS_S[mode], tokens / CONTEXT_TOKENS)
    assert (0.6 if second >= quiet_from else 0.75) < used < 1


@given(st.lists(st.sampled_from([0, 5, 300])))
def test_the_wait_doubles_to_a_limit_until_a_session_lasts(sessions):
    back_off, failures = BackOff(), 0
    for lasted_s in sessions:
        failures = 0 if lasted_s == 300 else failures
        assert back_off.after(lasted_s) == min(2.5 * 2**failures, 60)
        failures += 1


def turn(role, text, **more):
    return Turn(id="", at=datetime(2027, 1, 1, tzinfo=UTC), role=role, text=text, **more)


@given(st.lists(st.text(min_size=1).map(lambda text: text * 40), min_size=1, max_size=40))
def test_the_history_is_bounded_and_ends_with_the_latest_turn_on_a_line_of_its_own(texts):
    bare = prompt.system_prompt("Be kind.", False, [])
    whole = prompt.system_prompt("Be kind.", False, [turn("user", text) for text in texts])
    memory = whole.removeprefix(f"{bare}\n{prompt.HISTORY_HEADING}\n")
    assert len(memory.encode()) <= prompt.MEMORY_BYTES
    said = [json.loads(line.removeprefix("user: ")) for line in memory.split("\n")]
    assert said[-1][:1] == texts[-1][:1] and "<|" not in memory


def called(tool, **result):
    return [CallResult(call=Call(tool=tool), said="Okay.", result=result)]


def test_the_history_holds_only_what_was_heard_and_no_command():
    turns = [
        turn("user", "What is the code?"),
        turn("assistant", "Let me see. It is 4417.", interrupted=True, heard="Let me see."),
        turn("user", "Time my egg."),
        turn("assistant", "Three minutes.", calls=called("timer", seconds=180)),
    ]
    assert prompt.system_prompt("", False, turns).endswith(
        'user: "What is the code?"\nassistant: "Let me see."'
    )


def test_the_history_leaves_out_an_answer_from_a_fact_even_once_that_is_forgotten():
    turns = [
        turn("user", "What is my sister called?"),
        turn("assistant", "Ana."),
        turn("user", "What is the door code?"),
        turn("assistant", "It is 4417."),
        turn("user", "Forget that."),
        turn("assistant", "Okay.", calls=called("forget", facts=["the door code is 4417"])),
        turn("user", "Nice day."),
    ]
    text = prompt.system_prompt("", False, turns, ["my sister is Ana"])
    assert text.endswith(f'{prompt.HISTORY_HEADING}\nuser: "Nice day."')


FIELDS = st.sampled_from([name for name in GatewayMessage.model_fields if name != "type"])
JUNK = (
    st.none() | st.floats() | st.integers() | st.text() | st.just({"message": 1}) | st.just("AAA=")
)


@given(
    st.sampled_from(["error", "response.output.delta"]), st.dictionaries(FIELDS, JUNK, max_size=2)
)
def test_any_frame_is_a_usable_message_or_a_gateway_error(kind, fields):
    try:
        message = read(json.dumps({"type": kind, **fields}))
    except GatewayError as error:
        assert "not this API's" in str(error)
    else:
        assert (abs(message.samples) <= 1).all() and (message.unit or 0) >= 0
        assert (message.failure is not None) == (kind == "error")
