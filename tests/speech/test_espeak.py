import subprocess
import sys

from piper.phonemize_espeak import ESPEAK_DATA_DIR

# Only macOS has the limit, so what espeak is given is checked, and that it works through that.
SPEAK = """
import shutil, sys
from pathlib import Path
from piper import PhonemeType, PiperConfig, espeakbridge
from services.speech import espeak

espeak.ESPEAK_DATA_DIR = Path(sys.argv[1])
given, initialize = [], espeakbridge.initialize
espeakbridge.initialize = lambda path: (given.append(path), initialize(path))
for language in ("en-us", "de"):
    reader = espeak.Espeak(PiperConfig(0, 1, 0, language, {}, PhonemeType.ESPEAK))
    print(*reader.phonemize("12")[0], sep="")
    (link,) = map(Path, given)
    assert link.is_symlink() and len(bytes(link)) < 160
    shutil.rmtree(link.parent)  # as when /tmp is swept
"""


def test_espeak_is_given_a_short_path_to_data_that_lie_deep(tmp_path):
    deep = tmp_path / ("é" * 80)
    deep.mkdir()
    (deep / "espeak-ng-data").symlink_to(ESPEAK_DATA_DIR)
    command = [sys.executable, "-c", SPEAK, deep / "espeak-ng-data"]
    english, german = subprocess.check_output(command, text=True).split()
    assert english.startswith("tw") and german.startswith("tsv")
