"""The conversation as the page shows it. Nothing of a reply is shown until it is released."""

from collections import deque

from schemas import hearing
from schemas.base import Event
from schemas.conversation import History, Turn, TurnTraced
from schemas.translation import TranslationChunk
from schemas.turn_state import TurnStateChanged
from services.runtime.turn_state import IDLE, ReplyBuffer

RECENT_PHRASES = 50


class Transcript:
    inputs = (
        *(History, TurnTraced, TranslationChunk, TurnStateChanged, *ReplyBuffer.inputs),
        *(hearing.PartialTranscript, hearing.FinalTranscript),
        *(hearing.UserFinishedSpeaking, hearing.SpeechDismissed),
    )

    def __init__(self) -> None:
        self.turns: list[dict[str, object]] = []
        self._traces: dict[str, TurnTraced] = {}
        self._phrases: deque[TranslationChunk] = deque(maxlen=RECENT_PHRASES)
        self._languages: dict[str, str | None] = {}  # by turn id: what it was translated from
        self._state = IDLE
        self._reply = ReplyBuffer()
        self._words: dict[int, str] = {}  # by the first segment of each transcript
        self._committed_segment = -1

    @property
    def live(self) -> dict[str, object]:
        """What is still being said, by either side."""
        user_has_turn = bool(self._words) or self._state.user != "silent"
        return {
            "words": " ".join(filter(None, self._words.values())) if user_has_turn else None,
            "reply": self._live_reply() if self._reply.is_released(self._state) else None,
        }

    def handle(self, event: Event) -> None:
        self._reply.handle(event)
        match event:
            case TurnStateChanged():
                self._state = event
            case History():
                self._handle_history(event.turns)
            case TurnTraced():
                self._traces[event.reply_id] = event
            case hearing.PartialTranscript() | hearing.FinalTranscript():
                if event.first_segment > self._committed_segment:
                    earlier = {at: w for at, w in self._words.items() if at < event.first_segment}
                    self._words = earlier | {event.first_segment: event.text}
            case hearing.UserFinishedSpeaking() | hearing.SpeechDismissed() | TranslationChunk():
                self._words, self._committed_segment = {}, event.segment
                if isinstance(event, TranslationChunk) and event.text:
                    self._phrases.append(event)

    def drop_live(self) -> None:
        """Forgets the turn in progress, which a restarted broker knows nothing of."""
        self._state, self._words = IDLE, {}

    def _live_reply(self) -> dict[str, object]:
        """The text is split here, because JavaScript counts UTF-16 units and not characters."""
        text = self._reply.text
        heard = text[: self._reply.heard]
        paused = self._state.agent == "paused"
        return {"heard": heard, "unheard": text[len(heard) :], "paused": paused}

    def _handle_history(self, turns: tuple[Turn, ...]) -> None:
        self._languages = {turn.id: self._language_of(turn) for turn in turns}
        if self._reply.id in self._languages:  # or it would show twice until the next turn state
            self._reply = ReplyBuffer()
        wanted = {*self._languages, self._reply.id}
        self._traces = {id_: trace for id_, trace in self._traces.items() if id_ in wanted}
        self.turns = [self._turn_entry(turn) for turn in turns]

    def _language_of(self, turn: Turn) -> str | None:
        """History does not mark translations, so a turn is matched against recent phrases."""
        if turn.id in self._languages or turn.role == "user":
            return self._languages.get(turn.id)
        foreign = (phrase for phrase in reversed(self._phrases) if phrase.language != "en")
        return next((it.language for it in foreign if turn.text.endswith(it.text.strip())), None)

    def _turn_entry(self, turn: Turn) -> dict[str, object]:
        heard = (turn.heard or "") if turn.interrupted else turn.text
        return {
            "id": turn.id,
            "at": turn.at,
            "role": turn.role,
            "heard": heard,
            "unheard": turn.text.removeprefix(heard),
            "interrupted": turn.interrupted,
            "sources": [{"title": source.title, "url": source.url} for source in turn.sources],
            "translated_from": self._languages[turn.id],
            "trace": self._traces.get(turn.id),
        }
