"""Splits text into sentences.

A conversation's turn cannot be trusted to have capitals, so any full stop ends its sentence unless
it follows an initial or a title. Edited prose, such as a web page, has capitals to go by.
"""

import re

from services.text.patterns import pattern

# Goes after a full stop in a pattern, so that the one in "Dr. Smith" does not match.
NOT_AFTER_A_TITLE = r"(?<!\b[dm]r\.)(?<!\bmrs\.)"
# The space between two sentences of a turn.
SENTENCE_END = pattern(rf"(?<=[.?!])(?<!\b[a-z]\.){NOT_AFTER_A_TITLE}(?<!\bst\.) ")
_PROSE_SENTENCE_END = re.compile(
    r"(?<=[.?!])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|No|vs)\.)\s+(?=[^a-z\s])|\n"
)


def split_sentences(turn: str) -> list[str]:
    """The sentences of something said or typed. An empty turn gives one empty sentence."""
    return SENTENCE_END.split(turn)


def split_prose(text: str) -> list[str]:
    """The sentences and lines of edited prose. No sentence starts with a lower-case letter."""
    return [part.strip() for part in _PROSE_SENTENCE_END.split(text) if part.strip()]
