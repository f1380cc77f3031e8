"""The interface that every speech recognition engine implements."""

from typing import Protocol

from services.asr.open_turn import Purpose
from services.speech.pcm import Samples


class RecognitionError(Exception):
    """Recognition failed for this speech only. The message gives the cause and the fix."""


class Recogniser(Protocol):
    is_metered: bool  # each request may cost money, and reports its own usage

    async def recognise(self, speech: Samples, purpose: Purpose) -> str | None:
        """The words in written form, or an empty string if the audio was not speech.

        A partial result may lack its last words. Any other result is complete, and owes no
        words to other speech. Two calls may run at once, and then the earlier may give None.
        """
        ...
