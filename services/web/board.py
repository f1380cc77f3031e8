"""All that the page shows, as named panels. Events and a time go in, and nothing else happens.

A panel is replaced whole and never changed in place, so a page that has missed any number of
changes catches up with one message. To show something new, add its event and its panel here.
"""

from collections.abc import Iterable

from schemas.base import Event
from schemas.call import CallChanged
from schemas.hearing import MAX_TYPED_CHARACTERS
from schemas.jobs import JobsChanged
from schemas.replies import ReplyFinished
from schemas.system import Heartbeat, Notice
from schemas.translation import TranslateModeChanged, TranslationChunk
from schemas.triggers import TriggersChanged
from schemas.usage import UsageChanged
from services.runtime.shell import HEARTBEAT_S, HUB_HOST
from services.web.talk import Talk

MOST_NOTICES = 5
SILENT_S = 3.5 * HEARTBEAT_S
_MEDIA = {"audio": "audio", "vision": "video"}  # whose calls each service may take
FIRST_BEAT_S = 20.0  # a service imports its libraries before it first beats


class Board:
    inputs = (
        *Talk.inputs,
        *(JobsChanged, TriggersChanged, UsageChanged, TranslateModeChanged, CallChanged),
        *(Heartbeat, Notice, ReplyFinished),
    )

    def __init__(self, services: Iterable[str], token_cap: int, now: float) -> None:
        self._talk = Talk()
        self._notices: list[str] = []
        self._health = {name: {"state": "starting", "detail": ""} for name in services}
        self._silent_at = dict.fromkeys(self._health, now + FIRST_BEAT_S)
        self._hub_pid: int | None = None
        self._interpreting = TranslateModeChanged(on=False)
        self._phrase: str | None = None  # the latest, which may still be waiting for the floor
        self._calls: dict[str, CallChanged] = {}
        self._held: dict[str, object] = {
            "limits": {"typed_characters": MAX_TYPED_CHARACTERS, "token_cap": token_cap},
            "triggers": (),
            "jobs": (),
            "drawings": (),
            "usage": UsageChanged(totals=(), costs={}),
        }

    @property
    def panels(self) -> dict[str, object]:
        mode, phrase = self._interpreting, self._phrase
        return self._held | {
            "turns": self._talk.turns,
            "live": self._talk.live,
            "interpreting": {"language": mode.language, "phrase": phrase} if mode.on else None,
            "calls": self._calls,
            "health": self._health,
            "notices": self._notices,
        }

    @property
    def due(self) -> float | None:
        return min(self._silent_at.values(), default=None)

    def take(self, event: Event, now: float) -> None:
        match event:
            case JobsChanged():
                self._held |= {"jobs": event.running, "drawings": event.drawings}
            case TriggersChanged():
                self._held["triggers"] = event.triggers
            case UsageChanged():
                self._held["usage"] = event
            case CallChanged():
                self._calls = self._calls | {event.medium: event}
            case TranslateModeChanged():
                self._interpreting = event
                self._phrase = self._phrase if event.on else None
            case TranslationChunk():
                self._phrase = event.text or self._phrase
                self._talk.take(event)
            case Heartbeat():
                self._note_heartbeat(event, now)
            case Notice(text=text) | ReplyFinished(error=str(text)):
                self.dismiss(text)
                self._notices = [*self._notices, text][-MOST_NOTICES:]
            case _:
                self._talk.take(event)

    def tick(self, now: float) -> None:
        for name in [name for name, at in self._silent_at.items() if at <= now]:
            del self._silent_at[name]
            self._set_health(name, "silent", f"If this lasts, see `deskmate logs {name}`.")

    def dismiss(self, notice: str) -> None:
        self._notices = [text for text in self._notices if text != notice]

    def _note_heartbeat(self, beat: Heartbeat, now: float) -> None:
        self._silent_at[beat.service] = now + SILENT_S
        self._set_health(beat.service, beat.state, beat.detail)
        if beat.state == "starting":  # it may come back with another device
            gone = _MEDIA.get(beat.service)
            self._calls = {medium: it for medium, it in self._calls.items() if medium != gone}
        if beat.service == HUB_HOST:
            if self._hub_pid not in (None, beat.pid):
                self._talk.drop_live()
            self._hub_pid = beat.pid

    def _set_health(self, name: str, state: str, detail: str) -> None:
        self._health = self._health | {name: {"state": state, "detail": detail}}
