"""`say`: send one typed turn and print the reply."""

import asyncio
import json
import uuid
from dataclasses import dataclass, field

from schemas.base import Event
from schemas.hearing import MAX_TYPED_CHARACTERS, TurnQueued, UserTyped
from schemas.replies import ReplyFinished, ReplyOpened
from schemas.system import HEARTBEAT_S
from schemas.tool_calls import CallResult, CallsFinished
from schemas.turn_state import TurnStateChanged
from services.cli.commands.action import action_of
from services.cli.health import connect, until_loaded
from services.cli.output import Failure, one_line, printable
from services.cli.tasks import first_to_end
from services.runtime.bus import Bus
from services.runtime.paths import Paths
from services.runtime.processes import HUB_HOST
from services.runtime.supervisor import Supervisor
from services.runtime.turn_state import ReplyBuffer

OPEN_WAIT_S = 15.0
SUBSCRIBED_EVENTS = (TurnQueued, CallsFinished, TurnStateChanged, *ReplyBuffer.inputs)


def typed(text: str) -> UserTyped:
    text = one_line(text)
    if not text:
        raise Failure("There is nothing to say. Give some text.")
    if len(text) > MAX_TYPED_CHARACTERS:
        raise Failure(f"A turn holds at most {MAX_TYPED_CHARACTERS:,} characters. Shorten it.")
    return UserTyped(turn_id=uuid.uuid4().hex, text=text)


@dataclass
class ReplyCollector:
    """Tracks the reply to one turn. The reply may be reopened under a new id."""

    turn_id: str
    reply: ReplyBuffer = field(default_factory=ReplyBuffer)
    calls: list[CallResult] = field(default_factory=list)
    error: str | None = None
    finished: bool = False
    cancelled: bool = False
    queued: bool = False

    def handle(self, event: Event) -> None:
        match event:
            case TurnQueued(turn_id=self.turn_id, accepted=True):
                self.queued = True
            case TurnQueued(turn_id=self.turn_id):
                self.finished, self.error = True, "Too many turns are waiting. Try again later."
            case ReplyOpened(turn_id=self.turn_id):
                self.calls = []
            case _ if self.reply.id is None or self.cancelled:
                return
            case ReplyOpened():
                self.cancelled = True
                return
            case TurnStateChanged():
                self.cancelled = event.reply_id != self.reply.id
            case CallsFinished(reply_id=self.reply.id):
                self.calls += event.results
            case ReplyFinished(reply_id=self.reply.id):
                self.finished, self.error = True, event.error
        self.reply.handle(event)

    def as_json(self) -> str:
        calls = [
            {"tool": it.call.tool, "arguments": it.call.arguments, **it.summary()}
            for it in self.calls
        ]
        action = action_of(self.calls)
        return json.dumps({"reply": self.reply.text.strip(), "action": action, "calls": calls})


async def ask(paths: Paths, turn: UserTyped) -> ReplyCollector:
    services = await until_loaded(paths)
    answer = ReplyCollector(turn.turn_id)
    with connect(paths, "say") as bus:
        await first_to_end(_follow(bus, turn, answer), _watch_hub(paths, services[HUB_HOST].pid))
    return answer


async def _follow(bus: Bus, turn: UserTyped, answer: ReplyCollector) -> None:
    """Send the turn and collect its reply.

    The timeout ends once the turn is queued or being answered, because each reply has its own
    deadline.
    """
    try:
        async with asyncio.timeout(OPEN_WAIT_S) as limit:
            await bus.join(SUBSCRIBED_EVENTS)
            bus.publish(turn.model_copy(update={"from_program": True}))
            while not (answer.finished or answer.cancelled):
                answer.handle((await bus.receive()).event)
                if answer.reply.id or answer.queued:
                    limit.reschedule(None)
    except TimeoutError:
        answer.error = "The broker did not take the turn. See `deskmate status`."


async def _watch_hub(paths: Paths, pid: int | None) -> None:
    while Supervisor(paths).processes()[HUB_HOST]["pid"] == pid:  # noqa: ASYNC110
        await asyncio.sleep(HEARTBEAT_S)
    raise Failure("The broker stopped before the answer came. Ask again.")


async def say(paths: Paths, text: str, as_json: bool) -> None:
    answer = await ask(paths, typed(text))
    if as_json:
        print(answer.as_json())
    elif reply := answer.reply.text.strip():
        print("\n".join(printable(line) for line in reply.splitlines()))
    if answer.cancelled:
        raise Failure("The reply was cut off before it was finished. Ask again.")
    if answer.error:
        raise Failure(answer.error)
