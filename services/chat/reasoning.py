"""Removes a model's reasoning from its text.

Some chat templates put the opening tag in the prompt. The text then begins inside the reasoning,
and only the closing tag shows that it was not the answer. Text is therefore held back, unless the
server is known not to do this.
"""

from typing import Literal

from services.chat.speakable import MAX_MARK_LENGTH, REASONING_TAG, Speakable

Opening = Literal["unknown", "answer", "thought"]  # what a server's untagged text begins with


class Answer:
    """The part of one reply that is meant for the user."""

    def __init__(self, opening: Opening) -> None:
        self.has_words = False
        # Set by `finish`: text that was cut off before it proved to be reasoning or an answer.
        self.held = ""
        self._holding = opening != "answer"
        self._text = ""
        self._first_tag = ""
        self._speakable = Speakable(may_call_tools=False)

    @property
    def has_tag(self) -> bool:
        return bool(self._first_tag)

    def feed(self, text: str) -> str:
        if self._first_tag:
            return self._track_words(self._speakable.feed(text))
        searched = max(len(self._text) - MAX_MARK_LENGTH, 0)
        self._text += text
        if tag := REASONING_TAG.search(self._text, searched):
            self._first_tag = tag.group()
            if self._holding:
                self._holding = False
                text = self._text[tag.end() :] if self._began_in_thought else self._text
        return "" if self._holding else self._track_words(self._speakable.feed(text))

    def finish(self, is_whole: bool) -> str:
        """A whole reply with no closing tag had no reasoning."""
        text = self._speakable.feed(self._text) if self._holding else ""
        text += self._speakable.finish()[0]
        if self._holding and not is_whole:
            self.held = text
            return ""
        return self._track_words(text)

    def opening(self, assumed: Opening) -> Opening:
        """How to assume that the server's text begins, given this reply.

        Once a reply has begun with reasoning, text is always held, even if the model sometimes
        skips its reasoning.
        """
        if self._began_in_thought:
            return "thought"
        return "answer" if assumed == "unknown" and (self.has_words or self.has_tag) else assumed

    @property
    def _began_in_thought(self) -> bool:
        return self._first_tag.startswith("</")

    def _track_words(self, text: str) -> str:
        self.has_words = self.has_words or bool(text.strip())
        return text
