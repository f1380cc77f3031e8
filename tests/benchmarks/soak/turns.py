"""Turn after turn through the real processes, with no wait for speaking or for listening.

This stands in for `audio`, which can only run in real time, and for an open page.
"""

import asyncio
import itertools
import json
import os
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
import psutil
from supervisor.childutils import getRPCInterface
from websockets.asyncio.client import connect as open_socket

from schemas import hearing, replies
from schemas.conversation import TurnRecorded
from schemas.jobs import JobFinished
from schemas.system import Heartbeat, Notice
from services.cli.harness.scripted_session import scripted_session
from services.cli.health import connect, until_all_ready
from services.cli.instance import running, scripted_settings
from services.cli.tasks import first_to_end
from services.runtime.bus import Address, Bus
from services.runtime.processes import CONTROL_SOCKET
from services.runtime.settings import Settings
from services.speech.pcm import to_pcm
from services.storage.page_key import LOOPBACK, read_key
from tests.benchmarks.soak.audio import spoken
from tests.benchmarks.soak.tenths import drift, growth
from tests.chat_server import ChatServer, saying
from tests.harness import PATIENCE_S

SPOKEN = (
    "What is the capital of France?",
    "Tell me a joke.",
    "Set a timer for two hours.",
    "Why is the sky blue?",
    "Cancel the timer.",
    "How are you today?",
)
TYPED = (
    "What comes after {n}?",
    "Make a bar chart of apples {n}, pears 5 and plums 8.",
    "Is {n} a lucky number?",
    "Say something about the year {n}.",
)
SMALLEST = {"asr_model": "whisper-tiny.en", "translation_model": "whisper-tiny"}
LONG_SILENCE_S = 5  # said to have passed, so that the broker waits for none


class Turn(NamedTuple):
    latency_ms: float
    cpu_ms: float
    resident_bytes: dict[str, int]


class User:
    inputs = (
        *(replies.ReplyOpened, replies.ReplyReleased, replies.SpeechAudio),
        *(TurnRecorded, JobFinished, Notice),
    )

    def __init__(self, paths, bus, pids):
        self.tally = Counter()
        self._paths, self._bus = paths, bus
        self._processes = {name: psutil.Process(pid) for name, pid in pids.items()}
        if "llm" in pids:
            (self._processes["llm's server"],) = self._processes["llm"].children()
        self._speech = {text: to_pcm(np.pad(spoken(text), (8000, 1600))) for text in SPOKEN}

    async def take_turn(self, number):
        cpu_s, began = self._cpu_s(), time.monotonic()
        text = (*SPOKEN, *TYPED)[number % len(SPOKEN + TYPED)]
        async with asyncio.timeout(PATIENCE_S):
            if text in SPOKEN:
                self._speak(text, number)
            else:
                await self._type(text.format(n=number), number)
            sounded_at = await self._hear_a_reply()
            if "chart" in text:
                await self._hear_a_reply()
        resident = {name: it.memory_info().rss for name, it in self._processes.items()}
        return Turn(1000 * (sounded_at - began), 1000 * (self._cpu_s() - cpu_s), resident)

    def _speak(self, text, segment):
        self._bus.publish(hearing.UserStartedSpeaking(segment=segment))
        self._bus.publish(hearing.UserAudio(segment=segment, pcm=self._speech[text]))
        self._bus.publish(hearing.UserPaused(segment=segment, silence_s=LONG_SILENCE_S))

    async def _type(self, text, number):
        """Under a new name each time, as `deskmate say` does."""
        with Bus(Address.ipc(self._paths.run), f"say-{number}") as bus:
            await bus.join()
            bus.publish(hearing.UserTyped(turn_id=f"t{number}", text=text))
            await bus.join()

    async def _hear_a_reply(self):
        """Plays it as fast as it comes. Gives the time at which it could first have sounded."""
        sounded_at = None
        released, sound_s, whole = False, 0, False
        while True:
            match event := (await self._bus.receive()).event:
                case replies.ReplyOpened():
                    released, sound_s, whole = False, 0, False
                case replies.ReplyReleased():
                    released = True
                case replies.SpeechAudio():
                    sound_s, whole = sound_s + len(event.pcm) / 2 / event.sample_rate, event.last
                case TurnRecorded(turn=turn) if turn.role == "assistant":
                    self.tally[turn.calls[0].call.tool if turn.calls else "other replies"] += 1
                    return sounded_at
                case Notice():
                    self.tally[f"notice: {event.text}"] += 1
                case JobFinished():
                    self.tally["charts drawn"] += event.drawing is not None
            if released and sound_s and hasattr(event, "reply_id"):
                sounded_at = sounded_at or time.monotonic()
                played = {"reply_id": event.reply_id, "played_s": sound_s, "finished": whole}
                self._bus.publish(replies.PlaybackProgress(**played))

    def _cpu_s(self):
        return sum(sum(it.cpu_times()[:2]) for it in self._processes.values())


async def beat(bus):
    while True:
        bus.publish(Heartbeat(service="audio", pid=os.getpid(), state="ready"))
        await asyncio.sleep(0.5)


async def watch_the_page(paths, tally):
    key = read_key(paths)
    host = f"{LOOPBACK}:{key.port}"
    async with open_socket(f"ws://{host}/ws", origin=f"http://{host}", proxy=None) as line:
        await line.send(key.token)
        async for _ in line:
            tally["page updates"] += 1
            await line.send(json.dumps({"type": "shown"}))
    raise ConnectionError("the page was shut out")


async def talk(settings, count):
    paths, turns = settings.paths, []
    async with running(settings):
        pids = await until_all_ready(paths)
        control = {"SUPERVISOR_SERVER_URL": f"unix://{paths.run / CONTROL_SOCKET}"}
        getRPCInterface(control).supervisor.stopProcess("audio")
        del pids["audio"]
        with connect(paths, "soak") as bus:
            user = User(paths, bus, pids)
            await bus.join(User.inputs)

            async def take_turns():
                for number in range(count):
                    turns.append(await user.take_turn(number))

            await first_to_end(beat(bus), watch_the_page(paths, user.tally), take_turns())
    return turns, user.tally


async def run(count, embedded):
    async with ChatServer().running() as server:
        numbers = itertools.count()
        server.answer = lambda _: saying("It is ", f"{next(numbers) % 97}.")
        chat = {"llm_model": "smollm2-135m"} if embedded else {"llm_url": server.url}
        settings = Settings(**SMALLEST, **chat, reply_tokens=16)
        with scripted_session(scripted_settings(settings), []) as session:
            turns, tally = await talk(session.settings, count)
    print(f"{count} turns, by tenths: {dict(tally)}")
    faults = []
    for name in turns[0].resident_bytes:
        faults += growth(name, [turn.resident_bytes[name] for turn in turns])
    return [
        *faults,
        *drift("CPU for a turn, ms", [turn.cpu_ms for turn in turns], np.mean),
        *drift("to the first sound, ms", [turn.latency_ms for turn in turns]),
    ]
