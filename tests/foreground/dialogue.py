"""Types to the real broker and the real foreground, whose model is the scripted chat server."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

from schemas.conversation import TurnRecorded
from schemas.hearing import FinalTranscript, UserTyped
from schemas.system import Notice
from schemas.triggers import TriggersChanged
from schemas.usage import UsageReported
from services.broker.service import Broker
from services.foreground.service import Foreground
from services.runtime.bus import Address, Bus
from services.runtime.shell import Shell
from tests.chat_server import DONE, delta, saying
from tests.harness import alone


def calling(*calls, after=""):
    """Each call is a tool's name and its arguments. `after` is what the model says first."""
    pieces = [
        {"index": index, "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(calls)
    ]
    return [delta(content=after), delta("tool_calls", tool_calls=pieces), DONE]


class Dialogue:
    def __init__(self, probe, server):
        self.probe, self.server = probe, server
        self._turns = 0

    def script(self, *answers):
        """The model's answers from now on. After them, it has nothing to add."""
        rest = iter(answers)
        self.server.requests.clear()
        self.server.answer = lambda _: next(rest, saying())

    def type(self, text):
        self._turns += 1
        self.probe.send(UserTyped(turn_id=f"t{self._turns}", text=text))

    def speak(self, text):
        self._turns += 1
        self.probe.send(FinalTranscript(first_segment=self._turns, segment=self._turns, text=text))

    async def reply(self):
        recorded = await self.probe.expect(
            TurnRecorded, lambda it: it.turn.role == "assistant" and not it.turn.interrupted
        )
        return recorded.turn.text.strip()

    async def say(self, text, *answers):
        self.script(*answers)
        self.type(text)
        return await self.reply()

    async def next_prompt(self):
        """The history that the model is given with a further question."""
        await self.say("Why is grass green?", saying("Chlorophyll."))
        return self.server.requests[-1]["messages"][1:-1]

    @property
    def timers(self):
        tables = self.probe.all(TriggersChanged)
        return sorted(
            row.rule.about or row.description for it in tables[-1:] for row in it.triggers
        )


@asynccontextmanager
async def dialogue(settings, server):
    settings = settings.model_copy(update={"llm_url": server.url, "audio": False})
    address = Address.inproc()
    async with alone(Broker, settings, address) as probe:
        with Bus(address, "foreground") as bus:
            task = asyncio.create_task(Shell(Foreground, settings, bus).run())
            try:
                await probe.expect(UsageReported | Notice)  # of the warm-up
                yield Dialogue(probe, server)
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
