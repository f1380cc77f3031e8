"""The wake phrase is no part of a turn, even when it is said to one who is already awake.

`audio` cuts off the phrase that wakes it. It cannot cut off later ones without holding speech back.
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

    def follow(self, listening: ListeningChanged) -> None:
        self._phrase = None
        if listening.mode == "wake-word":
            from services.speech.wake_phrase import WakePhrase

            with suppress(Unavailable):  # `audio` tells the user
                self._phrase = WakePhrase(listening.wake_phrase)

    def publish(self, transcript: PartialTranscript | FinalTranscript) -> None:
        rest = self._phrase.removed_from(transcript.text) if self._phrase else transcript.text
        if rest != transcript.text:
            transcript = transcript.model_copy(update={"text": rest[:1].upper() + rest[1:]})
            if not rest and isinstance(transcript, FinalTranscript):
                self._publish(WakePhraseRepeated())
        self._publish(transcript)
