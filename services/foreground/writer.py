"""Writes one reply: the plan's words and calls, then the model's, with results fed back to it.

It ends in words, a tool's question or an apology, never in silence.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemas.replies import ReplyFinished, ReplyOpened, ReplyText
from schemas.system import Notice
from schemas.tool_calls import Call, CallResult, CallsFinished, CallsRequested
from services.chat.client import Chat
from services.chat.errors import ChatError, ContextFull
from services.chat.messages import Message
from services.chat.speakable import Speakable
from services.chat.stream import ChatStream, ToolCall
from services.foreground import model_tools
from services.foreground.claims import ClaimFilter
from services.foreground.consent import Consent
from services.foreground.fast_path import Plan
from services.foreground.prompt import SLOW, Prompt
from services.runtime.service import Publish
from services.text.patterns import tidy
from services.text.sentences import split_sentences
from services.text.words import words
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
AT_THE_LIMIT = "That's as much as I can do in one go."
CANNOT = "Sorry, I can't do that."
SPEECHLESS = "Sorry, I have no answer to that."


@dataclass(frozen=True)
class ModelRequest:
    """How the model is to be asked."""

    question: str  # with any facts that bear on it
    max_tokens: int
    consent: Consent | None  # without it, the model has no tools
    from_facts: bool


class _Claimed(Exception):
    """The model said that it had acted, and made no call. Nothing after that is worth hearing."""


class _Asked(Exception):
    """A tool has asked the user a question, with which the broker has ended the reply."""


class ReplyWriter:
    def __init__(self, opened: ReplyOpened, chat: Chat, prompt: Prompt, publish: Publish) -> None:
        self._opened = opened
        self._chat = chat
        self._prompt = prompt
        self._publish = publish
        self._finished: asyncio.Queue[CallsFinished] = asyncio.Queue()
        self._results: list[CallResult] = []
        self._steps: list[Message] = []  # the model's calls in this reply, and their results
        self._has_bad_call = False  # that the model has not made good
        self._prose = ""  # of the model's latest round
        self._stream = ChatStream()  # likewise
        self._has_spoken = False
        self._at_a_start = True  # of the reply, or of a later round
        self._ends_in_a_space = False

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
            self._publish(ReplyFinished(reply_id=self.reply_id, notice=True))

    async def go_on(self, plan: Plan, asking: ModelRequest) -> None:
        slow = asyncio.get_running_loop().call_later(PATIENCE_S, self._tell_of_the_wait)
        try:
            if plan.calls is not None:
                await self._await_results()
            await self._converse(asking, plan.may_be_an_order)
        except _Asked:
            pass
        except ChatError as error:
            log.warning("%s", error)
            self._publish(Notice(text=str(error)))
            self._finish(FAILED, error=str(error))
        except _Claimed:
            # After calls of its own, it was only repeating what the tools have said.
            self._finish(self._shortfall if self._steps else CANNOT)
        finally:
            slow.cancel()

    @property
    def _shortfall(self) -> str:
        """What the user must still be told, now that the model has ended."""
        if self._has_bad_call:
            return NOT_ALL_DONE if self._results else NOT_DONE
        return "" if self._has_spoken else SPEECHLESS

    async def _converse(self, asking: ModelRequest, may_be_an_order: bool) -> None:
        for _ in range(MOST_ROUNDS):
            called = await self._ask_model(asking, may_be_an_order)
            good, bad = self._sorted(called)
            if not (good or bad):  # it has ended, or only repeats itself
                self._finish(self._shortfall)
                return
            if not asking.consent or len(self._results) + len(called) > MOST_CALLS:
                self._has_bad_call = True
                break
            self._has_bad_call = bool(bad)
            done = len(self._results)
            if good:
                self._request(asking.consent.judge(good, [it.call for it in self._results]))
                await self._await_results()
            else:
                self._start_afresh()
            told = [
                (model_tools.as_sent(it.call), model_tools.told(it)) for it in self._results[done:]
            ]
            key = f"{self.reply_id} {len(self._steps)}"
            steps = model_tools.tool_messages(key, self._prose, [*told, *bad])
            self._steps += self._stream.echoed_in(steps)
        self._finish(self._shortfall or AT_THE_LIMIT)

    async def _ask_model(self, asking: ModelRequest, may_be_an_order: bool) -> list[ToolCall]:
        """Speaks its words, and returns its calls."""
        results = " ".join(result.said for result in self._results)
        speakable = Speakable()
        claims = ClaimFilter(asking.question, may_be_an_order, f"{self._prompt.known} {results}")
        # Models retell a result. Its words are held, which costs nothing while that is spoken.
        may_repeat = bool(self._steps and results)
        self._prose = ""

        def pass_on(cleared: str) -> None:
            self._prose += cleared
            self._say("" if may_repeat else cleared)

        def take(text: str) -> None:
            pass_on(claims.feed(speakable.feed(text)))
            # With tools, "I'll set that" may be followed by the call that does it.
            if claims.caught and not asking.consent:
                raise _Claimed

        stream = self._stream = await self._complete(asking, take)
        rest, written = speakable.finish()
        pass_on(claims.feed(rest) + claims.finish())
        if may_repeat:
            self._say(_news(self._prose, results))
        calls = stream.tool_calls or (model_tools.calls_in_text(written) if written else [])
        if claims.caught and not calls:
            raise _Claimed
        return calls

    async def _complete(self, asking: ModelRequest, on_text: Callable[[str], None]) -> ChatStream:
        sampling = UNREPEATING | FAITHFUL if asking.from_facts else UNREPEATING
        while True:
            messages = self._prompt.messages(asking.question, self._opened.turn_id)
            try:
                return await self._chat.complete(
                    [*messages, *self._steps],
                    asking.max_tokens,
                    on_text,
                    tools=model_tools.definitions() if asking.consent else None,
                    **(sampling if self._chat.server.socket else {}),
                )
            except ContextFull:
                if not self._prompt.shrink():
                    raise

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
                # Servers refuse a history with an odd name, or arguments that are not JSON.
                name = each.name if each.name.isidentifier() else "unknown"
                bad.append((ToolCall(name, "{}"), {"error": str(error)}))
                continue
            if (call.tool, call.arguments) not in made:
                good.append(call)
        return good, bad

    def _request(self, calls: Sequence[Call], final: bool = False) -> None:
        self._has_spoken = self._at_a_start = True  # the broker says what comes of them
        self._publish(CallsRequested(reply_id=self.reply_id, calls=tuple(calls), final=final))

    async def _await_results(self) -> None:
        results = (await self._finished.get()).results
        self._results += results
        if any(result.question for result in results):
            raise _Asked

    def _say(self, text: str) -> None:
        if text := text.lstrip() if self._at_a_start else text:
            self._has_spoken, self._at_a_start = True, False
            self._ends_in_a_space = text[-1].isspace()
            self._publish(ReplyText(reply_id=self.reply_id, text=text))

    def _start_afresh(self) -> None:
        if not self._ends_in_a_space:
            self._say(" ")
        self._at_a_start = True

    def _finish(self, notice: str, error: str | None = None) -> None:
        if notice:
            self._start_afresh()
            self._say(notice)
        self._publish(ReplyFinished(reply_id=self.reply_id, error=error, notice=bool(notice)))

    def _tell_of_the_wait(self) -> None:
        if not self._has_spoken:
            self._publish(ReplyText(reply_id=self.reply_id, text=SLOW))


def _news(prose: str, said: str) -> str:
    """Its sentences that have a word which has not been said."""
    known = set(words(said))
    sentences = split_sentences(tidy(prose))
    return " ".join(sentence for sentence in sentences if not known.issuperset(words(sentence)))
