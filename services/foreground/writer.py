"""Writes one reply with the model. It ends in words, an action or an apology, never in silence."""

import asyncio
import logging
from collections.abc import Callable

from schemas.actions import Action
from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.system import Notice
from services.foreground.commands.tools import TOOLS, call_in_text, parse_call
from services.foreground.prompt import Prompt
from services.runtime.chat.client import Chat, ContextFull
from services.runtime.chat.stream import ChatError, ChatStream
from services.runtime.service import Publish
from services.runtime.speakable import Speakable

log = logging.getLogger(__name__)

PATIENCE_S = 8.0  # of silence, after which the user is told that the model is slow
UNREPEATING = {"repeat_penalty": 1.1}  # the embedded model can say one sentence over and over
FAITHFUL = {"temperature": 0}  # at its usual 0.8, it misused a recalled fact half the time
SLOW = "One moment, the model is being slow. "
FAILED = "Sorry, I can't get an answer from the language model."
NOT_DONE = "Sorry, I couldn't do that. Could you put it another way?"
SPEECHLESS = "Sorry, I have no answer to that."


class Writer:
    def __init__(
        self,
        opened: ReplyOpened,
        chat: Chat,
        prompt: Prompt,
        publish: Publish,
        act: Callable[[Action], None],
    ) -> None:
        self._act = act
        self._opened = opened
        self._chat = chat
        self._prompt = prompt
        self._publish = publish
        self._speakable = Speakable()
        self._has_spoken = False
        # Only the user's own words may lead to an action: not a trigger's, and not the web's.
        self._may_act = opened.turn_id is not None and not prompt.quotes_the_web

    async def write(self, max_tokens: int, offer_tools: bool, from_facts: bool) -> None:
        slow = asyncio.get_running_loop().call_later(PATIENCE_S, self._tell_of_the_wait)
        try:
            self._conclude(
                await self._stream(max_tokens, offer_tools and self._may_act, from_facts)
            )
        except ChatError as error:
            log.warning("%s", error)
            self._publish(Notice(text=str(error)))
            self._finish(f" {FAILED}", error=str(error))
        finally:
            slow.cancel()

    async def _stream(self, max_tokens: int, offer_tools: bool, from_facts: bool) -> ChatStream:
        sampling = UNREPEATING | FAITHFUL if from_facts else UNREPEATING
        while True:
            messages = self._prompt.messages(self._opened.question or "", self._opened.turn_id)
            try:
                return await self._chat.complete(
                    messages,
                    max_tokens,
                    lambda text: self._say(self._speakable.feed(text)),
                    tools=TOOLS if offer_tools else None,
                    **(sampling if self._chat.server.socket else {}),
                )
            except ContextFull:
                if not self._prompt.shrink():
                    raise

    def _conclude(self, stream: ChatStream) -> None:
        rest, written_call = self._speakable.finish()
        self._say(rest)
        if not stream.tool_calls and not written_call:
            self._finish("" if self._has_spoken else SPEECHLESS)
        elif self._may_act and (action := _action_called(stream, written_call)):
            self._act(action)
        else:
            self._finish(f" {NOT_DONE}")

    def _say(self, text: str) -> None:
        if text := text if self._has_spoken else text.lstrip():
            self._has_spoken = True
            self._publish(ReplyText(reply_id=self._opened.reply_id, text=text))

    def _finish(self, last_words: str, error: str | None = None) -> None:
        self._say(last_words)
        self._publish(ReplyFinished(reply_id=self._opened.reply_id, error=error))

    def _tell_of_the_wait(self) -> None:
        if not self._has_spoken:
            self._publish(ReplyText(reply_id=self._opened.reply_id, text=SLOW))


def _action_called(stream: ChatStream, written_call: str) -> Action | None:
    if not stream.tool_calls:
        return call_in_text(written_call)
    call = stream.tool_calls[0]
    try:
        return parse_call(call.name, call.arguments)
    except ValueError as error:
        log.warning("the model made a bad call to %.40r: %.300s", call.name, error)
        return None
