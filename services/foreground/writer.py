"""Writes one reply: the plan's words and calls, then the model's, with results fed back to it.

It ends in words, a tool's question or an apology, never in silence.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.calls import Call, CallResult, CallsFinished, CallsRequested
from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.system import Notice
from services.foreground import model_tools
from services.foreground.claims import ClaimFilter
from services.foreground.consent import Consent
from services.foreground.fast_path import Plan
from services.foreground.prompt import SLOW, Prompt
from services.runtime.chat.client import Chat, ContextFull, Message
from services.runtime.chat.stream import ChatError, ToolCall
from services.runtime.service import Publish
from services.runtime.speakable import Speakable
from services.tools.registry import BadCall

log = logging.getLogger(__name__)

PATIENCE_S = 8.0  # of silence, after which the user is told that the model is slow
MOST_ROUNDS = 4  # requests to the model for one reply
MOST_CALLS = 12  # in one reply
UNREPEATING = {"repeat_penalty": 1.1}  # the embedded model can say one sentence over and over
FAITHFUL = {"temperature": 0}  # at its usual 0.8, it misused a recalled fact half the time
FAILED = "Sorry, I can't get an answer from the language model."
NOT_DONE = "Sorry, I couldn't do that. Could you put it another way?"
NOT_ALL_DONE = "I couldn't do all of that."
CANNOT = "Sorry, I can't do that."
SPEECHLESS = "Sorry, I have no answer to that."


@dataclass(frozen=True)
class Asking:
    """How the model is to be asked."""

    question: str  # with any facts that bear on it
    max_tokens: int
    consent: Consent | None  # without it, the model has no tools
    from_facts: bool


class _Claimed(Exception):
    """Ends the model's stream, as nothing after a false claim is worth waiting for."""


class Writer:
    def __init__(self, opened: ReplyOpened, chat: Chat, prompt: Prompt, publish: Publish) -> None:
        self._opened = opened
        self._chat = chat
        self._prompt = prompt
        self._publish = publish
        self._finished: asyncio.Queue[CallsFinished] = asyncio.Queue()
        self._results: list[CallResult] = []
        self._steps: list[Message] = []  # this reply's calls and results
        self._prose = ""  # of the model's latest round
        self._has_spoken = False

    @property
    def reply_id(self) -> str:
        return self._opened.reply_id

    def take(self, finished: CallsFinished) -> None:
        self._finished.put_nowait(finished)

    def start(self, plan: Plan) -> None:
        """Does what needs no model, which for a command is everything."""
        self._say(f"{plan.say} " if plan.calls else plan.say)
        if plan.calls is not None:
            self._request(plan.calls, final=plan.for_model is None)
        elif plan.for_model is None:
            self._finish("", notice=True)

    async def go_on(self, plan: Plan, asking: Asking) -> None:
        slow = asyncio.get_running_loop().call_later(PATIENCE_S, self._tell_of_the_wait)
        try:
            if plan.calls is None or await self._await_results():
                await self._converse(asking, plan.may_be_an_order)
        except ChatError as error:
            log.warning("%s", error)
            self._publish(Notice(text=str(error)))
            self._finish(f" {FAILED}", error=str(error))
        except _Claimed:
            # After real calls it was only repeating what the tools have said.
            self._finish("" if self._results else f" {CANNOT}", notice=True)
        finally:
            slow.cancel()

    async def _converse(self, asking: Asking, may_be_an_order: bool) -> None:
        has_failed = False
        for _ in range(MOST_ROUNDS):
            if not (called := await self._ask_model(asking, may_be_an_order)):
                break
            if has_failed := not asking.consent or len(self._results) + len(called) > MOST_CALLS:
                break
            good, bad = self._sorted(called)
            has_failed = bool(bad)
            if not (good or bad):
                break  # it only repeats itself
            done = len(self._results)
            if good and asking.consent:
                self._request(asking.consent.judge(good, [it.call for it in self._results]))
                if not await self._await_results():
                    return
            told = [
                (model_tools.as_sent(it.call), model_tools.told(it)) for it in self._results[done:]
            ]
            key = f"{self.reply_id} {len(self._steps)}"
            self._steps += model_tools.tool_messages(key, self._prose, [*told, *bad])
        if has_failed:
            self._finish(f" {NOT_ALL_DONE if self._results else NOT_DONE}", notice=True)
        else:
            self._finish("" if self._has_spoken else SPEECHLESS, notice=not self._has_spoken)

    async def _ask_model(self, asking: Asking, may_be_an_order: bool) -> list[ToolCall]:
        """Speaks its words, and returns its calls."""
        results = " ".join(result.said for result in self._results)
        speakable = Speakable()
        claims = ClaimFilter(asking.question, may_be_an_order, f"{self._prompt.known} {results}")
        self._prose = ""

        def pass_on(text: str) -> None:
            cleared = claims.feed(speakable.feed(text))
            self._prose += cleared
            self._say(cleared)
            # With tools, "I'll set that" may be followed by the call that does it.
            if claims.caught and not asking.consent:
                raise _Claimed

        sampling = UNREPEATING | FAITHFUL if asking.from_facts else UNREPEATING
        stream = None
        while stream is None:
            messages = self._prompt.messages(asking.question, self._opened.turn_id)
            try:
                stream = await self._chat.complete(
                    [*messages, *self._steps],
                    asking.max_tokens,
                    pass_on,
                    tools=model_tools.definitions() if asking.consent else None,
                    **(sampling if self._chat.server.socket else {}),
                )
            except ContextFull:
                if not self._prompt.shrink():
                    raise
        rest, written = speakable.finish()
        self._say(claims.feed(rest) + claims.finish())
        calls = stream.tool_calls
        if written and not calls:
            calls = [model_tools.call_in_text(written) or ToolCall()]
        if claims.caught and not calls:
            raise _Claimed
        return calls

    def _sorted(
        self, called: Sequence[ToolCall]
    ) -> tuple[list[Call], list[tuple[ToolCall, model_tools.Schema]]]:
        """The calls that are new and valid, and the others with what is wrong with each."""
        good, bad = [], []
        made = [(result.call.tool, result.call.arguments) for result in self._results]
        for each in called:
            try:
                call = model_tools.parse_call(each)
            except BadCall as error:
                log.warning("the model made a bad call to %.40r", each.name)
                # Servers refuse a history whose arguments are not JSON.
                bad.append((ToolCall(each.name or "unknown", "{}"), {"error": str(error)}))
                continue
            if (call.tool, call.arguments) not in made:
                good.append(call)
        return good, bad

    def _request(self, calls: Sequence[Call], final: bool = False) -> None:
        self._publish(CallsRequested(reply_id=self.reply_id, calls=tuple(calls), final=final))

    async def _await_results(self) -> bool:
        """Whether to go on. A tool's question ends the reply."""
        results = (await self._finished.get()).results
        self._results += results
        self._has_spoken = True
        return not any(result.question for result in results)

    def _say(self, text: str) -> None:
        if text := text if self._has_spoken else text.lstrip():
            self._has_spoken = True
            self._publish(ReplyText(reply_id=self.reply_id, text=text))

    def _finish(self, last_words: str, error: str | None = None, notice: bool = False) -> None:
        self._say(last_words)
        self._publish(ReplyFinished(reply_id=self.reply_id, error=error, notice=notice))

    def _tell_of_the_wait(self) -> None:
        if not self._has_spoken:
            self._publish(ReplyText(reply_id=self.reply_id, text=SLOW))
