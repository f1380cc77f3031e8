"""One typed turn, and its answer."""

import asyncio
import json
import uuid
from dataclasses import dataclass

from schemas.actions import Action
from schemas.base import Event
from schemas.hearing import MAX_TYPED_CHARACTERS, UserTyped
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyText
from services.cli.health import connect, until_loaded
from services.cli.output import Failure, one_line, printable
from services.runtime.settings import Settings

# After a cancellation, how long a restarted service gets to open the same turn again.
REOPEN_WAIT_S = 3.0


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
    action: Action | None = None
    error: str | None = None
    finished: bool = False
    cancelled: bool = False

    def take(self, event: Event) -> None:
        match event:
            case ReplyOpened(turn_id=self.turn_id):
                self.reply_id, self.text, self.cancelled = event.reply_id, "", False
            case ReplyOpened() if self.reply_id:
                self.cancelled = True
            case _ if self.cancelled:
                pass
            case ReplyCancelled(reply_id=self.reply_id):
                self.cancelled = True
            case ReplyText(reply_id=self.reply_id):
                self.text += event.text
            case ReplyFinished(reply_id=self.reply_id):
                self.finished, self.action, self.error = True, event.action, event.error


async def ask(settings: Settings, turn: UserTyped) -> Answer:
    services = await until_loaded(settings.paths)
    answer = Answer(turn.turn_id)
    with connect(settings.paths, "say") as bus:
        try:
            async with asyncio.timeout(settings.llm_timeout_s) as limit:
                await bus.join([ReplyOpened, ReplyText, ReplyFinished, ReplyCancelled])
                bus.publish(turn)
                while not answer.finished:
                    before = (answer.text, answer.reply_id, answer.cancelled)
                    answer.take((await bus.receive()).event)
                    if before != (answer.text, answer.reply_id, answer.cancelled):
                        # Twice the model's limit, so that its own explanation comes first.
                        wait_s = REOPEN_WAIT_S if answer.cancelled else 2 * settings.llm_timeout_s
                        limit.reschedule(asyncio.get_running_loop().time() + wait_s)
        except TimeoutError:
            if not answer.cancelled:
                cures = (f"{name}: {it.detail}" for name, it in services.items() if it.detail)
                answer.error = f"No answer came. {next(cures, 'See `deskmate status`.')}"
    return answer


async def say(settings: Settings, text: str, as_json: bool) -> None:
    answer = await ask(settings, typed(text))
    reply = answer.text.strip()
    if as_json:
        # Telling the time or the date is plain talk to a caller: nothing was set up or changed.
        action = answer.action if answer.action and answer.action.kind != "report" else None
        print(json.dumps({"reply": reply, "action": action and action.model_dump(mode="json")}))
    elif reply:
        print("\n".join(printable(line) for line in reply.splitlines()))
    if answer.cancelled:
        raise Failure("The reply was cut off before it was finished. Ask again.")
    if answer.error:
        raise Failure(answer.error)
