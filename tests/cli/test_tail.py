import json

import pytest

from schemas.codec import Envelope
from schemas.conversation import TurnTraced
from schemas.hearing import UserAudio
from schemas.replies import ReplyText
from schemas.system import Heartbeat
from services.cli.commands.tail import as_json, as_text, chosen
from services.cli.output import Failure


def sent(event):
    return Envelope(source="x", seq=1, time=1e9, event=event)


def test_sound_is_reduced_to_its_size():
    envelope = sent(UserAudio(segment=3, pcm=b"\xff\xfe" * 320))
    assert as_text(envelope).endswith('segment=3 pcm="<640 bytes>"')
    assert json.loads(as_json(envelope))["pcm"] == "<640 bytes>"


def test_an_event_is_one_printable_line():
    assert as_text(sent(ReplyText(reply_id="r", text="a\n\x1b[2J\x9bb"))).isprintable()


def test_a_trace_is_shown_by_stage_in_order_of_time():
    stages = {"first_audio": 400, "transcript": 100, "request": -20}
    trace = TurnTraced(reply_id="r", latency_ms=420, stages_ms=stages, requests=2)
    head, *rows = as_text(sent(trace)).splitlines()
    assert "420 ms" in head
    assert [(row.split()[0], row.split()[-1]) for row in rows] == [
        ("request", "ahead"),
        ("transcript", "+100"),
        ("first_audio", "+300"),
    ]


def test_events_are_chosen_by_part_of_their_name():
    assert chosen(["Y_TEXT"]) == [ReplyText]
    assert Heartbeat in chosen(["*"]) and Heartbeat not in chosen([])
    with pytest.raises(Failure, match="reply_text"):
        chosen(["nonsense"])
