"""Everything that the page shows, as named panels that are built from events, with no I/O.

A panel is replaced whole and never changed in place, so a page that has missed any number of
changes catches up with one message. To show something new, add its event and its panel here.
"""

from schemas.base import Event
from schemas.call import CallChanged
from schemas.facts import FactsChanged
from schemas.hearing import MAX_TYPED_CHARACTERS
from schemas.jobs import JobsChanged
from schemas.listening import ListeningChanged
from schemas.machines import MachinesChanged
from schemas.replies import ReplyFinished
from schemas.settings import SettingsChanged
from schemas.system import Heartbeat, Notice
from schemas.translation import TranslateModeChanged, TranslationChunk
from schemas.triggers import AlertsChanged, TriggersChanged
from schemas.usage import UsageChanged
from services.runtime.processes import HUB_HOST
from services.web.service_list import ServiceList
from services.web.transcript import Transcript

MAX_NOTICES = 5
_MEDIA = {"audio": "audio", "vision": "video"}  # the medium of the calls that each service takes


class Panels:
    inputs = (
        *Transcript.inputs,
        *(JobsChanged, TriggersChanged, UsageChanged, TranslateModeChanged, CallChanged),
        *(AlertsChanged, FactsChanged, ListeningChanged, Notice),
        *(Heartbeat, MachinesChanged, SettingsChanged),
    )

    def __init__(self, service_list: ServiceList, token_cap: int) -> None:
        self._service_list = service_list
        self._transcript = Transcript()
        self._notices: list[str] = []
        self._hub_pid: int | None = None
        self._interpreting = TranslateModeChanged(on=False)
        self._phrase: str | None = None  # the latest translation, which may not be spoken yet
        self._calls: dict[str, CallChanged | None] = {}  # None once its process is gone
        self._stored: dict[str, object] = {
            "limits": {"typed_characters": MAX_TYPED_CHARACTERS, "token_cap": token_cap},
            "listening": None,
            "facts": (),
            "triggers": (),
            "alerts": (),
            "jobs": (),
            "drawings": (),
            "usage": UsageChanged(totals=(), costs={}),
        }

    @property
    def panels(self) -> dict[str, object]:
        mode, phrase = self._interpreting, self._phrase
        on_call = {
            it: m for it, m in _MEDIA.items() if it in self._service_list and self._calls.get(m)
        }
        return self._stored | {
            "turns": self._transcript.turns,
            "live": self._transcript.live,
            "interpreting": {"language": mode.language, "phrase": phrase} if mode.on else None,
            "calls": {m: it if m in on_call.values() else None for m, it in self._calls.items()},
            "health": self._service_list.health(on_call),
            "outflows": self._service_list.outflows,
            "notices": self._notices,
        }

    def handle(self, event: Event, now: float) -> None:
        match event:
            case JobsChanged():
                self._stored |= {"jobs": event.running, "drawings": event.drawings}
            case TriggersChanged():
                self._stored["triggers"] = event.triggers
            case AlertsChanged():
                self._stored["alerts"] = tuple(it for it in event.alerts if it.state != "answered")
            case UsageChanged():
                self._stored["usage"] = event
            case FactsChanged():
                self._stored["facts"] = event.facts
            case ListeningChanged():
                self._stored["listening"] = event
            case MachinesChanged():
                self._service_list.set_machines(event.machines)
            case SettingsChanged():
                for name in event.stopping:
                    self._service_list.drop(name)
            case CallChanged():
                self._calls = self._calls | {event.medium: event}
            case TranslateModeChanged():
                self._interpreting = event
                self._phrase = self._phrase if event.on else None
            case TranslationChunk():
                self._phrase = event.text or self._phrase
                self._transcript.handle(event)
            case Heartbeat():
                self._handle_heartbeat(event, now)
            case Notice(text=text) | ReplyFinished(error=str(text)):
                self.dismiss(text)
                self._notices = [*self._notices, text][-MAX_NOTICES:]
            case _:
                self._transcript.handle(event)

    def dismiss(self, notice: str) -> None:
        self._notices = [text for text in self._notices if text != notice]

    def _handle_heartbeat(self, beat: Heartbeat, now: float) -> None:
        self._service_list.record(beat, now)
        if beat.state == "starting" and (medium := _MEDIA.get(beat.service)) in self._calls:
            self._calls = self._calls | {medium: None}  # it may come back with another device
        if beat.service == HUB_HOST:
            if self._hub_pid not in (None, beat.pid):
                self._transcript.drop_live()
            self._hub_pid = beat.pid
