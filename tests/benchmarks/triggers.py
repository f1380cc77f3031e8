"""How promptly triggers speak, on the real processes.

python -m tests.benchmarks.triggers VIDEO
"""

import asyncio
import sys

import numpy as np

from schemas.replies import PlaybackProgress, ReplyOpened
from schemas.vision import PersonCountChanged
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.runtime.settings import Settings


def listen(command, seconds, **settings):
    """The events, and when each thing said unasked began to sound."""
    seen = []
    cues = [Cue(command, "last_step"), Cue(None, "last_step", seconds), Cue(None, "last_step", 0)]
    with scripted_session(Settings(port=0, llm_model="smollm2-135m", **settings), cues) as session:
        asyncio.run(
            run_session(session, (ReplyOpened, PlaybackProgress, PersonCountChanged), seen.append)
        )
    opened = [it.event for it in seen if isinstance(it.event, ReplyOpened)]
    sounds = {
        it.event.reply_id: it.time for it in seen[::-1] if it.event.type == "playback_progress"
    }
    unasked = [reply.reply_id for reply in opened if not reply.turn_id]
    return seen, np.array([sounds[id] for id in unasked if id in sounds])


def sightings(video):
    seen, sounds = listen("Whenever someone comes in, say friend.", 75, camera=video)
    frames = np.array([it.time - it.event.age_s for it in seen if getattr(it.event, "entered", 0)])
    waits = [1000 * (sound - frames[frames < sound].max()) for sound in sounds]
    print(f"deciding frame to first sound: p50 {np.median(waits):.0f} ms of {np.round(waits)}")


def beat():
    _, sounds = listen("Tell me to breathe every 4 seconds.", 66, cam=False)
    errors = 1000 * (sounds - 4 * np.arange(len(sounds)))
    print(f"{len(sounds)} beats, all within {np.ptp(errors):.0f} ms of a steady 4 s")


if __name__ == "__main__":
    sightings(sys.argv[1])
    beat()
