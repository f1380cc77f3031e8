"""Writes one reply: the plan's words and calls, then the model's, with results fed back to it.

It ends in words, a tool's question or an apology, never in silence.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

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

SLOW_AFTER_S = 8.0  # of silence, after which the user is told that the model is slow
MAX_ROUNDS = 4  # requests to the model for one reply
MAX_CALLS = 12  # in one reply
REPEAT_PENALTY = {"repeat_penalty": 1.1}  # the embedded model can say one sentence over and over
GREEDY = {"temperature": 0}  # at its usual 0.8, it misused a recalled fact half the time
# A small model that opens with "Sure" goes on to claim that it has obeyed. With these tokens banned
# it declines, and nothing has to be held back. They have no leading space, so later words are free.
_AGREEMENT = 'Sure Certainly Absolutely Of Okay OK Ok Yes Alright Great Perfect Got Here "'
NO_AGREEMENT = {"logit_bias": [[word, False] for word in _AGREEMENT.split()]}
FAILED = "Sorry, I can't get an answer from the language model."
NOT_DONE = "Sorry, I couldn't do that. Could you put it another way?"
NOT_ALL_DONE = "I couldn't do all of that."
AT_THE_LIMIT = "That's as much as I can do in one go."
CANNOT = "Sorry, I can't do that."
NO_ANSWER = "Sorry, I have no answer to that."


@dataclass(frozen=True)
class ModelRequest:
    """How the model is to be asked."""

    question: str  # with any facts that bear on it
    max_tokens: int
    consent: Consent | None  # without it, the model has no tools
    from_facts: bool


class _FalseClaim(Exception):
    """The model claimed to have acted without making a call. The rest of its reply is dropped."""


class _QuestionAsked(Exception):
    """A tool has asked the user a question, and the broker has ended the reply there."""


class ReplyWriter:
    def __init__(self, opened: ReplyOpened, chat: Chat, prompt: Prompt, publish: Publish) -> None:
        self._opened = opened
        self._chat = chat
        self._prompt = prompt
        self._publish = publish
        self._finished: asyncio.Queue[CallsFinished] = asyncio.Queue()
        self._results: list[CallResult] = []
        self._steps: list[Message] = []  # the model's calls in this reply, and their results
        self._has_bad_call = False  # an invalid call that the model has not yet corrected
        self._prose = ""  # the text of the model's latest round
        self._stream = ChatStream()  # the stream of that round
        self._has_spoken = False
        self._at_sentence_start = True  # of the reply, or of a later round
        self._ends_in_a_space = False

    @property
    def reply_id(self) -> str:
        return self._opened.reply_id

    def handle(self, finished: CallsFinished) -> None:
        self._finished.put_nowait(finished)

    def start(self, plan: Plan) -> None:
        """Carries out the part of the plan that needs no model, which is all of a command."""
        self._say(f"{plan.say} " if plan.calls else plan.say)
        if plan.calls is not None:
            self._request_calls(plan.calls, final=plan.for_model is None)
        elif plan.for_model is None:
            self._publish(ReplyFinished(reply_id=self.reply_id, notice=True))

    async def finish_with_model(self, plan: Plan, request: ModelRequest) -> None:
        """Carries out the rest of the plan: waits for the calls' results, then asks the model."""
        slow = asyncio.get_running_loop().call_later(SLOW_AFTER_S, self._announce_delay)
        try:
            if plan.calls is not None:
                await self._await_results()
            await self._run_tool_loop(request, plan.may_be_a_command)
        except _QuestionAsked:
            pass
        except ChatError as error:
            log.warning("%s", error)
            self._publish(Notice(text=str(error)))
            self._finish(FAILED, error=str(error))
        except _FalseClaim:
            if self._prose.rstrip()[-1:].isalnum():  # it was stopped in the middle of a clause
                self._say("... ")
            # After calls of its own, it was only repeating what the tools have said.
            self._finish(self._apology if self._steps else CANNOT)
        finally:
            slow.cancel()

    @property
    def _apology(self) -> str:
        """The apology that is still owed once the model has finished, or "" if there is none."""
        if self._has_bad_call:
            return NOT_ALL_DONE if self._results else NOT_DONE
        return "" if self._has_spoken else NO_ANSWER

    async def _run_tool_loop(self, request: ModelRequest, may_be_a_command: bool) -> None:
        """Asks the model, runs its calls and feeds back the results, until it makes no new call."""
        for _ in range(MAX_ROUNDS):
            called = await self._ask_model(request, may_be_a_command)
            good, bad = self._validate(called)
            if not (good or bad):  # the model has finished, or only repeats its calls
                self._finish(self._apology)
                return
            if not request.consent or len(self._results) + len(called) > MAX_CALLS:
                self._has_bad_call = True
                break
            self._has_bad_call = bool(bad)
            done = len(self._results)
            if good:
                self._request_calls(request.consent.judge(good, [it.call for it in self._results]))
                await self._await_results()
            else:
                self._start_new_sentence()
            results = [
                (model_tools.as_sent(it.call), model_tools.result_for_model(it))
                for it in self._results[done:]
            ]
            key = f"{self.reply_id} {len(self._steps)}"
            steps = model_tools.tool_messages(key, self._prose, [*results, *bad])
            self._steps += self._stream.echoed_in(steps)
        self._finish(self._apology or AT_THE_LIMIT)

    async def _ask_model(self, request: ModelRequest, may_be_a_command: bool) -> list[ToolCall]:
        """Runs one round: publishes the model's words, and returns its tool calls."""
        results = " ".join(result.said for result in self._results)
        speakable, known = Speakable(), f"{self._prompt.known} {results}"
        is_embedded = self._chat.server.socket is not None
        claims = ClaimFilter(request.question, may_be_a_command, known, is_slow=is_embedded)
        # Models often repeat a result, so their words are held back and filtered. That adds no
        # delay, because the result is still being spoken.
        may_repeat = bool(self._steps and results)
        self._prose = ""
        sampling: dict[str, Any] = REPEAT_PENALTY | (GREEDY if request.from_facts else {})
        if claims.doubts_assent and not request.consent:
            sampling |= NO_AGREEMENT

        def forward(cleared: str) -> None:
            self._prose += cleared
            self._say("" if may_repeat else cleared)

        def on_text(text: str) -> None:
            forward(claims.feed(speakable.feed(text)))
            # With tools, "I'll set that" may be followed by the call that does it.
            if claims.caught and not request.consent:
                raise _FalseClaim

        stream = self._stream = await self._complete(request, sampling, on_text)
        rest, written = speakable.finish()
        forward(claims.feed(rest) + claims.finish())
        if may_repeat:
            self._say(_new_sentences(self._prose, results))
        calls = stream.tool_calls or (model_tools.calls_in_text(written) if written else [])
        if claims.caught and not calls:
            raise _FalseClaim
        return calls

    async def _complete(
        self, request: ModelRequest, sampling: dict[str, Any], on_text: Callable[[str], None]
    ) -> ChatStream:
        """`sampling` is only for the embedded model."""
        while True:
            messages = self._prompt.messages(request.question, self._opened.turn_id)
            try:
                return await self._chat.complete(
                    [*messages, *self._steps],
                    request.max_tokens,
                    on_text,
                    tools=model_tools.definitions() if request.consent else None,
                    **(sampling if self._chat.server.socket else {}),
                )
            except ContextFull:
                if not self._prompt.shrink():
                    raise

    def _validate(
        self, called: Sequence[ToolCall]
    ) -> tuple[list[Call], list[tuple[ToolCall, model_tools.Schema]]]:
        """Separates the new, valid calls from the invalid ones, each of which gets its error."""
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

    def _request_calls(self, calls: Sequence[Call], final: bool = False) -> None:
        self._has_spoken = self._at_sentence_start = True  # the broker speaks the results
        self._publish(CallsRequested(reply_id=self.reply_id, calls=tuple(calls), final=final))

    async def _await_results(self) -> None:
        results = (await self._finished.get()).results
        self._results += results
        if any(result.question for result in results):
            raise _QuestionAsked

    def _say(self, text: str) -> None:
        if text := text.lstrip() if self._at_sentence_start else text:
            self._has_spoken, self._at_sentence_start = True, False
            self._ends_in_a_space = text[-1].isspace()
            self._publish(ReplyText(reply_id=self.reply_id, text=text))

    def _start_new_sentence(self) -> None:
        """Ends the text so far with a space, so that a new sentence can follow."""
        if not self._ends_in_a_space:
            self._say(" ")
        self._at_sentence_start = True

    def _finish(self, notice: str, error: str | None = None) -> None:
        if notice:
            self._start_new_sentence()
            self._say(notice)
        self._publish(ReplyFinished(reply_id=self.reply_id, error=error, notice=bool(notice)))

    def _announce_delay(self) -> None:
        if not self._has_spoken:
            self._publish(ReplyText(reply_id=self.reply_id, text=SLOW))


def _new_sentences(prose: str, said: str) -> str:
    """The sentences of `prose` that have a word which is not in `said`."""
    known = set(words(said))
    sentences = split_sentences(tidy(prose))
    return " ".join(sentence for sentence in sentences if not known.issuperset(words(sentence)))
