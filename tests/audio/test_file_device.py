import json

import numpy as np
import pytest
import soundfile
import soxr

from schemas.hearing import SPEECH_RATE, UserPaused, UserStartedSpeaking
from schemas.replies import PlaybackProgress, ReplyOpened, ReplyReleased, SpeechAudio
from schemas.system import Heartbeat, StateRequested
from services.audio.devices.file import NEEDED, RATE, play_script
from services.audio.service import Audio
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import to_pcm


def write_script(folder, samples, rate=SPEECH_RATE, patience_s=20, **step):
    soundfile.write(folder / "say.wav", samples, rate)
    script = {"steps": [{"wav": "say.wav", **step}], "patience_s": patience_s}
    (folder / "script.json").write_text(json.dumps(script), encoding="utf-8-sig")
    return folder / "script.json"


def beats(state, *services):
    return [Heartbeat(service=service, pid=1, state=state) for service in services]


@pytest.mark.parametrize(
    ("after", "sounding", "said_at"),
    [
        ("last_step", range(10, 50), 30),
        ("reply_began", range(10, 50), 41),
        ("reply_ended", [*range(10, 20), *range(40, 50)], 80),
        ("reply_ended", [], 130),
    ],
)
def test_a_step_waits_for_its_cue(tmp_path, after, sounding, said_at):
    script = write_script(tmp_path, np.full(800, 0.5), patience_s=1, after=after, wait_s=0.3)
    playing = play_script(script)
    next(playing)
    spoken = [now for now in range(200) if playing.send(now - 1 in sounding).any()]
    assert spoken == list(range(said_at, said_at + 5))


def test_a_held_step_waits_for_its_file(tmp_path):
    go = tmp_path / "go"
    playing = play_script(write_script(tmp_path, np.full(800, 0.5), held_for=str(go), wait_s=0))
    next(playing)
    assert not any(playing.send(False).any() for _ in range(500))
    go.touch()
    assert playing.send(False).any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "Invalid JSON"),
        ('{"version": 2, "steps": []}', "version"),
        ('{"steps": [{"wav": "gone.wav"}]}', "gone.wav"),
        ('{"steps": [{"wav": "script.json"}]}', "Format not recognised"),
    ],
)
def test_a_bad_script_names_its_error(tmp_path, text, cause):
    (tmp_path / "script.json").write_text(text)
    with pytest.raises(Unavailable, match=cause):
        play_script(tmp_path / "script.json")


async def test_a_question_and_its_answer_are_captured(start, tmp_path, story):
    stereo = soxr.resample(story[:12_000], SPEECH_RATE, 44_100)[:, None] * [1, 1]
    script, capture = write_script(tmp_path, stereo, 44_100, wait_s=0.2), tmp_path / "both.wav"
    probe = await start(Audio, Settings(microphone_script=script, audio_capture=capture))

    probe.send(*beats("starting", "llm"), *beats("ready", *NEEDED), StateRequested())
    for _ in range(2):
        await probe.expect(Heartbeat)
    assert soundfile.info(capture).frames == 0

    probe.send(*beats("unavailable", "vision"), *beats("ready", "llm"))
    await probe.expect(UserPaused)
    answer = SpeechAudio(reply_id="a", pcm=to_pcm(story[:8000]), sample_rate=SPEECH_RATE, last=True)
    probe.send(ReplyOpened(reply_id="a", turn_id="t"), answer, ReplyReleased(reply_id="a"))
    await probe.expect(PlaybackProgress, lambda progress: progress.finished)

    both, rate = soundfile.read(capture)  # while it is still open, as a kill would leave it
    energies = np.sum(both**2, axis=0) / rate * SPEECH_RATE
    assert rate == RATE
    assert energies == pytest.approx([np.sum(story[:n] ** 2) for n in (12_000, 8000)], rel=0.15)


async def test_segment_numbers_keep_growing_across_restarts(start, tmp_path, story):
    settings = Settings(microphone_script=write_script(tmp_path, story[:8000], wait_s=0.2))
    numbers = []
    for _ in range(2):
        probe = await start(Audio, settings)
        probe.send(*beats("ready", *NEEDED))
        numbers.append((await probe.expect(UserStartedSpeaking)).segment)
    assert numbers[0] < numbers[1]
