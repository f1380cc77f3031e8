import msgpack
import pytest

from schemas.codec import Envelope
from schemas.hearing import UserAudio
from services.cli.harness import recording
from services.cli.output import Failure
from services.runtime.settings import Settings

ENVELOPES = [
    Envelope(source="audio", seq=n, time=n, event=UserAudio(segment=1, pcm=bytes([n, 255])))
    for n in range(3)
]


@pytest.fixture
def file(tmp_path):
    settings = Settings(audio=False, llm_url="http://127.0.0.1:1/v1", llm_api_key="sesame")
    with recording.recorder(tmp_path / "talk", settings) as recorder:
        for envelope in ENVELOPES:
            recorder.write(envelope)
    return tmp_path / "talk"


def test_a_recording_is_private_and_holds_no_address_or_key(file):
    assert file.stat().st_mode & 0o777 == 0o600
    assert b"sesame" not in file.read_bytes() and b"127.0.0.1" not in file.read_bytes()
    with recording.read(file) as found:
        assert found.settings["audio"] is False
        assert list(found) == ENVELOPES


def test_cut_off_anywhere_it_reads_up_to_the_cut(file):
    whole, counts = file.read_bytes(), set()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        try:
            with recording.read(file) as found:
                envelopes = list(found)
        except Failure:
            assert not counts  # only a cut in the header is refused
        else:
            assert envelopes == ENVELOPES[: len(envelopes)]
            counts.add(len(envelopes))
    assert counts == {0, 1, 2}


def test_a_damaged_event_is_counted_and_passed_over(file):
    file.write_bytes(file.read_bytes().replace(b"user_audio", b"user_video", 1))
    with recording.read(file) as found:
        assert (list(found), found.unreadable) == (ENVELOPES[1:], 1)


def test_an_existing_file_is_not_overwritten(file, settings):
    with pytest.raises(Failure, match="exists"), recording.recorder(file, settings):
        pass


def test_a_header_cannot_set_an_address(file):
    header = {"format": recording.FORMAT, "version": 1, "settings": {"llm_url": "http://127.0.0.1"}}
    file.write_bytes(msgpack.packb(header))
    with recording.read(file) as found:
        assert found.settings == {}


def test_a_later_version_is_refused(file):
    file.write_bytes(msgpack.packb({"format": recording.FORMAT, "version": 3}))
    with pytest.raises(Failure, match=r"version 3.*upgrade"), recording.read(file):
        pass
