"""The conversation as the page shows it. Nothing of a reply is shown until it is released."""

from collections import deque
from dataclasses import dataclass

from schemas import hearing, replies
from schemas.base import Event
from schemas.conversation import History, Turn, TurnTraced
from schemas.translation import TranslationChunk

RECENT_PHRASES = 50


@dataclass
class _Reply:
    id: str
    text: str = ""
    released: bool = False
    paused: bool = False
    heard: int | None = None  # characters; None until it sounds


class Transcript:
    inputs = (
        *(History, TurnTraced, TranslationChunk),
        *(hearing.UserStartedSpeaking, hearing.PartialTranscript, hearing.FinalTranscript),
        *(hearing.UserFinishedSpeaking, hearing.SpeechDismissed),
        *(replies.ReplyOpened, replies.ReplyText, replies.ReplyReleased, replies.ReplyPaused),
        *(replies.ReplyHeard, replies.ReplyCancelled),
    )

    def __init__(self) -> None:
        self.turns: list[dict[str, object]] = []
        self._traces: dict[str, TurnTraced] = {}
        self._phrases: deque[TranslationChunk] = deque(maxlen=RECENT_PHRASES)
        self._languages: dict[str, str | None] = {}  # translated from, by turn
        self._reply: _Reply | None = None
        self._words: dict[int, str] = {}  # by the first segment of each transcript
        self._listening = False
        self._settled_segment = -1

    @property
    def live(self) -> dict[str, object]:
        """What is still being said, by either side."""
        reply = self._reply
        return {
            "words": " ".join(filter(None, self._words.values())) if self._listening else None,
            "reply": _live(reply) if reply and reply.released else None,
        }

    def take(self, event: Event) -> None:
        match event:
            case History():
                self._record(event.turns)
            case TurnTraced():
                self._traces[event.reply_id] = event
            case replies.ReplyOpened():
                self._reply = _Reply(event.reply_id)
            case _ if self._reply and getattr(event, "reply_id", None) == self._reply.id:
                self._follow(self._reply, event)
            case _:
                self._hear(event)

    def drop_live(self) -> None:
        """The broker has gone, and with it whatever was under way."""
        self._reply, self._words, self._listening = None, {}, False

    def _hear(self, event: Event) -> None:
        match event:
            case hearing.UserStartedSpeaking():
                self._listening = True
            case hearing.PartialTranscript() | hearing.FinalTranscript():
                if event.first_segment > self._settled_segment:
                    earlier = {at: w for at, w in self._words.items() if at < event.first_segment}
                    self._words = earlier | {event.first_segment: event.text}
                    self._listening = True
            case hearing.UserFinishedSpeaking() | hearing.SpeechDismissed():
                self._settle(event.segment)
            case TranslationChunk():
                self._settle(event.segment)
                if event.text:
                    self._phrases.append(event)

    def _settle(self, segment: int) -> None:
        self._words, self._listening, self._settled_segment = {}, False, segment

    def _follow(self, reply: _Reply, event: Event) -> None:
        match event:
            case replies.ReplyText():
                reply.text += event.text
            case replies.ReplyReleased():
                reply.released, reply.paused = True, False
            case replies.ReplyPaused():
                reply.paused = True
            case replies.ReplyHeard():
                reply.heard = event.characters
            case replies.ReplyCancelled():
                self._reply = None

    def _record(self, turns: tuple[Turn, ...]) -> None:
        self._languages = {turn.id: self._language_of(turn) for turn in turns}
        if self._reply and self._reply.id in self._languages:
            self._reply = None
        wanted = {*self._languages, self._reply and self._reply.id}
        self._traces = {id_: trace for id_, trace in self._traces.items() if id_ in wanted}
        self.turns = [self._shown(turn) for turn in turns]

    def _language_of(self, turn: Turn) -> str | None:
        """The record does not say which turns are translations, but their words do."""
        if turn.id in self._languages or turn.role == "user":
            return self._languages.get(turn.id)
        foreign = (phrase for phrase in reversed(self._phrases) if phrase.language != "en")
        return next((it.language for it in foreign if turn.text.endswith(it.text.strip())), None)

    def _shown(self, turn: Turn) -> dict[str, object]:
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


def _live(reply: _Reply) -> dict[str, object]:
    """Cut here, as the browser counts characters in another way."""
    heard = reply.text[: reply.heard]
    return {"heard": heard, "unheard": reply.text[len(heard) :], "paused": reply.paused}
