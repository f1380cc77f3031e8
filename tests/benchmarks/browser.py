"""The page as the device, on the real processes.

python -m tests.benchmarks.browser exchanges    # a recording is Chromium's microphone
python -m tests.benchmarks.browser attend URL   # the sound card is; URL is a chat server's
"""

import asyncio
import contextlib
import signal
import sys
import tempfile

import numpy as np
import soundfile
import soxr

from schemas.conversation import TurnRecorded, TurnTraced
from schemas.hearing import SPEECH_RATE
from schemas.system import Notice
from services.cli.harness.scripted_session import synthesised
from services.runtime.settings import Settings
from tests.caller import chromium, instance, open_tab, press, set_microphone, stats
from tests.chat_server import ChatServer, saying

EXCHANGES = 30
GAP_S = 2.5  # for the answer
QUESTIONS = ("Why is the sky blue?", "Who wrote Hamlet?", "How far away is the moon?")


@contextlib.asynccontextmanager
async def call(llm_url, files):
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, device="browser", cam=False, port=0, llm_url=llm_url)
        async with instance(settings) as (probe, link), chromium(files) as profile:
            tab = await open_tab(profile, link)
            await press(tab, "Talk")
            yield probe, tab


async def exchanges():
    wavs = [synthesised(text, Settings(), "en_US-john-medium") for text in QUESTIONS]
    clips = [soxr.resample(*soundfile.read(wav), SPEECH_RATE) for wav in wavs]
    set_microphone(*(part for clip in clips for part in (GAP_S, clip)))
    async with ChatServer().running() as server, call(server.url, files=True) as (probe, tab):
        server.answer = lambda _: saying("Good question.")
        for _ in range(EXCHANGES):
            await probe.expect(TurnRecorded, lambda it: it.turn.role == "assistant")
        (sound,) = await stats(tab, "inbound-rtp")
        calls = await tab.evaluate("peers.length")
    turns = [it.turn for it in probe.all(TurnRecorded)]
    asked = sum(turn.role == "user" and turn.text in QUESTIONS for turn in turns)
    whole = sum(turn.role == "assistant" and not turn.interrupted for turn in turns)
    waits = [it.latency_ms for it in probe.all(TurnTraced)]
    print(f"{asked} questions heard word for word, {whole} answered whole, in {calls} call")
    print(f"waits: p50 {np.median(waits):.0f} ms, longest {max(waits):.0f} ms")
    print(f"{sound['packetsLost']} packets lost, notices: {probe.all(Notice)}")


async def attend(llm_url):
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with call(llm_url, files=False):
        await stop.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        asyncio.run({"exchanges": exchanges, "attend": attend}[sys.argv[1]](*sys.argv[2:]))
