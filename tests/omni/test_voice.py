import av
import numpy as np
import pytest
import soundfile

from services.omni.voice import MAX_DURATION_S, read_voice
from services.runtime.service import Unavailable


def tone(seconds, rate):
    return (0.3 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype(np.float32)


def assert_is_the_tone(samples, seconds):
    assert len(samples) / 16_000 == pytest.approx(seconds, abs=0.1)
    pitch = abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
    assert pitch == pytest.approx(440, abs=2) and 0.25 < abs(samples).max() < 0.5


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("b.WAV", 44_100, 2), ("c.flac", 96_000, 2), ("d e:f.mp3", 22_050, 1)],
)
def test_any_format_rate_and_channels_give_the_same_voice(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(2, rate)[:, None], channels), rate)
    assert_is_the_tone(read_voice(tmp_path / name), 2)


def test_a_phones_long_voice_memo_gives_its_start(tmp_path):
    with av.open(tmp_path / "memo.m4a", "w") as memo:
        stream = memo.add_stream("aac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(20, 8000)[None], format="flt", layout="mono")
        frame.sample_rate = 8000
        memo.mux(stream.encode(frame) + stream.encode(None))
    assert_is_the_tone(read_voice(tmp_path / "memo.m4a"), MAX_DURATION_S)


@pytest.mark.parametrize("content", [None, b"", b"not sound", np.zeros(0), np.zeros(800)])
def test_a_file_with_no_voice_in_it_is_named_with_the_fix(tmp_path, content):
    file = tmp_path / "voice.wav"
    if isinstance(content, bytes):
        file.write_bytes(content)
    elif content is not None:
        soundfile.write(file, content, 8000)
    with pytest.raises(Unavailable, match=r"voice\.wav.*Set omni_voice"):
        read_voice(file)
