"""The user's turn while it is open: its words so far, and when it may count as over."""

from dataclasses import dataclass, field

from services.broker.endings import Endings

# Partials come twice a second, so after this long with nothing, `audio` or `asr` is gone.
ABANDONED_S = 4.0


@dataclass
class Speech:
    endings: Endings
    turn_id: str
    segment: int
    heard_of_at: float
    started_at: float
    maybe_echo: bool = False
    ended_at: float | None = None  # None while a segment is open
    is_final: bool = False  # the text covers all that was said
    is_phrase: bool = False  # the text runs up to a pause, so its last word is whole
    sounds_over: float | None = None
    earlier_half: str = ""  # already taken for a whole turn, wrongly
    interrupted_a_reply: bool = False
    requests: int = 0
    stages: dict[str, float] = field(default_factory=dict)
    _texts: dict[int, str] = field(default_factory=dict)  # by the first segment of each
    _had_words: bool = False

    @property
    def new_text(self) -> str:
        return " ".join(filter(None, self._texts.values()))

    @property
    def text(self) -> str:
        return f"{self.earlier_half} {self.new_text}".strip()

    def go_on(self, segment: int, now: float) -> None:
        if self.ended_at is not None and self._had_words:
            self.endings.note_pause(now - self.ended_at)
        self.segment, self.heard_of_at = segment, now
        self.ended_at, self.is_final, self.sounds_over = None, False, None

    def pause(self, silence_s: float, now: float) -> None:
        self.ended_at, self.heard_of_at = now - silence_s, now
        self.stages["pause"] = now

    def read(self, first_segment: int, segment: int, text: str, final: bool, now: float) -> None:
        """A transcript replaces those that it covers, and follows the others."""
        if segment > self.segment:
            self.go_on(segment, now)
        # A noise after a sentence can make the whole of it seem not to be speech.
        if text or not self._had_words:
            self._texts = {at: old for at, old in self._texts.items() if at < first_segment}
            self._texts[first_segment] = text
        self._had_words |= final and bool(text)
        self.heard_of_at, self.is_phrase = now, final
        if final and segment == self.segment:
            self.is_final = True
            self.stages["transcript"] = now
            if self.ended_at is None:
                self.ended_at = now

    @property
    def over_at(self) -> float:
        if self.ended_at is None or not self.is_final:
            return self.heard_of_at + ABANDONED_S
        return self.ended_at + self.endings.silence_needed(self.new_text, self.sounds_over)
