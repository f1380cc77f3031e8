"""A throwaway instance on the real processes, with a microphone that speaks when told to."""

import asyncio
import time
from contextlib import asynccontextmanager

from schemas import conversation, hearing, jobs, replies, system, triggers
from schemas.script import Script, Step
from services.cli.commands.models import fetch, needed
from services.cli.commands.say import typed
from services.cli.harness.demo_search import searching_offline
from services.cli.harness.scripted_session import synthesised
from services.cli.health import connect, until_all_ready
from services.cli.instance import running, throwaway_home
from services.storage.conversations import read_turns

QUESTION = "Why is the sky blue?"
MAX_QUESTIONS = 500
PATIENCE_S = 90
SMALLEST = {
    "asr_model": "whisper-tiny.en",
    "translation_model": "whisper-tiny",
    "llm_model": "smollm2-135m",
    "reply_tokens": 16,
    "voice_speed": 1.5,
}
FOLLOWED = (
    *(hearing.UserStartedSpeaking, hearing.UserFinishedSpeaking, conversation.TurnRecorded),
    *(replies.ReplyOpened, replies.ReplyFinished, replies.PlaybackProgress),
    *(system.Heartbeat, triggers.TriggersChanged, jobs.JobsChanged),
)


class Missed(Exception):
    """Names what should have happened."""


class Subject:
    def __init__(self, settings, supervisor, bus):
        self.settings, self.supervisor, self.bus = settings, supervisor, bus
        self.events = []
        self._news = asyncio.Event()

    async def listen(self):
        async for envelope in self.bus:
            self.events.append(envelope.event)
            self._news.set()

    async def next(self, kind, where=lambda _: True, since=None, what=None):
        """The first such event from `since`, a length of `events`, or else from now."""
        read = len(self.events) if since is None else since
        try:
            async with asyncio.timeout(PATIENCE_S):
                while True:
                    self._news.clear()
                    for event in self.events[read:]:
                        if isinstance(event, kind) and where(event):
                            return event
                    read = len(self.events)
                    await self._news.wait()
        except TimeoutError:
            raise Missed(f"no {what or kind.topic()} in {PATIENCE_S} s") from None

    async def begin_question(self):
        go_ahead = self.settings.home / "speak"
        go_ahead.touch()
        try:
            return await self.next(hearing.UserStartedSpeaking)
        finally:
            go_ahead.unlink()

    async def ask(self):
        """Gives the seconds from now to the first sound of the answer, once that is over."""
        began, since = time.monotonic(), len(self.events)
        segment = (await self.begin_question()).segment
        await self.next(hearing.UserFinishedSpeaking, lambda it: it.segment >= segment, since)
        sound = await self.next(replies.PlaybackProgress, lambda it: it.reply_id.startswith("s"))
        waited_s = time.monotonic() - began
        end = await self.next(
            replies.ReplyFinished, lambda it: it.reply_id == sound.reply_id, since
        )
        if end.error:
            raise Missed(f"the answer was an apology: {end.error}")
        await self.next(conversation.TurnRecorded, lambda it: it.turn.id == sound.reply_id, since)
        return waited_s

    async def command(self, text):
        self.bus.publish(turn := typed(text))
        await self.next(
            conversation.TurnRecorded,
            lambda it: it.turn.id.startswith(turn.turn_id) and it.turn.calls,
            what=f"call for {text!r}",
        )

    def latest(self, kind):
        return next(event for event in reversed(self.events) if isinstance(event, kind))

    def record(self):
        files = list(self.settings.paths.conversations.glob("*.jsonl"))
        if len(files) > 1:
            raise Missed("the talk was split into two conversations")
        return [turn for file in files for turn in read_turns(file)]


@asynccontextmanager
async def subject(user):
    with throwaway_home(user) as home, searching_offline(home) as settings:
        question = synthesised(QUESTION, settings)
        step = Step(wav=question, wait_s=0, held_for=settings.home / "speak")
        script = settings.home / "script.json"
        script.write_text(Script(steps=(step,) * MAX_QUESTIONS).model_dump_json())
        settings.paths.watchers.mkdir()
        (settings.paths.watchers / "idle.py").write_text("def on_hand_raised(_): ...\n")
        settings = settings.model_copy(update=SMALLEST | {"microphone_script": script})
        fetch(settings, needed(settings, to_start=True))
        async with running(settings) as supervisor:
            await until_all_ready(settings.paths)
            with connect(settings.paths, "chaos") as bus:
                await bus.join(FOLLOWED)
                it = Subject(settings, supervisor, bus)
                listening = asyncio.create_task(it.listen())
                bus.publish(system.StateRequested())
                try:
                    await it.next(triggers.TriggersChanged)
                    yield it
                finally:
                    listening.cancel()
