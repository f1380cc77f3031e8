"""Mute and the wake phrase with the real audio front end, the real Whisper and the real service."""

import numpy as np
import pytest

from schemas.hearing import SPEECH_RATE, UserAudio, UserPaused
from schemas.listening import ListeningChanged, ListeningRequested
from schemas.system import Notice
from services.audio.devices.file import NEEDED
from services.audio.service import Audio
from services.audio.wake_word.spotter import WakeWordSpotter
from services.runtime.settings import Settings
from services.speech.pcm import from_pcm
from services.speech.whisper import Whisper
from services.storage.listening import reset_mode, save_choice
from services.text.words import normalise
from tests.audio.room import Room, echo_path, listening, silence
from tests.audio.test_file_device import beats, write_script
from tests.conftest import MODELS

ASKED = "Hey Deskmate, what time is it?"


@pytest.fixture(scope="module")
def spotter(store):
    return WakeWordSpotter(Settings(_env_file=None, models=MODELS))


@pytest.fixture(scope="module")
def read(store):
    whisper = Whisper(store.get("whisper-base.en"), cache=store)
    return lambda samples: normalise(whisper.transcribe(samples))


@pytest.fixture
def asleep(vad, spotter):
    def room(echo=None):
        room = Room(vad, echo, listening=listening("wake-word"), spotter=spotter)
        room.wait(0.5)
        return room

    return room


@pytest.mark.parametrize("state", [listening("vad", muted=True), listening("push-to-talk")])
def test_speech_behind_a_shut_gate_leaves_the_reply_alone(vad, story, speak, state):
    talked_over, alone = Room(vad, listening=state), Room(vad)
    for room, said in ((talked_over, speak("Stop, please.")), (alone, silence(0))):
        room.reply(story[: 2 * SPEECH_RATE])
        room.say(np.r_[silence(0.5), said, silence(2)][: 2 * SPEECH_RATE])
    assert talked_over.segments == []
    assert np.array_equal(talked_over.loudspeaker, alone.loudspeaker)


@pytest.mark.parametrize("before", ["", "My password is swordfish, and "])
def test_only_what_follows_the_phrase_is_sent(asleep, speak, read, before):
    room = asleep()
    room.say(np.r_[speak(before + ASKED), silence(0.6)])
    assert read(room.sent) == "what time is it"


def test_a_request_in_the_same_breath_ends_no_later_than_on_an_open_microphone(asleep, vad, speak):
    woken, open_room = asleep(), Room(vad)
    open_room.wait(0.5)
    for room in (woken, open_room):
        room.say(np.r_[speak("Hey Deskmate, how far away is the moon?"), silence(0.6)])
    assert woken.times(UserPaused)[-1] == open_room.times(UserPaused)[-1]


def test_the_phrase_alone_chimes_and_listens_and_the_chime_is_no_speech(asleep, speak, read):
    room = asleep(echo_path(0))
    room.say(np.r_[speak("Hey Deskmate."), silence(1.5)])
    assert np.any(room.loudspeaker) and room.segments == []
    room.say(np.r_[speak("What time is it?"), silence(0.3)])
    assert read(room.sent) == "what time is it"


def test_its_own_voice_does_not_wake_it_even_if_the_echo_passes_for_speech(asleep, speak):
    room, own = asleep(), speak(ASKED)
    room.reply(np.r_[speak("You can wake me at any time that you like."), own])
    room.say(silence(len(speak("You can wake me at any time that you like.")) / SPEECH_RATE))
    room.say(np.r_[silence(0.55), own, silence(0.6)])  # later than any echo that is cancelled
    assert room.woke_at is None
    room.say(np.r_[silence(1.5), own, silence(0.6)])
    assert room.woke_at


def test_people_saying_other_things_do_not_wake_it(asleep, clips):
    room = asleep()
    others = [clip for clip in clips if clip.kind != "dialogue"]
    for clip in others[:: max(3, len(others) // 9 + 1)]:
        room.say(np.r_[clip.samples[: 3 * SPEECH_RATE], silence(1.1)])
    assert room.events == []


@pytest.fixture
def audio(start, tmp_path):
    async def started(said=None, **settings):
        script = write_script(tmp_path, silence(0.1) if said is None else said, wait_s=0.3)
        probe = await start(Audio, Settings(microphone_script=script, **settings))
        return probe, await probe.expect(ListeningChanged)

    return started


async def test_switched_while_running_it_wakes_and_the_bus_gets_only_the_request(
    audio, speak, read
):
    probe, _ = await audio(np.r_[speak("The code is four four one."), silence(1.2), speak(ASKED)])
    probe.send(ListeningRequested(mode="wake-word"), *beats("ready", *NEEDED))
    await probe.expect(ListeningChanged, lambda state: state.mode == "wake-word" and state.open)
    heard = ""
    while not heard.endswith("it"):
        await probe.expect(UserPaused)
        heard = read(from_pcm(b"".join(piece.pcm for piece in probe.all(UserAudio))))
    assert heard == "what time is it"


async def test_mute_and_mode_outlast_a_crash_but_a_changed_setting_wins(audio):
    probe, state = await audio()
    assert (state.mode, state.open) == ("vad", True)
    probe.send(ListeningRequested(mode="push-to-talk", muted=True))
    await probe.expect(ListeningChanged, lambda state: state.mode == "push-to-talk")

    _, state = await audio()  # the first has had no chance to tidy up
    assert (state.mode, state.muted) == ("push-to-talk", True)
    _, state = await audio(input="wake-word", wake_phrase="")
    assert (state.mode, state.muted) == ("wake-word", True)


async def test_a_new_run_can_go_back_to_the_setting_and_stays_muted(audio, settings):
    save_choice(settings, "push-to-talk", muted=True)
    reset_mode(settings)
    _, state = await audio()
    assert (state.mode, state.muted) == ("vad", True)


@pytest.mark.parametrize("kept", [b"", b"\xff", b'{"version": 2}'])
async def test_an_unreadable_choice_mutes(audio, settings, kept):
    (settings.paths.state / "listening.json").write_bytes(kept)
    probe, state = await audio()
    assert state.muted and "Unmute" in probe.all(Notice)[0].text


@pytest.mark.parametrize(
    ("setting", "fix"),
    [
        ({"wake_phrase": "Max"}, "wake_phrase"),
        ({"wake_model": "wisper"}, "wisper"),
        ({"wake_model": "silero-vad"}, "Set wake_model to a Whisper"),
    ],
)
async def test_without_a_usable_phrase_or_model_it_says_so_and_stays_shut(audio, setting, fix):
    probe, state = await audio(input="wake-word", **setting)
    assert not state.open and fix in (await probe.expect(Notice)).text
    probe.send(ListeningRequested(mode="vad"))
    await probe.expect(ListeningChanged, lambda state: state.open)
