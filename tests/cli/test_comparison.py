from datetime import UTC, datetime

import pytest

from schemas.call import CallChanged, CallEnded
from schemas.facts import FactsChanged, ForgetRequested
from schemas.hearing import FinalTranscript, PartialTranscript
from schemas.listening import ListeningChanged, ListeningRequested
from schemas.replies import ReplyOpened, ReplyReleased, SpeechAudio
from schemas.triggers import Alert, AlertsChanged, Timer
from services.cli.harness import comparison

OPENED, RELEASED = ReplyOpened(reply_id="r"), ReplyReleased(reply_id="r")
AWAKE = ListeningChanged(mode="wake-word", muted=False, open=True, wake_phrase="Hey Deskmate")
CLICKS = [ListeningRequested(), ForgetRequested(id="f"), CallEnded(medium="audio", call_id="c")]


def kinds_of_difference(service, then, now):
    rules = comparison.rules_for(service)
    runs = comparison.Observations(rules), comparison.Observations(rules)
    for run, events in zip(runs, (then, now), strict=True):
        for event in events:
            run.handle(event)
    found = comparison.differences(runs[0].items, runs[1].items, rules)
    return sorted(difference.split(":")[0] for difference in found)


def final(text):
    return FinalTranscript(first_segment=1, segment=1, text=text)


def ringing(year):
    at = datetime(year, 1, 1, tzinfo=UTC)
    return AlertsChanged(alerts=(Alert(id="a", rule=Timer(seconds=5), due=at, next_at=at),))


def sound(*seconds):
    pieces = [SpeechAudio(reply_id="r", pcm=bytes(200 * s), sample_rate=100) for s in seconds]
    return [*pieces, SpeechAudio(reply_id="r", pcm=b"", sample_rate=100, last=True)]


@pytest.mark.parametrize(
    ("service", "then", "now", "found"),
    [
        ("broker", [OPENED, RELEASED], [OPENED, RELEASED], []),
        ("broker", [OPENED, RELEASED], [RELEASED, OPENED], ["extra", "missing"]),
        ("broker", [OPENED], [OPENED, RELEASED], ["extra"]),
        ("asr", [final("What is it?")], [final("what is it")], []),
        ("asr", [final("What is it?")], [final("Who is he?")], ["changed"]),
        ("asr", [final("Yes.")], [], ["missing"]),
        ("asr", [PartialTranscript(first_segment=1, segment=1, text="a")], [], []),
        ("broker", [OPENED], [FactsChanged(facts=()), OPENED], []),
        ("broker", [ringing(2030), ringing(2030)], [ringing(2031)], []),
        ("broker", [ringing(2030)], [], ["missing"]),
        ("audio", [AWAKE, CallChanged(medium="audio", call_id="c")], [], []),
        ("web", CLICKS, [], []),
        ("tts", sound(4, 6), sound(11), []),
        ("tts", sound(10), sound(5), ["changed"]),
    ],
)
def test_what_counts_as_saying_the_same(service, then, now, found):
    assert kinds_of_difference(service, then, now) == found
