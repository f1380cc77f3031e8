"""Decides when the microphone counts.

Frames reach the segments only while the gate is open. So what is said while it is shut is in no
event and no look-back, and does not make a reply give way.

    mode           opens                          shuts
    vad            at once                        never
    push-to-talk   at a press                     at the release, or at the key's deadline
    wake-word      after the phrase, or a press   once the talk has lapsed

Muting shuts it and keeps it shut.
"""

from collections import deque
from collections.abc import Callable

from schemas.base import Event
from schemas.listening import ListeningChanged, ListeningRequested, WakePhraseRepeated
from schemas.system import StateRequested
from services.audio.frames import frames
from services.audio.segments import Moment, Segments
from services.audio.wake_word.buffer import WakeWordBuffer, WakeWordResult, WakeWordSearch
from services.runtime.bus import QUEUE_LIMIT
from services.runtime.service import Publish

KEY_SILENCE = frames(12)  # a key left down is lifted before the broker gives up on the turn
KEY_LONGEST = frames(120)  # however much is said: it may be a radio
FOLLOW_UP = frames(8)  # awake after the last word of either side
THINKING = frames(60)  # and meanwhile for a reply that makes no sound yet


class MicrophoneGate:
    def __init__(
        self,
        state: ListeningChanged,
        first_segment: int,
        latency_s: float,
        publish: Publish,
        chime: Callable[[], None],
    ) -> None:
        self._state = state
        self._segments = Segments(first_segment, latency_s, publish)
        self._publish = publish
        self._chime = chime
        self._requests: deque[tuple[int, ListeningRequested]] = deque(maxlen=QUEUE_LIMIT)
        self._now = self._opened_at = self._lapses_at = self._sounded_at = 0
        self._vigil: WakeWordBuffer | None = None
        self._rest()

    @property
    def is_open(self) -> bool:
        return self._state.open

    def set_latency(self, latency_s: float) -> None:
        self._segments.latency_s = latency_s

    def handle(self, event: Event | WakeWordResult) -> None:
        match event:
            case ListeningRequested():
                # Sound arrives late, and is judged by how things stood when it was made.
                self._requests.append((self._now + frames(self._segments.latency_s), event))
            case StateRequested():
                self._publish(self._state)
            case WakePhraseRepeated() if self.is_open:
                self._chime()
            case WakeWordResult() if self._vigil:
                if (moments := self._vigil.after_phrase(event)) is not None:
                    self._wake(moments)

    def step(self, moment: Moment, replying: bool) -> None:
        while self._requests and self._requests[0][0] <= self._now:
            self._grant(self._requests.popleft()[1])
        self._now += 1
        if self._vigil:
            self._vigil.hear(moment)
        elif self._state.open:
            self._segments.step(moment)
            if self._state.mode != "vad" and self._has_lapsed(moment, replying):
                self._rest()
                self._publish(self._state)

    def next_search(self) -> WakeWordSearch | None:
        """Its `WakeWordResult` is to be handed back."""
        return self._vigil.next_search() if self._vigil else None

    def end(self) -> None:
        """The device is gone, and no pause or release will come."""
        was = self._state
        self._rest()
        if self._state != was:
            self._publish(self._state)

    def _grant(self, request: ListeningRequested) -> None:
        was = self._state
        self._state = was.model_copy(
            update=request.model_dump(include={"mode", "muted"}, exclude_none=True)
        )
        if self._state != was:
            self._rest()
        if request.talking is False and self._state.key_is_down:
            self._rest()
        elif request.talking and not self.is_open and not self._state.muted:
            if self._vigil:
                self._chime()
            self._open()
        self._publish(self._state)

    def _wake(self, since_phrase: list[Moment]) -> None:
        self._open()
        self._publish(self._state)
        for count, moment in enumerate(since_phrase, 1):
            self._segments.step(moment, age=len(since_phrase) - count)
        if not any(moment.speaking for moment in since_phrase):
            self._chime()

    def _open(self) -> None:
        self._state = self._state.model_copy(update={"open": True})
        self._vigil = None
        self._opened_at = self._now
        self._put_off_lapse()

    def _rest(self) -> None:
        """Be as the mode is when nobody has done anything."""
        self._segments.end()
        mode = None if self._state.muted else self._state.mode
        self._state = self._state.model_copy(update={"open": mode == "vad"})
        self._vigil = WakeWordBuffer() if mode == "wake-word" else None

    def _put_off_lapse(self) -> None:
        self._sounded_at = self._now
        self._lapses_at = self._now + (KEY_SILENCE if self._state.key_is_down else FOLLOW_UP)

    def _has_lapsed(self, moment: Moment, replying: bool) -> bool:
        if moment.speaking:
            self._put_off_lapse()
        if self._state.key_is_down:
            return self._now >= min(self._lapses_at, self._opened_at + KEY_LONGEST)
        # A reply only stops the clock. If it wound it back, a repeating timer would keep it awake.
        if replying and moment.played.any():
            self._sounded_at = self._now
        if replying and self._now - self._sounded_at < THINKING:
            self._lapses_at += 1
        return self._now >= self._lapses_at
