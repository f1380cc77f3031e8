"""Answers each question that the broker opens, and keeps the model's cache warm in between."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial

from models.store import Store
from schemas.base import Event
from schemas.conversation import History, Turn
from schemas.facts import FactsChanged
from schemas.hearing import PartialTranscript
from schemas.replies import ReplyCancelled, ReplyHandedOver, ReplyOpened
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.tool_calls import CallsFinished
from services.chat.client import Chat, Server
from services.chat.endpoint import CONVERSATION_SLOT
from services.chat.errors import ChatError
from services.foreground import model_tools
from services.foreground.consent import Consent
from services.foreground.fact_retriever import FactRetriever
from services.foreground.fast_path import FastPath, Plan
from services.foreground.prompt import Prompt
from services.foreground.table_mirror import TableMirror
from services.foreground.writer import ModelRequest, ReplyWriter
from services.runtime.clocks import in_local_zone
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.speech.engines import system_prompt
from services.storage.uplink import main_time
from services.text.embedding import Embedder
from services.tools.state import State

log = logging.getLogger(__name__)

# On a CPU every token of history slows each new one; other servers commonly hold 4,096.
EMBEDDED_HISTORY_TOKENS, REMOTE_HISTORY_TOKENS = 800, 2000
RESUMED_TOKENS = 150  # about four exchanges; 400 put off the embedded model's start by 10 s
LOADING_S = 30.0

Request = Callable[[], Coroutine[None, None, None]]


class Foreground(Service):
    inputs = (
        ReplyOpened,
        ReplyCancelled,
        CallsFinished,
        PartialTranscript,
        Heartbeat,
        *TableMirror.inputs,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        embedder = Embedder(Store(settings.models).get("minilm"))
        self._fast_path = FastPath(embedder, settings.fast_path, settings.language == "en")
        self._view = TableMirror()
        self._embedded = settings.llm_url is None
        self._offer_tools = not self._embedded if settings.llm_tools is None else settings.llm_tools
        server = Server.of(settings, CONVERSATION_SLOT)
        self._chat = Chat(server, publish)
        # Filling the embedded model's cache consumes nothing that the user should be told of.
        self._warming_chat = Chat(server, lambda _: None) if self._embedded else self._chat
        budget = EMBEDDED_HISTORY_TOKENS if self._embedded else REMOTE_HISTORY_TOKENS
        # Reading a resumed history takes seconds, which the first answer should not have to bear.
        self.catching_up = self._embedded and settings.resume is not None
        opening = RESUMED_TOKENS if self.catching_up and not settings.history_tokens else None
        self._prompt = Prompt(system_prompt(settings), settings.history_tokens or budget, opening)
        self._prompt.with_tools = self._has_tools
        self._recollection = FactRetriever(embedder)
        self._turns: Sequence[Turn] = ()
        self._has_history = False
        self._words_so_far = ""
        self._model_has_loaded = asyncio.Event()  # or has failed to, which a request will report
        self._writer: ReplyWriter | None = None  # of the reply that needs the model
        self._request: asyncio.Task[None] | None = None
        self._next: asyncio.Queue[Request] = asyncio.Queue(maxsize=1)

    @property
    def _has_tools(self) -> bool:
        return self._offer_tools and self._chat.takes_tools

    def handle(self, event: Event, now: float) -> None:
        self._view.take(event)
        match event:
            case ReplyOpened():
                self._drop_request()
                if event.question is not None:
                    self._answer(event, event.question)
            case CallsFinished() if self._writer and event.reply_id == self._writer.reply_id:
                self._writer.take(event)
            case ReplyCancelled() if self._writer and event.reply_id == self._writer.reply_id:
                self._drop_request()
                self._prefill()
            case History():
                self._take_history(event.turns)
            case FactsChanged():
                self._recollection.know(fact.text for fact in event.facts)
                self._renew_prompt()
            case PartialTranscript():
                # The last word is often heard wrongly until it is whole.
                self._words_so_far = event.text.rpartition(" ")[0]
                self._prefill()
            case Heartbeat(service="broker", state="unavailable"):
                self.catching_up = False  # no history will come
            case Heartbeat(service="llm", state="starting"):
                self._model_has_loaded.clear()
                self._prompt.keep_only(self.settings.history_tokens or RESUMED_TOKENS)
            case Heartbeat(service="llm") if not self._model_has_loaded.is_set():
                self._model_has_loaded.set()
                self._prefill()

    async def run(self) -> None:
        """One request at a time, as a server with one slot would queue them anyway."""
        if not self._embedded and self._next.empty():
            self._ask_next(partial(self._warm, "Hello."))
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._request = tasks.create_task((await self._next.get())())
                reads_history = self._has_history and self._model_has_loaded.is_set()
                await asyncio.wait([self._request])
                if self.catching_up and reads_history:
                    self.catching_up = False
                    self.publish(StateRequested())  # brings the heartbeat forward

    def _take_history(self, turns: Sequence[Turn]) -> None:
        is_first, self._has_history = not self._has_history, True
        self._turns, self._words_so_far = turns, ""
        self._recollection.follow(turns)
        self._renew_prompt()
        if is_first:
            self._prefill()

    def _renew_prompt(self) -> None:
        self._prompt.remember(self._recollection.retold())
        if self._turns and self._turns[-1].role == "assistant":
            self._prefill()

    def _answer(self, opened: ReplyOpened, question: str) -> None:
        state = self._view.state(in_local_zone(main_time(self.settings.paths)), opened.turn_id)
        # Only the user's own words may lead to a call, and not those of a trigger.
        is_a_turn = opened.turn_id is not None
        plan = Plan(for_model=question)
        if is_a_turn:
            plan = self._fast_path.plan(question, state, self._has_tools and not opened.for_omni)
        if opened.for_omni and plan.calls is None and plan.for_model is not None:
            self.publish(ReplyHandedOver(reply_id=opened.reply_id))
            return
        writer = ReplyWriter(opened, self._chat, self._prompt, self.publish)
        writer.start(plan)
        if plan.for_model is not None:
            self._writer = writer
            self._ask_next(partial(self._write, writer, plan, plan.for_model, state))

    async def _write(self, writer: ReplyWriter, plan: Plan, words: str, state: State) -> None:
        if self._embedded:  # the microphone is open seconds before the model is
            with suppress(TimeoutError):
                await asyncio.wait_for(self._model_has_loaded.wait(), LOADING_S)
        question, consent = words, None
        if state.turn_id:
            question = self._recollection.with_facts(words, state.turn_id)
        if state.turn_id and self._has_tools:
            consent = Consent(words, state, self._fast_path, self._prompt.quotes_the_web)
        self._prompt.with_tools = consent is not None
        await writer.go_on(
            plan, ModelRequest(question, self.settings.reply_tokens, consent, question != words)
        )
        self._writer = None

    def _prefill(self) -> None:
        if self._embedded and self._writer is None:
            self._ask_next(partial(self._warm, self._words_so_far))

    async def _warm(self, words: str) -> None:
        self._prompt.with_tools = self._has_tools
        tools = model_tools.definitions() if self._has_tools else None
        try:
            await self._warming_chat.warm_up(self._prompt.messages(words), tools=tools)
        except ChatError as error:
            log.info("could not warm the model: %s", error)
            if not self._embedded:
                self.publish(Notice(text=str(error)))

    def _ask_next(self, request: Request) -> None:
        self._forget_next()
        self._next.put_nowait(request)

    def _forget_next(self) -> None:
        if self._next.full():
            self._next.get_nowait()

    def _drop_request(self) -> None:
        self._writer = None
        self._forget_next()
        if self._request:
            self._request.cancel()
