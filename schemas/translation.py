"""Live interpreting into English."""

from typing import Literal

from schemas.base import Event

# Errors that begin with one of these are explained aloud, in these words.
STILL_DOWNLOADING = "Sorry, I can't interpret yet. That part is still downloading. Try again soon."
NOT_DOWNLOADED = "Sorry, I can't interpret yet. That part is missing. Restart me to download it."


class TranslateModeChanged(Event):
    """Sent after each change and on `state_requested`."""

    type: Literal["translate_mode_changed"] = "translate_mode_changed"
    on: bool
    language: str | None = None  # a Whisper language code; None means detect the language


class TranslationChunk(Event):
    """One phrase in English. Chunks come in the order spoken."""

    type: Literal["translation_chunk"] = "translation_chunk"
    segment: int  # the segment in which the phrase ended
    language: str
    text: str
    lag_s: float  # since the phrase ended


class TranslationFailed(Event):
    """Interpreting cannot go on, so the mode must end."""

    type: Literal["translation_failed"] = "translation_failed"
    error: str  # the cause and the fix
