"""Removes the wake phrase from a transcript when the user says it while Deskmate is awake.

`audio` cuts off the phrase that wakes Deskmate, but could not cut off later ones without delaying
all speech.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from schemas.hearing import FinalTranscript, PartialTranscript
from schemas.listening import ListeningChanged, WakePhraseRepeated
from services.runtime.service import Publish, Unavailable

if TYPE_CHECKING:
    from services.speech.wake_phrase import WakePhrase


class WakePhraseStripper:
    def __init__(self, publish: Publish) -> None:
        self._publish = publish
        self._phrase: WakePhrase | None = None

    def handle(self, listening: ListeningChanged) -> None:
        self._phrase = None
        if listening.mode == "wake-word":
            from services.speech.wake_phrase import WakePhrase

            with suppress(Unavailable):  # `audio` reports an unusable phrase
                self._phrase = WakePhrase(listening.wake_phrase)

    def publish(self, transcript: PartialTranscript | FinalTranscript) -> None:
        rest = self._phrase.removed_from(transcript.text) if self._phrase else transcript.text
        if rest != transcript.text:
            transcript = transcript.model_copy(update={"text": rest[:1].upper() + rest[1:]})
            if not rest and isinstance(transcript, FinalTranscript):
                self._publish(WakePhraseRepeated())
        self._publish(transcript)
