from datetime import UTC, datetime

import pytest

from schemas.conversation import Turn
from services.runtime.conversation_file import UnreadableConversation, append_turn, read_turns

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


def test_a_newer_version_is_refused_with_the_cure(tmp_path):
    (tmp_path / "talk.jsonl").write_text(VERSION_1.replace('"version":1', '"version":2'))
    with pytest.raises(UnreadableConversation, match="upgrade"):
        list(read_turns(tmp_path / "talk.jsonl"))
