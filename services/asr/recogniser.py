"""The seam between the open turn and the engine that puts it into words."""

from typing import Protocol

from services.asr.open_turn import Purpose
from services.speech.pcm import Samples


class RecognitionError(Exception):
    """This speech could not be recognised, though the next may be. Has the cause and the cure."""


class Recogniser(Protocol):
    is_metered: bool  # each request may cost money, and reports its own usage

    async def recognise(self, speech: Samples, purpose: Purpose) -> str:
        """The words as they would be written, or nothing if it was not speech.

        A partial may lack any of its last words. Any other result is whole, and is the same
        whatever was asked before. Two calls may run at once.
        """
        ...
