import pytest

from schemas.hearing import FinalTranscript, PartialTranscript
from schemas.listening import ListeningChanged, WakePhraseRepeated
from services.asr.wake_phrase_stripper import WakePhraseStripper


def published(text, mode="wake-word", phrase="Hey Deskmate", kind=FinalTranscript):
    events = []
    salutation = WakePhraseStripper(events.append)
    salutation.handle(ListeningChanged(mode=mode, muted=False, open=True, wake_phrase=phrase))
    salutation.publish(kind(first_segment=1, segment=1, text=text))
    return [getattr(event, "text", event) for event in events]


def test_the_phrase_said_while_awake_is_no_part_of_the_turn():
    assert published("Hey, desk mate, what time is it?") == ["What time is it?"]


def test_the_phrase_alone_asks_for_the_chime_once_it_is_known_to_be_alone():
    assert published("Hey Deskmate.", kind=PartialTranscript) == [""]
    assert published("Hey Deskmate.") == [WakePhraseRepeated(), ""]
    assert published("") == [""]


@pytest.mark.parametrize("state", [{"mode": "vad"}, {"phrase": "Hey"}])
def test_nothing_is_removed_where_no_phrase_is_in_use(state):
    assert published("Hey Deskmate, hello.", **state) == ["Hey Deskmate, hello."]
