"""Turns events into the lines of the console. A reply is shown only once it is released."""

from dataclasses import dataclass
from typing import Literal

from schemas.base import Event
from schemas.conversation import Turn, TurnRecorded, TurnTraced
from schemas.hearing import PartialTranscript, SpeechDismissed, UserFinishedSpeaking, UserTyped
from schemas.replies import ReplyFinished, ReplyOpened
from schemas.system import Heartbeat, Notice
from schemas.turn_state import TurnStateChanged
from services.cli.output import advice, one_line
from services.runtime.turn_state import ReplyBuffer

HEARD_CHARACTERS = 50  # enough of an interrupted reply to find the place
_LABELS = {"you": "you> ", "deskmate": "deskmate> ", "aside": " " * 10, "note": "", "warning": "! "}


@dataclass(frozen=True)
class ConsoleLine:
    kind: Literal["you", "deskmate", "aside", "note", "warning"]
    text: str

    def __str__(self) -> str:
        shown = advice if self.kind in ("note", "warning") else one_line
        return _LABELS[self.kind] + shown(self.text)


class Dialogue:
    inputs = (
        *(PartialTranscript, SpeechDismissed, UserFinishedSpeaking, UserTyped),
        *(*ReplyBuffer.inputs, TurnStateChanged),
        *(TurnRecorded, TurnTraced, Heartbeat, Notice),
    )

    def __init__(self) -> None:
        self._partial = ""
        self._committed_segment = -1
        self._reply = ReplyBuffer()
        self._reply_was_released = self._reply_was_printed = False
        self._footnotes: list[ConsoleLine] = []  # printed after the reply's text
        self._unavailable_reasons: dict[str, str] = {}
        self._last_notice = ""

    @property
    def live(self) -> list[ConsoleLine]:
        """What is still being said, by either side."""
        is_live = self._reply_was_released and not self._reply_was_printed
        lines = [ConsoleLine("deskmate", self._reply.text)] if is_live else []
        return [*lines, ConsoleLine("you", f"{self._partial} …")] if self._partial else lines

    def handle(self, event: Event) -> list[ConsoleLine]:
        """Returns the lines that this event completes."""
        match event:
            case PartialTranscript() if event.segment > self._committed_segment:
                self._partial = event.text
            case SpeechDismissed():
                self._partial, self._committed_segment = "", event.segment
            case UserFinishedSpeaking():
                self._partial, self._committed_segment = "", event.segment
                return [*self._flush_reply(), ConsoleLine("you", event.text)]
            case UserTyped():
                return [*self._flush_reply(), ConsoleLine("you", event.text)]
            case TurnRecorded(turn=Turn(role="assistant") as turn):
                # Without a voice, a reply can be released and end between two turn states.
                self._reply_was_released |= turn.id == self._reply.id
                marks = [_interruption(turn.heard or "")] if turn.interrupted else []
                return [*self._flush_reply(), *marks]
            case Notice() if event.text != self._last_notice:
                self._last_notice = event.text
                return [ConsoleLine("warning", event.text)]
            case Heartbeat():
                return self._handle_heartbeat(event)
            case _:
                return self._handle_reply_event(event)
        return []

    def _handle_reply_event(self, event: Event) -> list[ConsoleLine]:
        reply, lines = self._reply, []
        match event:
            case ReplyOpened():
                lines = self._flush_reply()
                self._reply_was_released = self._reply_was_printed = False
                self._footnotes = []
            case TurnStateChanged() if event.reply_id != reply.id:
                return self._flush_reply()
            case TurnStateChanged():
                self._reply_was_released = reply.is_released(event)
            case ReplyFinished(reply_id=reply.id) if event.error:
                if event.error != self._last_notice:
                    self._last_notice = event.error
                    self._footnotes.append(ConsoleLine("warning", event.error))
            case TurnTraced(reply_id=reply.id):
                self._footnotes.append(ConsoleLine("aside", f"[{event.latency_ms:.0f} ms]"))
        reply.handle(event)
        return self._flush_reply() if reply.finished or self._reply_was_printed else lines

    def _flush_reply(self) -> list[ConsoleLine]:
        """Returns the lines of a released reply that have not been printed yet."""
        if not self._reply_was_released:
            return []
        lines, self._footnotes = self._footnotes, []
        if self._reply.text.strip() and not self._reply_was_printed:
            lines.insert(0, ConsoleLine("deskmate", self._reply.text))
        self._reply_was_printed = True
        return lines

    def _handle_heartbeat(self, beat: Heartbeat) -> list[ConsoleLine]:
        if (
            beat.state == "unavailable"
            and self._unavailable_reasons.get(beat.service) != beat.detail
        ):
            fix = (
                "" if beat.detail in self._unavailable_reasons.values() else beat.detail
            )  # once is enough
            self._unavailable_reasons[beat.service] = beat.detail
            return [ConsoleLine("warning", f"{beat.service} is unavailable. {fix}")]
        if beat.state == "ready" and self._unavailable_reasons.pop(beat.service, None) is not None:
            return [ConsoleLine("aside", f"[{beat.service} is back]")]
        return []


def _interruption(heard: str) -> ConsoleLine:
    heard = heard.strip()
    if len(heard) > HEARD_CHARACTERS:
        heard = "…" + heard[-HEARD_CHARACTERS:].split(maxsplit=1)[-1]
    return ConsoleLine(
        "aside", f'[interrupted after "{heard}"]' if heard else "[interrupted unheard]"
    )
