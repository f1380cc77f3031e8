import re

import numpy as np
import pytest
import soxr

from schemas.hearing import SPEECH_RATE
from schemas.replies import (
    PlaybackProgress,
    ReplyCancelled,
    ReplyFinished,
    ReplyHeard,
    ReplyOpened,
    ReplyText,
    SpeechAudio,
)
from schemas.system import Heartbeat
from services.speech.pcm import from_pcm
from services.speech.whisper import Whisper
from services.tts.service import Tts

STORY = "A fox lived by the river. Every night she walked to the mill and back again. " * 6


@pytest.fixture
async def probe(start, settings):
    return await start(Tts, settings)


def write(probe, reply_id, text):
    probe.send(
        ReplyOpened(reply_id=reply_id),
        ReplyText(reply_id=reply_id, text=text),
        ReplyFinished(reply_id=reply_id),
    )


def pieces(probe, reply_id):
    return [piece for piece in probe.all(SpeechAudio) if piece.reply_id == reply_id]


def made_s(probe, reply_id):
    return sum(len(piece.pcm) / 2 / piece.sample_rate for piece in pieces(probe, reply_id))


async def listen(probe, reply_id, until_s=float("inf")):
    """Plays each piece as it comes."""
    while True:
        piece = await probe.expect(SpeechAudio, lambda piece: piece.reply_id == reply_id)
        if piece.last or made_s(probe, reply_id) > until_s:
            return from_pcm(b"".join(piece.pcm for piece in pieces(probe, reply_id)))
        probe.send(PlaybackProgress(reply_id=reply_id, played_s=made_s(probe, reply_id)))


async def test_sound_starts_at_once_and_pauses_are_short(probe):
    write(probe, "a", "Good morning.\n\nThe kettle is on! Shall we sit down?")
    samples = await listen(probe, "a")
    blocks = samples[: len(samples) // 220 * 220].reshape(-1, 220)  # 10 ms each
    audible = np.flatnonzero((blocks**2).mean(axis=1) > 10**-4.5)
    assert audible[0] <= 5
    assert 20 < np.diff(audible).max() < 40
    probe.send(PlaybackProgress(reply_id="a", played_s=made_s(probe, "a"), finished=True))
    assert (await probe.expect(ReplyHeard, lambda heard: heard.finished)).characters == 51


async def test_sound_comes_before_the_sentence_is_written(probe):
    probe.send(ReplyOpened(reply_id="a"), ReplyText(reply_id="a", text="Apples grow on"))
    assert (await probe.expect(SpeechAudio)).pcm


async def test_a_cancelled_reply_does_not_come_back(probe):
    probe.send(ReplyOpened(reply_id="old"), ReplyCancelled(reply_id="old"))
    probe.send(ReplyText(reply_id="old", text=STORY), ReplyFinished(reply_id="old"))
    probe.send(ReplyOpened(reply_id="new"), ReplyText(reply_id="old", text=STORY))
    probe.send(ReplyText(reply_id="unknown", text=STORY))
    probe.send(ReplyText(reply_id="new", text="Yes."), ReplyFinished(reply_id="new"))
    await listen(probe, "new")
    assert {piece.reply_id for piece in probe.all(SpeechAudio)} == {"new"}
    assert made_s(probe, "new") < 1.5


async def test_a_newer_reply_stops_one_that_is_being_spoken(probe):
    write(probe, "old", STORY)
    await listen(probe, "old", until_s=1)
    write(probe, "new", "Yes.")
    probe.send(PlaybackProgress(reply_id="old", played_s=60))
    await listen(probe, "new")
    assert made_s(probe, "old") < 6
    assert not any(piece.last for piece in pieces(probe, "old"))


async def test_heard_follows_the_loudspeaker_after_synthesis_has_ended(probe):
    text = "Let me see. The code is 4417."
    write(probe, "a", text)
    await listen(probe, "a")
    probe.send(PlaybackProgress(reply_id="a", played_s=made_s(probe, "a") + 1))
    while len(text) not in [heard.characters for heard in probe.all(ReplyHeard)]:
        await probe.expect(ReplyHeard)
    probe.send(ReplyCancelled(reply_id="a"), ReplyOpened(reply_id="b"))
    probe.send(PlaybackProgress(reply_id="a", played_s=1))
    heard = await probe.expect(ReplyHeard)
    assert text[: heard.characters] in ("Let me", "Let me see.", "Let me see. The")
    assert not heard.finished


@pytest.mark.parametrize(
    ("text", "audible"), [("😀", False), ("...", False), ("", False), ("42", True)]
)
async def test_a_reply_with_nothing_to_say_still_ends(probe, text, audible):
    write(probe, "a", text)
    assert bool(len(await listen(probe, "a"))) == audible


@pytest.mark.parametrize("described", [False, True])
async def test_a_broken_voice_names_the_fix(start, settings, voice_file, tmp_path, described):
    broken = tmp_path / "broken.onnx"
    broken.write_text("not a model")
    if described:
        broken.with_suffix(".onnx.json").symlink_to(voice_file.with_suffix(".onnx.json"))
    probe = await start(Tts, settings.model_copy(update={"voice": str(broken)}))
    beat = probe.all(Heartbeat)[-1]
    assert beat.state == "unavailable"
    assert "DESKMATE_VOICE" in beat.detail


async def test_a_confirmation_opens_with_the_same_sound_and_is_said_whole(probe, store):
    whisper, replies = Whisper(store.get("whisper-base.en"), cache=store), []
    for reply_id in "ab":
        write(probe, reply_id, "Okay, I'll tell you in the morning.")
        replies.append(await listen(probe, reply_id))
    rate = pieces(probe, "a")[0].sample_rate
    assert np.array_equal(replies[0][: rate // 5], replies[1][: rate // 5])
    heard = whisper.transcribe(soxr.resample(replies[0], rate, SPEECH_RATE))
    assert re.match(r"(?i)ok.* in the morning", heard)
