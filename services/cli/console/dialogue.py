"""The conversation as the user reads it. Events in, lines out; nothing unreleased is shown."""

from dataclasses import dataclass, field
from typing import Literal

from schemas.base import Event
from schemas.conversation import Turn, TurnRecorded, TurnTraced
from schemas.hearing import PartialTranscript, SpeechDismissed, UserFinishedSpeaking, UserTyped
from schemas.replies import ReplyCancelled, ReplyFinished, ReplyOpened, ReplyReleased, ReplyText
from schemas.system import Heartbeat, Notice
from services.cli.output import advice, one_line

HEARD_CHARACTERS = 50  # enough of an interrupted reply to find the place
_LABELS = {"you": "you> ", "deskmate": "deskmate> ", "aside": " " * 10, "note": "", "warning": "! "}


@dataclass(frozen=True)
class ConsoleLine:
    kind: Literal["you", "deskmate", "aside", "note", "warning"]
    text: str

    def __str__(self) -> str:
        shown = advice if self.kind in ("note", "warning") else one_line
        return _LABELS[self.kind] + shown(self.text)


@dataclass
class _Reply:
    id: str | None = None
    text: str = ""
    released: bool = False
    finished: bool = False
    shown: bool = False
    afterwords: list[ConsoleLine] = field(default_factory=list)


class Dialogue:
    inputs = (
        *(PartialTranscript, SpeechDismissed, UserFinishedSpeaking, UserTyped),
        *(ReplyOpened, ReplyText, ReplyFinished, ReplyReleased, ReplyCancelled),
        *(TurnRecorded, TurnTraced, Heartbeat, Notice),
    )

    def __init__(self) -> None:
        self._partial = ""
        self._settled_segment = -1
        self._reply = _Reply()
        self._faults: dict[str, str] = {}
        self._last_notice = ""

    @property
    def live(self) -> list[ConsoleLine]:
        """What is still being said, by either side."""
        reply = self._reply
        lines = [ConsoleLine("deskmate", reply.text)] if reply.released and not reply.shown else []
        return [*lines, ConsoleLine("you", f"{self._partial} …")] if self._partial else lines

    def take(self, event: Event) -> list[ConsoleLine]:
        """The lines that this event completes."""
        match event:
            case PartialTranscript() if event.segment > self._settled_segment:
                self._partial = event.text
            case SpeechDismissed():
                self._partial, self._settled_segment = "", event.segment
            case UserFinishedSpeaking():
                self._partial, self._settled_segment = "", event.segment
                return [*self._show_reply(), ConsoleLine("you", event.text)]
            case UserTyped():
                return [*self._show_reply(), ConsoleLine("you", event.text)]
            case TurnRecorded(turn=Turn(role="assistant", interrupted=True) as turn):
                return [*self._show_reply(), _interruption(turn.heard or "")]
            case Notice() if event.text != self._last_notice:
                self._last_notice = event.text
                return [ConsoleLine("warning", event.text)]
            case Heartbeat():
                return self._note_health(event)
            case _:
                return self._follow_reply(event)
        return []

    def _follow_reply(self, event: Event) -> list[ConsoleLine]:
        reply = self._reply
        match event:
            case ReplyOpened():
                lines = self._show_reply()
                self._reply = _Reply(event.reply_id)
                return lines
            case ReplyCancelled(reply_id=reply.id):
                return self._show_reply()
            case ReplyText(reply_id=reply.id):
                reply.text += event.text
            case ReplyReleased(reply_id=reply.id):
                reply.released = True
            case ReplyFinished(reply_id=reply.id):
                reply.finished = True
                if event.error and event.error != self._last_notice:
                    self._last_notice = event.error
                    reply.afterwords.append(ConsoleLine("warning", event.error))
            case TurnTraced(reply_id=reply.id):
                reply.afterwords.append(ConsoleLine("aside", f"[{event.latency_ms:.0f} ms]"))
        return self._show_reply() if reply.finished or reply.shown else []

    def _show_reply(self) -> list[ConsoleLine]:
        reply = self._reply
        if not reply.released:
            return []
        lines = (
            [ConsoleLine("deskmate", reply.text)] if reply.text.strip() and not reply.shown else []
        )
        lines += reply.afterwords
        reply.shown, reply.afterwords = True, []
        return lines

    def _note_health(self, beat: Heartbeat) -> list[ConsoleLine]:
        if beat.state == "unavailable" and self._faults.get(beat.service) != beat.detail:
            cure = "" if beat.detail in self._faults.values() else beat.detail  # once is enough
            self._faults[beat.service] = beat.detail
            return [ConsoleLine("warning", f"{beat.service} is unavailable. {cure}")]
        if beat.state == "ready" and self._faults.pop(beat.service, None) is not None:
            return [ConsoleLine("aside", f"[{beat.service} is back]")]
        return []


def _interruption(heard: str) -> ConsoleLine:
    heard = heard.strip()
    if len(heard) > HEARD_CHARACTERS:
        heard = "…" + heard[-HEARD_CHARACTERS:].split(maxsplit=1)[-1]
    return ConsoleLine(
        "aside", f'[interrupted after "{heard}"]' if heard else "[interrupted unheard]"
    )
