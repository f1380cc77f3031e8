"""The user's turn while it is open: its words so far, and when it may count as over."""

from dataclasses import dataclass, field
from typing import Self

from services.broker.replies.reply import Reply
from services.broker.turn_taking import words
from services.broker.turn_taking.endpointing import Endpointing
from services.runtime.hosts import chat_place
from services.runtime.settings import Settings

# How long to wait for the next event from `audio` or `asr`: normally, and after one has restarted.
TIMEOUT_S, TIMEOUT_AFTER_RESTART_S = 15.0, 2.0
MAX_LOCAL_REQUESTS, MAX_PAID_REQUESTS = 100, 2  # speculative requests per turn


@dataclass(frozen=True)
class PreemptiveGeneration:
    """How freely the model may be asked before a turn is known to be over."""

    max_per_turn: int
    on_partials: bool

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """A discarded request costs money on a paid server, and CPU time on the embedded one."""
        place = chat_place(settings)
        default = MAX_PAID_REQUESTS if place == "remote" else MAX_LOCAL_REQUESTS
        return cls(
            max_per_turn=default
            if settings.guesses_per_turn is None
            else settings.guesses_per_turn,
            on_partials=place == "local",
        )


@dataclass
class UserTurn:
    endpointing: Endpointing
    turn_id: str
    segment: int
    updated_at: float
    started_at: float
    maybe_echo: bool = False
    ended_at: float | None = None  # None while a segment is open
    is_final: bool = False  # the text covers all that was said
    sounds_over: float | None = None
    earlier_half: str = ""  # text that was wrongly committed as a whole turn
    interrupted_reply: Reply | None = None  # the reply that this turn interrupted
    held: bool = False  # the push-to-talk key is down, so no pause ends the turn
    key_released_at: float | None = None
    requests: int = 0
    stages: dict[str, float] = field(default_factory=dict)
    _texts: dict[int, str] = field(default_factory=dict)  # by the first segment of each
    _had_words: bool = False
    _timeout_s: float = TIMEOUT_S

    @property
    def new_text(self) -> str:
        return " ".join(filter(None, self._texts.values()))

    @property
    def text(self) -> str:
        return words.continued(self.earlier_half, self.new_text)

    def is_worth_speculating(self, preemptive: PreemptiveGeneration) -> bool:
        if (
            self.ended_at is None
            or self.requests >= preemptive.max_per_turn
            or self.endpointing.dangles(self.text)
        ):
            return False
        return self.is_final or (preemptive.on_partials and words.reads_finished(self.text))

    @property
    def wants_silence(self) -> bool:
        """Whether the user only asked for the reply to stop, which needs no answer.

        "Never mind" during a confirmation does need one, because it undoes the action.
        """
        if not self.interrupted_reply or (
            self.interrupted_reply.results and words.is_never_mind(self.text)
        ):
            return False
        return words.is_stop(self.text)

    def continue_turn(self, turn_id: str, earlier_half: str, requests: int) -> None:
        self.turn_id, self.earlier_half, self.requests = turn_id, earlier_half, requests

    def handle_key(self, is_down: bool, now: float) -> None:
        self.held, self.key_released_at, self.updated_at = is_down, None if is_down else now, now

    def shorten_timeout(self) -> None:
        self._timeout_s = TIMEOUT_AFTER_RESTART_S

    def start_segment(self, segment: int, now: float) -> None:
        if self.ended_at is not None and self._had_words:
            seemed_over = self.endpointing.seems_over(self.new_text, self.sounds_over)
            self.endpointing.record_pause(now - self.ended_at, seemed_over)
        self.segment, self.updated_at = segment, now
        self.ended_at, self.is_final, self.sounds_over = None, False, None

    def pause(self, silence_s: float, now: float) -> None:
        self.ended_at, self.updated_at = now - silence_s, now
        self.stages["pause"] = now

    def add_transcript(
        self, first_segment: int, segment: int, text: str, final: bool, now: float
    ) -> None:
        """A transcript replaces earlier ones for the same segments, and follows the others."""
        if segment > self.segment:
            self.start_segment(segment, now)
        # A noise after a sentence can make the recogniser return no text, so keep the earlier
        # words.
        if text or not self._had_words:
            self._texts = {at: old for at, old in self._texts.items() if at < first_segment}
            self._texts[first_segment] = text
        self._had_words |= final and bool(text)
        self.updated_at = now
        if final and segment == self.segment:
            self.is_final = True
            self.stages["transcript"] = now
            if self.ended_at is None:
                self.ended_at = now

    @property
    def over_at(self) -> float:
        if self.held or self.ended_at is None or not self.is_final:
            return self.updated_at + self._timeout_s
        if self.key_released_at is not None:
            return self.key_released_at
        return self.ended_at + self.endpointing.silence_needed(self.new_text, self.sounds_over)
