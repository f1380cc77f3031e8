"""Tells a broken microphone from a quiet room, using a few seconds of its signal."""

import numpy as np

from services.audio.frames import power
from services.speech.pcm import Samples

SAMPLE_S = 3.0
SILENT = power(-90)  # one step of 16 bits; a working microphone's own hiss is 20 dB or more above
OFFSET = 0.1  # of full scale; cheap cards are off by a hundredth
FULL_SCALE = 0.99
MAX_CLIPPED = 0.01  # of the samples; a knock on the desk clips fewer

_ANOTHER = "or choose another with DESKMATE_MICROPHONE."


def microphone_problem(sound: Samples) -> str | None:
    """What is wrong with the microphone and how to fix it, or None if it works."""
    if abs(offset := float(sound.mean())) > OFFSET:
        return (
            f"The microphone is stuck at a DC level of {offset:+.0%}. "
            f"Turn off its boost and plug it in again, {_ANOTHER}"
        )
    if sound.var() < SILENT:
        return (
            "The microphone gives pure silence. Unless it shuts out noise by design, "
            f"unmute it and let this terminal use it, {_ANOTHER}"
        )
    if (clipped := float(np.mean(np.abs(sound) >= FULL_SCALE))) > MAX_CLIPPED:
        return (
            f"The microphone clips {clipped:.0%} of the time, which garbles words. "
            "Turn its volume or boost down in the system's sound settings."
        )
    return None
