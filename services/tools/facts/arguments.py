"""The arguments and results of the `remember`, `forget` and `recall` tools."""

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from schemas.base import Value
from services.tools.tool import Arguments


class Remember(Arguments):
    """Keep a fact for later conversations. Not for something to do, which is a reminder."""

    fact: str = Field(default="", description='In the user\'s own words: "my sister is Ana".')
    instead: bool = Field(default=False, description="It corrects the fact just spoken of.")


class Forget(Arguments):
    """Delete a remembered fact, and erase it from the stored conversations."""

    about: str = Field(default="", description='The user\'s words for it: "the door code".')
    everything: bool = False
    ids: SkipJsonSchema[tuple[str, ...]] = ()  # candidate facts, which are deleted only after a yes


class Recall(Arguments):
    """Tell what the user has asked to have remembered."""

    about: str = Field(default="", description="A topic. Empty for everything.")
    question: str = Field(default="", description="A question that one of the facts may answer.")


class Remembered(Value):
    fact: str
    replaced: tuple[str, ...] = ()


class Forgotten(Value):
    count: int


class Recalled(Value):
    facts: tuple[str, ...]
