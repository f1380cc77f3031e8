"""Decides when microphone audio is passed on, according to the input mode.

Frames reach the segments only while the gate is open. Speech while it is closed appears in no
event and no look-back, and does not interrupt a reply.

    mode           opens                          closes
    vad            at once                        never
    push-to-talk   at a press                     at the release, or at the key's deadline
    wake-word      after the phrase, or a press   when the conversation times out

Muting closes the gate and keeps it closed.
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

# After this much silence a held key is released, before the broker abandons the turn.
KEY_SILENCE = frames(12)
KEY_LONGEST = frames(120)  # the limit even if speech goes on, since the speech may be a radio
FOLLOW_UP = frames(8)  # how long the gate stays open after either side's last word
REPLY_WAIT = frames(60)  # how long a reply that is still silent can delay the timeout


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
        self._now = self._opened_at = self._closes_at = self._sounded_at = 0
        self._wake_buffer: WakeWordBuffer | None = None
        self._reset()

    @property
    def is_open(self) -> bool:
        return self._state.open

    def set_latency(self, latency_s: float) -> None:
        self._segments.latency_s = latency_s

    def handle(self, event: Event | WakeWordResult) -> None:
        match event:
            case ListeningRequested():
                # Audio arrives late by the input latency. The request is delayed by as much, so
                # that each frame is gated by the state at the time when it was recorded.
                self._requests.append((self._now + frames(self._segments.latency_s), event))
            case StateRequested():
                self._publish(self._state)
            case WakePhraseRepeated() if self.is_open:
                self._chime()
            case WakeWordResult() if self._wake_buffer:
                if (moments := self._wake_buffer.after_phrase(event)) is not None:
                    self._wake(moments)

    def step(self, moment: Moment, replying: bool) -> None:
        while self._requests and self._requests[0][0] <= self._now:
            self._apply(self._requests.popleft()[1])
        self._now += 1
        if self._wake_buffer:
            self._wake_buffer.add(moment)
        elif self._state.open:
            self._segments.step(moment)
            if self._state.mode != "vad" and self._has_timed_out(moment, replying):
                self._reset()
                self._publish(self._state)

    def next_search(self) -> WakeWordSearch | None:
        """The next audio to search for the wake phrase. Pass the result to `handle`."""
        return self._wake_buffer.next_search() if self._wake_buffer else None

    def end(self) -> None:
        """Resets the gate when the device closes, since no pause or key release will follow."""
        previous = self._state
        self._reset()
        if self._state != previous:
            self._publish(self._state)

    def _apply(self, request: ListeningRequested) -> None:
        previous = self._state
        self._state = previous.model_copy(
            update=request.model_dump(include={"mode", "muted"}, exclude_none=True)
        )
        if self._state != previous:
            self._reset()
        if request.talking is False and self._state.key_is_down:
            self._reset()
        elif request.talking and not self.is_open and not self._state.muted:
            if self._wake_buffer:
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
        self._wake_buffer = None
        self._opened_at = self._now
        self._extend_deadline()

    def _reset(self) -> None:
        """Returns to the idle state of the current mode."""
        self._segments.end()
        mode = None if self._state.muted else self._state.mode
        self._state = self._state.model_copy(update={"open": mode == "vad"})
        self._wake_buffer = WakeWordBuffer() if mode == "wake-word" else None

    def _extend_deadline(self) -> None:
        self._sounded_at = self._now
        self._closes_at = self._now + (KEY_SILENCE if self._state.key_is_down else FOLLOW_UP)

    def _has_timed_out(self, moment: Moment, replying: bool) -> bool:
        if moment.speaking:
            self._extend_deadline()
        if self._state.key_is_down:
            return self._now >= min(self._closes_at, self._opened_at + KEY_LONGEST)
        # A reply pauses the timeout but does not restart it. Otherwise a repeating timer would keep
        # the gate open for ever.
        if replying and moment.played.any():
            self._sounded_at = self._now
        if replying and self._now - self._sounded_at < REPLY_WAIT:
            self._closes_at += 1
        return self._now >= self._closes_at
