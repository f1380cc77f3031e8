"""Answers each question that the broker opens, and keeps the model's cache warm in between."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial

import httpx

from models.store import Store
from schemas.base import Event
from schemas.conversation import History, Turn
from schemas.facts import FactsChanged
from schemas.hearing import FinalTranscript, PartialTranscript, UserStartedSpeaking
from schemas.jobs import JobFinished
from schemas.replies import ReplyCancelled, ReplyHandedOver, ReplyOpened
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.tool_calls import CallsFinished
from services.chat.client import Chat, Server
from services.chat.endpoint import CONVERSATION_SLOT, shifts_cache, system_suffix
from services.chat.errors import ChatError
from services.chat.messages import Message
from services.chat.prompt_cache import PromptCache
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
RESUMED_TOKENS = 150  # about four exchanges; 400 delayed the embedded model's start by 10 s
LOAD_TIMEOUT_S = 30.0
MAX_UNREAD_TOKENS = 24  # of history, which a slow laptop reads while a short question is asked

Request = Callable[[], Coroutine[None, None, None]]


class Foreground(Service):
    inputs = (
        ReplyOpened,
        ReplyCancelled,
        CallsFinished,
        UserStartedSpeaking,
        PartialTranscript,
        FinalTranscript,
        JobFinished,
        Heartbeat,
        *TableMirror.inputs,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        embedder = Embedder(Store(settings.models).get("minilm"))
        self._fast_path = FastPath(embedder, settings.fast_path, settings.language == "en")
        self._tables = TableMirror()
        self._embedded = settings.llm_url is None
        self._offer_tools = not self._embedded if settings.llm_tools is None else settings.llm_tools
        server = Server.of(settings, CONVERSATION_SLOT)
        self._chat = Chat(server, publish)
        self._cache = PromptCache(server)
        budget = EMBEDDED_HISTORY_TOKENS if self._embedded else REMOTE_HISTORY_TOKENS
        # Reading a resumed history takes seconds, which should not delay the first answer.
        self.catching_up = self._embedded and settings.resume is not None
        opening = RESUMED_TOKENS if self.catching_up and not settings.history_tokens else None
        kept = RESUMED_TOKENS if self._embedded and not shifts_cache(settings) else None
        persona = system_prompt(settings) + system_suffix(settings)
        self._prompt = Prompt(persona, settings.history_tokens or budget, opening, kept)
        self._prompt.with_tools = self._has_tools
        self._fact_retriever = FactRetriever(embedder)
        self._turns: Sequence[Turn] = ()
        self._has_history = False
        self._partial_transcript = ""
        self._segment = -1
        self._model_has_loaded = asyncio.Event()  # also set if loading failed
        self._writer: ReplyWriter | None = None  # for the reply that is using the model
        self._request: asyncio.Task[None] | None = None
        self._scheduled: asyncio.Queue[Request] = asyncio.Queue(maxsize=1)

    @property
    def _has_tools(self) -> bool:
        return self._offer_tools and self._chat.takes_tools

    @property
    def _tools(self) -> Sequence[model_tools.Schema] | None:
        return model_tools.definitions() if self._has_tools else None

    def handle(self, event: Event, now: float) -> None:
        self._tables.handle(event)
        match event:
            case ReplyOpened():
                if self._writer:
                    self._cancel_request()
                if event.question is not None:
                    self._answer(event, event.question)
            case CallsFinished() if self._writer and event.reply_id == self._writer.reply_id:
                self._writer.handle(event)
            case ReplyCancelled() if self._writer and event.reply_id == self._writer.reply_id:
                self._cancel_request()
                self._prefill()
            case History():
                self._handle_history(event.turns)
            case FactsChanged():
                self._fact_retriever.set_facts(fact.text for fact in event.facts)
                self._update_prompt()
            case UserStartedSpeaking():
                self._segment = event.segment
            case FinalTranscript() if event.segment >= self._segment:
                pass  # the user has stopped, so the whole question is about to come
            case PartialTranscript() | FinalTranscript() if event.text:
                # The last word is often heard wrongly until it is whole.
                self._partial_transcript = event.text.rpartition(" ")[0]
                self._drop_backlog()
                self._prefill()
            case JobFinished() if event.sources and not self._partial_transcript:
                # The history gets a result only once it has been spoken, which is time to read it.
                at = main_time(self.settings.paths)
                result = Turn(
                    id="", at=at, role="assistant", text=event.text, sources=event.sources
                )
                self._prefill(upcoming=result)
            case Heartbeat(service="broker", state="unavailable"):
                self.catching_up = False  # no history will come
            case Heartbeat(service="llm", state="starting"):
                self._model_has_loaded.clear()
                self._cache.invalidate()
                self._prompt.keep_only(self.settings.history_tokens or RESUMED_TOKENS)
            case Heartbeat(service="llm") if not self._model_has_loaded.is_set():
                self._model_has_loaded.set()
                self._prefill()

    async def run(self) -> None:
        """Runs one request at a time, as a server with one slot would queue them anyway."""
        if not self._embedded and self._scheduled.empty():
            self._schedule(self._warm_up_server)
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._request = tasks.create_task((await self._scheduled.get())())
                reads_history = self._has_history and self._model_has_loaded.is_set()
                await asyncio.wait([self._request])
                if self.catching_up and reads_history:
                    self.catching_up = False
                    self.publish(StateRequested())  # brings the heartbeat forward

    def _handle_history(self, turns: Sequence[Turn]) -> None:
        is_first, self._has_history = not self._has_history, True
        self._turns, self._partial_transcript = turns, ""
        self._fact_retriever.set_history(turns)
        self._update_prompt()
        if is_first:
            self._prefill()

    def _update_prompt(self) -> None:
        self._prompt.remember(self._fact_retriever.history_for_model())
        if self._turns and self._turns[-1].role == "assistant":
            if self._embedded and not self._writer and not self.catching_up:
                self._cancel_request()  # so that the count of unread tokens covers the new turn
            self._prefill()

    def _answer(self, opened: ReplyOpened, question: str) -> None:
        state = self._tables.state(in_local_zone(main_time(self.settings.paths)), opened.turn_id)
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
            self._drop_backlog()
            self._cancel_request()
            self._cache.invalidate()
            self._writer = writer
            self._schedule(partial(self._write, writer, plan, plan.for_model, state))

    async def _write(self, writer: ReplyWriter, plan: Plan, words: str, state: State) -> None:
        if self._embedded:  # the microphone is open seconds before the model is
            with suppress(TimeoutError):
                await asyncio.wait_for(self._model_has_loaded.wait(), LOAD_TIMEOUT_S)
        question, consent = words, None
        if state.turn_id:
            question = self._fact_retriever.with_facts(words, state.turn_id)
        if state.turn_id and self._has_tools:
            consent = Consent(words, state, self._fast_path, self._prompt.quotes_the_web)
        self._prompt.with_tools = consent is not None
        await writer.finish_with_model(
            plan, ModelRequest(question, self.settings.reply_tokens, consent, question != words)
        )
        self._writer = None

    def _prefill(self, upcoming: Turn | None = None) -> None:
        """Has the embedded model read the prompt so far, unless it is busy with a reply."""
        if self._embedded and self._writer is None:
            self._prompt.with_tools = self._has_tools
            messages = self._prompt.messages(self._partial_transcript, upcoming=upcoming)
            self._schedule(partial(self._read_ahead, messages))

    async def _read_ahead(self, messages: Sequence[Message]) -> None:
        try:
            await self._cache.read(messages, self._tools)
        except (httpx.HTTPError, ChatError, ValueError) as error:
            log.info("could not read ahead: %s", error)

    def _drop_backlog(self) -> None:
        """The user's words must not wait behind seconds of reading."""
        if self._cache.unread_tokens > MAX_UNREAD_TOKENS and not self._writer:
            self._prompt.leave_out_unread(self._cache.unread_tokens)
            self._cancel_request()
            self._cache.invalidate()

    async def _warm_up_server(self) -> None:
        self._prompt.with_tools = self._has_tools
        try:
            await self._chat.warm_up(self._prompt.messages("Hello."), tools=self._tools)
        except ChatError as error:
            self.publish(Notice(text=str(error)))

    def _schedule(self, request: Request) -> None:
        """Makes this the next request to the model, in place of any that was waiting."""
        self._clear_scheduled()
        self._scheduled.put_nowait(request)

    def _clear_scheduled(self) -> None:
        if self._scheduled.full():
            self._scheduled.get_nowait()

    def _cancel_request(self) -> None:
        self._writer = None
        self._clear_scheduled()
        if self._request:
            self._request.cancel()
