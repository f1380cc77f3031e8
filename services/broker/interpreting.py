"""Translate mode. Phrases are spoken in English until the user finishes a turn in English.

While the mode is on, the turn state machine gets no speech events, so the user's voice never pauses
a translation.
"""

import re
from collections import deque

from schemas.base import Event
from schemas.hearing import FinalTranscript, UserPaused, UserStartedSpeaking
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from schemas.translation import (
    NOT_DOWNLOADED,
    STILL_DOWNLOADING,
    TranslateModeChanged,
    TranslationChunk,
    TranslationFailed,
)
from services.broker.turn_taking import words
from services.runtime.service import Publish
from services.text.words import normalise

TURN_END_S = 1.4
CHUNK_FRESH_S = 600.0  # long enough that a backlog is spoken, not dropped
# Fewer English words at the end of a foreign turn are loanwords, not a change of language.
SWITCH_WORDS = 4
_STOP_REQUEST = re.compile(
    r"\b(stop|done|enough|finished|end|quit|no more)\b.*\b(translat|interpret)"
)


class InterpretingMode:
    def __init__(self, mode: TranslateModeChanged, emit: Publish) -> None:
        self.mode = mode
        self._emit = emit
        self._spoken: deque[str] = deque(maxlen=3)
        self._segment = self._read_through = -1
        self.quiet_since: float | None = None
        self._maybe_echo = False
        self._english: list[str] = []  # this turn's phrases since its last foreign one
        self._foreign = False  # whether this turn has had a foreign phrase

    @property
    def due(self) -> float | None:
        if self.quiet_since is None or self._read_through < self._segment:
            return None
        return self.quiet_since + TURN_END_S

    def switch(self, on: bool, language: str | None = None) -> None:
        self.mode = TranslateModeChanged(on=on, language=language)
        self.quiet_since = None
        self._begin_turn()
        self._emit(self.mode)

    def record_spoken(self, text: str) -> None:
        self._spoken.append(text)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case UserStartedSpeaking():
                caught_up = self._read_through >= self._segment
                self._maybe_echo = event.maybe_echo or (self._maybe_echo and not caught_up)
                self._segment, self.quiet_since = event.segment, None
            case UserPaused():
                self.quiet_since = now - event.silence_s
            case TranslationChunk():
                self._read_through = event.segment
                if event.text:
                    self._handle_chunk(event)
            case TranslationFailed():
                self.switch(on=False)
                causes = filter(event.error.startswith, (STILL_DOWNLOADING, NOT_DOWNLOADED))
                text = next(causes, "Sorry, I can't interpret right now.")
                if detail := event.error.removeprefix(text).strip():
                    self._emit(Notice(text=detail))
                self._emit(AnnouncementRequested(text=text, notice=True))

    def tick(self, now: float) -> FinalTranscript | None:
        """Return the English turn that ends the mode, if it just finished and needs an answer."""
        if (due := self.due) is None or now < due:
            return None
        self.quiet_since = None
        english = " ".join(self._english)
        if not english or (self._foreign and len(english.split()) < SWITCH_WORDS):
            self._pass_on("")
            self._begin_turn()
            return None
        self.switch(on=False)
        if _STOP_REQUEST.search(normalise(english)):
            self._emit(AnnouncementRequested(text="Okay, I've stopped translating.", notice=True))
            return None
        return FinalTranscript(first_segment=self._segment, segment=self._segment, text=english)

    def _handle_chunk(self, chunk: TranslationChunk) -> None:
        if chunk.language != "en":
            self._foreign = True
            self._pass_on(chunk.text)
        elif not (self._maybe_echo and words.is_echo(chunk.text, " ".join(self._spoken))):
            self._english.append(chunk.text)

    def _pass_on(self, translation: str) -> None:
        """Announce a translation, with any English that came before it in the same turn."""
        text, self._english = " ".join([*self._english, translation]).strip(), []
        if text:
            self._emit(AnnouncementRequested(text=text, fresh_for_s=CHUNK_FRESH_S))

    def _begin_turn(self) -> None:
        self._english, self._foreign = [], False
