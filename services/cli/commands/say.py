"""One typed turn, and its answer."""

import asyncio
import json
import uuid
from dataclasses import dataclass, field

from schemas.base import Event
from schemas.hearing import MAX_TYPED_CHARACTERS, TurnQueued, UserTyped
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyText
from schemas.system import HEARTBEAT_S
from schemas.tool_calls import CallResult, CallsFinished
from services.cli.commands.action import action_of
from services.cli.health import connect, until_loaded
from services.cli.output import Failure, one_line, printable
from services.cli.tasks import first_to_end
from services.runtime.bus import Bus
from services.runtime.paths import Paths
from services.runtime.processes import HUB_HOST
from services.runtime.supervisor import Supervisor

OPEN_WAIT_S = 15.0
REOPEN_WAIT_S = 1.0  # after a cancellation, in case the same turn is opened anew
FOLLOWED = (TurnQueued, ReplyOpened, ReplyText, CallsFinished, ReplyFinished, ReplyCancelled)


def typed(text: str) -> UserTyped:
    text = one_line(text)
    if not text:
        raise Failure("There is nothing to say. Give some text.")
    if len(text) > MAX_TYPED_CHARACTERS:
        raise Failure(f"A turn holds at most {MAX_TYPED_CHARACTERS:,} characters. Shorten it.")
    return UserTyped(turn_id=uuid.uuid4().hex, text=text)


@dataclass
class Answer:
    """Follows the reply to one turn, which may be opened anew under another id."""

    turn_id: str
    reply_id: str | None = None
    text: str = ""
    calls: list[CallResult] = field(default_factory=list)
    error: str | None = None
    finished: bool = False
    cancelled: bool = False
    queued: bool = False

    def take(self, event: Event) -> None:
        match event:
            case TurnQueued(turn_id=self.turn_id, accepted=True):
                self.queued = True
            case TurnQueued(turn_id=self.turn_id):
                self.finished, self.error = True, "Too many turns are waiting. Try again later."
            case ReplyOpened(turn_id=self.turn_id):
                self.reply_id, self.text, self.cancelled = event.reply_id, "", False
                self.calls = []
            case ReplyOpened() if self.reply_id:
                self.cancelled = True
            case _ if self.cancelled:
                pass
            case ReplyCancelled(reply_id=self.reply_id):
                self.cancelled = True
            case ReplyText(reply_id=self.reply_id):
                self.text += event.text
            case CallsFinished(reply_id=self.reply_id):
                self.calls += event.results
            case ReplyFinished(reply_id=self.reply_id):
                self.finished, self.error = True, event.error

    def as_json(self) -> str:
        calls = [
            {"tool": it.call.tool, "arguments": it.call.arguments, **it.summary()}
            for it in self.calls
        ]
        action = action_of(self.calls)
        return json.dumps({"reply": self.text.strip(), "action": action, "calls": calls})


async def ask(paths: Paths, turn: UserTyped) -> Answer:
    services = await until_loaded(paths)
    answer = Answer(turn.turn_id)
    with connect(paths, "say") as bus:
        await first_to_end(_follow(bus, turn, answer), _watch_hub(paths, services[HUB_HOST].pid))
    return answer


async def _follow(bus: Bus, turn: UserTyped, answer: Answer) -> None:
    """Once the turn is queued or being answered there is no limit: each reply has a deadline."""
    try:
        async with asyncio.timeout(OPEN_WAIT_S) as limit:
            await bus.join(FOLLOWED)
            bus.publish(turn.model_copy(update={"from_program": True}))
            while not answer.finished:
                answer.take((await bus.receive()).event)
                if (answer.reply_id or answer.queued) and not answer.cancelled:
                    limit.reschedule(None)
                elif answer.cancelled and limit.when() is None:
                    limit.reschedule(asyncio.get_running_loop().time() + REOPEN_WAIT_S)
    except TimeoutError:
        if not answer.cancelled:
            answer.error = "The broker did not take the turn. See `deskmate status`."


async def _watch_hub(paths: Paths, pid: int | None) -> None:
    while Supervisor(paths).processes()[HUB_HOST]["pid"] == pid:  # noqa: ASYNC110
        await asyncio.sleep(HEARTBEAT_S)
    raise Failure("The broker stopped before the answer came. Ask again.")


async def say(paths: Paths, text: str, as_json: bool) -> None:
    answer = await ask(paths, typed(text))
    if as_json:
        print(answer.as_json())
    elif reply := answer.text.strip():
        print("\n".join(printable(line) for line in reply.splitlines()))
    if answer.cancelled:
        raise Failure("The reply was cut off before it was finished. Ask again.")
    if answer.error:
        raise Failure(answer.error)
