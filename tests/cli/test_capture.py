import numpy as np
import pytest
import soundfile

from services.cli.harness.bench import latency_report
from services.cli.harness.capture import RATE, Capture, Exchange, read_clip, speech_end
from services.cli.output import Failure


def tone(seconds, rate=RATE):
    return (0.3 * np.cos(np.arange(int(seconds * rate)) * 2000 / rate)).astype(np.float32)


def test_times_are_read_off_the_sound_as_it_grows(tmp_path):
    clips, file = [tone(1), tone(1), tone(1), tone(0.01)], tmp_path / "capture.wav"
    sound = np.zeros((12 * RATE, 2), np.float32)
    for clip, second in zip(clips, (1, 4, 8, 11), strict=True):
        sound[second * RATE : second * RATE + len(clip), 0] = clip
    sound[int(2.5 * RATE) : int(4.2 * RATE), 1] = 0.1  # answers, and is then talked over
    sound[int(5.3 * RATE) : 6 * RATE, 1] = 0.1
    capture = Capture(file, clips)
    for seconds in (0, 1.5, 4.1, 10):
        soundfile.write(file, sound[: int(seconds * RATE)], RATE)
        assert not capture.all_clips_started()
    soundfile.write(file, sound, RATE)
    assert capture.all_clips_started()
    assert capture.exchanges() == [Exchange(500, 0), Exchange(300, 200), Exchange(None, 0)]


@pytest.mark.parametrize(("suffix", "rate"), [("wav", 8000), ("flac", 44_100), ("ogg", 48_000)])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_the_quiet_end_of_a_recording_is_not_speech(tmp_path, suffix, rate, noise):
    mono = np.concatenate([tone(1, rate), np.zeros(rate)])
    mono += np.random.default_rng(0).normal(0, noise, len(mono))
    soundfile.write(file := tmp_path / f"clip.{suffix}", np.column_stack([mono, mono]), rate)
    assert speech_end(read_clip(file)) / RATE == pytest.approx(1, abs=0.021)


def test_a_turn_that_was_cut_in_on_does_not_count_as_quick():
    report = latency_report([Exchange(600, 0), Exchange(0, 900), Exchange(None, 0)], [])
    assert "1 answered, 1 cut in on, 1 unanswered" in report
    assert report.split()[-2:] == ["600", "600"]
    with pytest.raises(Failure):
        latency_report([Exchange(None, 0)], [])
