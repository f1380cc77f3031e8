import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.conversation import Turn
from schemas.tool_calls import Call, CallResult
from services.storage.conversations import (
    ConversationError,
    append_turn,
    file_of,
    final_turns,
    find,
    read_turns,
    rewrite_turns,
    to_resume,
)

AT = datetime(2027, 1, 1, tzinfo=UTC)
TURNS = [
    Turn(id="1", at=AT, role="user", text="Caf\u00e9\u2028\n?"),
    Turn(id="1.1", at=AT, role="assistant", text="It is open.", interrupted=True, heard="It"),
]
VERSION_1 = """\
{"format":"deskmate-conversation","version":1}
{"id":"1","at":"2027-01-01T00:00:00Z","role":"user","text":"Caf\\u00e9\\u2028\\n?"}
{"id":"1.1","at":"2027-01-01T00:00:00Z","role":"assistant","text":"It is open.",\
"interrupted":true,"heard":"It"}
"""


@pytest.mark.parametrize("saved", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n\r\n")])
def test_version_1_opens(tmp_path, saved):
    (tmp_path / "talk.jsonl").write_bytes(saved.encode())
    assert list(read_turns(tmp_path / "talk.jsonl")) == TURNS


def test_a_file_cut_anywhere_keeps_its_whole_turns_and_can_be_added_to(tmp_path):
    file = tmp_path / "talk.jsonl"
    for turn in TURNS:
        append_turn(file, turn)
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        append_turn(file, TURNS[0])
        complete = max(0, whole[: size + 1].count(b"\n") - 1)
        assert list(read_turns(file)) == [*TURNS[:complete], TURNS[0]]


@pytest.mark.parametrize("left", [bytes(200), b"\r\n", "\ufeff".encode()])
def test_a_file_left_with_nothing_in_it_gets_its_header_when_resumed(tmp_path, left):
    (file := tmp_path / "talk.jsonl").write_bytes(left)
    for turn in TURNS:
        append_turn(file, turn)
    assert list(read_turns(file)) == TURNS and file.read_bytes().count(b"version") == 1


def shout(turns):
    return [turn.model_copy(update={"text": turn.text.upper()}) for turn in turns]


@pytest.mark.parametrize(
    "use",
    [
        lambda file: list(read_turns(file)),
        lambda file: append_turn(file, TURNS[0]),
        lambda file: rewrite_turns(file, shout),
    ],
)
def test_a_newer_version_is_refused_with_the_fix_and_left_alone(tmp_path, use):
    newer = VERSION_1.replace('"version":1', '"version":3')
    (file := tmp_path / "talk.jsonl").write_text(newer)
    with pytest.raises(ConversationError, match=r"version 3.*upgrade"):
        use(file)
    assert file.read_text() == newer


def test_version_1_is_upgraded_before_it_is_added_to(tmp_path):
    (file := tmp_path / "talk.jsonl").write_text(VERSION_1 + '{"id":"2","at')
    append_turn(file, TURNS[0])
    header, *_, damaged, _ = file.read_bytes().splitlines()
    assert b'"version":2' in header and damaged == b'{"id":"2","at'
    assert list(read_turns(file)) == [*TURNS, TURNS[0]]


def test_rewriting_keeps_damaged_lines_the_time_and_the_privacy(tmp_path):
    append_turn(file := tmp_path / "talk.jsonl", TURNS[0])
    file.write_bytes(file.read_bytes() + b'{"id":"\xff')
    append_turn(file, TURNS[1])
    os.utime(file, (5, 5))
    rewrite_turns(file, shout)
    assert list(read_turns(file)) == shout(TURNS)
    assert file.read_bytes().splitlines()[2] == b'{"id":"\xff'
    assert (file.stat().st_mtime, file.stat().st_mode & 0o777) == (5, 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_a_rewrite_that_changes_nothing_or_loses_a_turn_writes_nothing(tmp_path):
    (file := tmp_path / "talk.jsonl").write_text(VERSION_1)
    rewrite_turns(file, lambda turns: turns)
    with pytest.raises(ValueError, match="2 turns"):
        rewrite_turns(file, lambda turns: turns[1:])
    assert file.read_text() == VERSION_1


@given(st.lists(st.text(max_size=20), min_size=1, max_size=5), st.floats(0, 1), st.integers(0, 9))
def test_any_conversation_cut_by_a_crash_opens_with_every_complete_turn(
    tmp_path_factory, texts, at, zeros
):
    """After a power cut, a file can also end in zeros."""
    file = tmp_path_factory.mktemp("cut") / "talk.jsonl"
    turns, ends = [Turn(id=str(n), at=AT, role="user", text=t) for n, t in enumerate(texts)], []
    for turn in turns:
        append_turn(file, turn)
        ends.append(file.stat().st_size - len("\n"))
    size = round(at * file.stat().st_size)
    file.write_bytes(file.read_bytes()[:size] + bytes(zeros))
    complete = [turn for turn, end in zip(turns, ends, strict=True) if end <= size]
    assert list(read_turns(file)) == complete
    assert list(read_turns(file, last=len(turns) + 1)) == complete


def test_only_the_tail_is_read_if_that_is_all_that_is_wanted(tmp_path):
    (tmp_path / "talk.jsonl").write_text(VERSION_1)
    assert list(read_turns(tmp_path / "talk.jsonl", last=1)) == TURNS[1:]


def said(id, text="", **fields):
    return Turn(id=id, at=AT, role="assistant" if "." in id else "user", text=text, **fields)


def test_a_turn_that_was_continued_replaces_its_first_half_but_not_what_that_did():
    done = said("1.2", calls=[CallResult(call=Call(tool="timer"), said="Okay.")])
    whole = said("1", "whole")
    assert final_turns([said("1", "half"), said("1.1"), done, whole]) == [done, whole]


def test_an_id_from_long_ago_replaces_nothing():
    turns = [said("1", "old"), said("1.1"), said("2"), said("2.1"), said("1", "new")]
    assert final_turns(turns) == turns


@pytest.fixture
def paths(settings):
    for added_to, name in enumerate(["20270102-1", "20270102-12", "20270101-7"]):
        append_turn(file_of(settings.paths, name), TURNS[0])
        os.utime(file_of(settings.paths, name), (added_to, added_to))
    return settings.paths


@pytest.mark.parametrize(
    ("wanted", "found"),
    [("Latest", "20270101-7"), ("20270101", "20270101-7"), ("20270102-1", "20270102-1")],
)
def test_a_conversation_is_found_by_its_id_its_start_or_being_the_latest(paths, wanted, found):
    assert find(paths, wanted).stem == found


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [("2027", "3 conversations"), *((bad, "no conversation") for bad in ("1999", "", "*", "../x"))],
)
def test_an_id_that_names_none_or_several_is_refused(paths, wanted, cause):
    with pytest.raises(ConversationError, match=cause):
        find(paths, wanted)


def test_resuming_the_latest_of_none_is_a_new_start(settings):
    assert to_resume(settings.paths, "latest") is None
