"""Answers each question that the broker opens, and keeps the model's cache warm in between."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial

from models.store import Store
from schemas.actions import Action, Forget
from schemas.base import Event
from schemas.conversation import History, Turn
from schemas.facts import FactsChanged
from schemas.hearing import PartialTranscript
from schemas.replies import (
    ActionUnderstood,
    ReplyCancelled,
    ReplyFinished,
    ReplyHandedOver,
    ReplyOpened,
    ReplyText,
)
from schemas.system import Heartbeat, Notice, StateRequested
from services.foreground.commands.tools import TOOLS
from services.foreground.commands.understanding import Clarification, Understanding
from services.foreground.forgetting import Doubt, by_subject, pin_down
from services.foreground.prompt import Prompt
from services.foreground.recollection import Recollection
from services.foreground.writer import Writer
from services.runtime.chat.client import Chat, Server
from services.runtime.chat.endpoint import CONVERSATION_SLOT
from services.runtime.chat.stream import ChatError
from services.runtime.engines import system_prompt
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.runtime.uplink import main_time

log = logging.getLogger(__name__)

# On a CPU every token of history slows each new one; other servers commonly hold 4,096.
EMBEDDED_HISTORY_TOKENS, REMOTE_HISTORY_TOKENS = 800, 2000
RESUMED_TOKENS = 150  # about four exchanges; 400 put off the embedded model's start by 10 s
LOADING_S = 30.0
ACTION_IN_MIND_TURNS = 8  # how far back "that" in "cancel that" reaches

Request = Callable[[], Coroutine[None, None, None]]


class Foreground(Service):
    inputs = (ReplyOpened, ReplyCancelled, History, FactsChanged, PartialTranscript, Heartbeat)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._understanding = Understanding(
            Store(settings.models), lambda: main_time(settings.paths).replace(tzinfo=None)
        )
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
        self._recollection = Recollection(self._understanding.embedder)
        self._turns: Sequence[Turn] = ()
        self._has_history = False
        # By id: replies that wanted more of a command.
        self._asked_back: dict[str, tuple[ReplyOpened, Clarification]] = {}
        self._words_so_far = ""
        self._model_has_loaded = asyncio.Event()  # or has failed to, which a request will report
        self._reply_id: str | None = None
        self._request: asyncio.Task[None] | None = None
        self._next: asyncio.Queue[Request] = asyncio.Queue(maxsize=1)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case ReplyOpened():
                self._drop_request()
                if event.question is None or self._obey(event, event.question):
                    return
                if event.for_omni:
                    self.publish(ReplyHandedOver(reply_id=event.reply_id))
                else:
                    self._reply_id = event.reply_id
                    self._ask_next(partial(self._write, event))
            case ReplyCancelled() if event.reply_id == self._reply_id:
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

    def _obey(self, opened: ReplyOpened, question: str) -> bool:
        """Whether the question is a command, which needs no model."""
        if opened.turn_id is None:
            return False
        previous, asked = self._unfinished_command(opened.turn_id)
        if isinstance(asked, Doubt) and (settled := asked.settled_by(question)):
            self._tell(opened, settled)
            return True
        meaning = self._understanding.understand(
            question,
            None if isinstance(asked, Doubt) else previous,
            self._action_in_mind(),
            just_acted=any(turn.action for turn in self._turns[-2:]),
        ) or by_subject(question, self._recollection)
        if meaning:
            self._act(opened, meaning)
        return meaning is not None

    def _act(self, opened: ReplyOpened, meaning: Action | Clarification) -> None:
        if isinstance(meaning, Forget):
            meaning = pin_down(meaning.about, self._recollection)
        self._tell(opened, meaning)

    def _tell(self, opened: ReplyOpened, meaning: Action | Clarification) -> None:
        if isinstance(meaning, Clarification):
            self._asked_back[opened.reply_id] = (opened, meaning)
            self.publish(ReplyText(reply_id=opened.reply_id, text=meaning.question))
            self.publish(ReplyFinished(reply_id=opened.reply_id))
        else:
            self.publish(ActionUnderstood(reply_id=opened.reply_id, action=meaning))

    def _unfinished_command(self, turn_id: str) -> tuple[str | None, Clarification | None]:
        """Guesses ask back too, so only the question that the record ends in was really put."""
        latest = {turn.id for turn in self._turns[-2:]}
        self._asked_back = {id: ask for id, ask in self._asked_back.items() if id in latest}
        for opened, asked in self._asked_back.values():
            if opened.turn_id != turn_id:
                return opened.question, asked
        return None, None

    def _action_in_mind(self) -> Action | None:
        recent = reversed(self._turns[-ACTION_IN_MIND_TURNS:])
        return next((turn.action for turn in recent if turn.action), None)

    async def _write(self, opened: ReplyOpened) -> None:
        if self._embedded:  # the microphone is open seconds before the model is
            with suppress(TimeoutError):
                await asyncio.wait_for(self._model_has_loaded.wait(), LOADING_S)
        asked = self._with_facts(opened)
        writer = Writer(asked, self._chat, self._prompt, self.publish, partial(self._act, opened))
        await writer.write(
            self.settings.reply_tokens, self._offer_tools, from_facts=asked != opened
        )
        self._reply_id = None

    def _with_facts(self, opened: ReplyOpened) -> ReplyOpened:
        if opened.question is None or opened.turn_id is None:
            return opened
        question = self._recollection.with_facts(opened.question, opened.turn_id)
        return opened.model_copy(update={"question": question})

    def _prefill(self) -> None:
        if self._embedded and self._reply_id is None:
            self._ask_next(partial(self._warm, self._words_so_far))

    async def _warm(self, words: str) -> None:
        fields: dict[str, object] = {"tools": TOOLS if self._offer_tools else None}
        if self._embedded:  # the opening of a reply would be read only to be thrown away
            fields["add_generation_prompt"] = False
        try:
            await self._warming_chat.complete(
                self._prompt.messages(words), 1, lambda _: None, **fields
            )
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
        self._reply_id = None
        self._forget_next()
        if self._request:
            self._request.cancel()
