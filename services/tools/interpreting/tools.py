"""Starts interpreting. The broker ends it, when the user finishes a turn in English."""

from typing import Annotated

from pydantic import Field, StringConstraints

from schemas.base import Value
from schemas.translation import TranslateModeChanged
from services.text.patterns import QUOTED, pattern
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.interpreting.languages import LANGUAGE, code_of
from services.tools.scope import asks_for_more
from services.tools.state import State
from services.tools.tool import Arguments, Outcome, Reading, Refused, Request, Tool

SURE, DOUBTFUL = 0.65, 0.5  # by the classifier
ENGLISH = "en"

Code = Annotated[str, StringConstraints(pattern="^[a-z]{2,3}$")]

_ASKS = pattern(r"\b(?:transla|interpret|english)")
_OUT_OF_ENGLISH = pattern(
    r"\b(?:translat\w+|interpret\w*|english)\b(?: [\w']+){0,5}? (?:in)?to "
    rf"(?P<language>{LANGUAGE.pattern})"
)
_INTO_ENGLISH = pattern(r"\b(?:(?:in)?to english|switch\w* to)\b")
_CALLED_OFF = pattern(r"\b(?:stop|quit|end|done|don'?t|do not|no need to) (?:transla|interpret)")
_OBJECT = pattern(
    r"\b(?:translate|interpret):? (?P<words>.+?)"
    r"(?=$|[,.?!]| (?:in|into|to|from|for|as|while|when|and|so|between|during|what\w*|any\w+)\b)"
)
# All that "translate ..." can be followed by and still be about speech that is yet to come.
_SPEECH = COURTESY_WORDS | vocabulary(
    """in into to from for as while when so between during live simultaneously everything all
    time english mode on our his her their speech words conversation talk call meeting"""
)
_OPENS_SPEECH = pattern(r"(?:in|into|to|from|for|as|while|when|between|what\w*|(?:any|every)thing)\b")


class Translate(Arguments):
    """Interpret what the user says into English, live. Not for translating given words."""

    language: Code | None = Field(
        default=None, description="ISO 639-1 code of the language the user will speak, if named."
    )
    into: Code = Field(default=ENGLISH, description="Only if another language is asked for.")


class Interpreting(Value):
    language: str | None


def read(request: Request) -> Reading | None:
    text, probability = request.text, request.probability("translate")
    if probability < DOUBTFUL or isinstance(request.previous, Translate):
        return None
    if _gives_the_words(text) or _CALLED_OFF.search(text) or asks_for_more(request, "translate"):
        return None
    if (wanted := _OUT_OF_ENGLISH.search(text)) and not _INTO_ENGLISH.search(text):
        return Reading([Translate(into=code_of(wanted["language"]) or ENGLISH)])
    named = LANGUAGE.search(text)
    return Reading([Translate(language=named and code_of(named[0]))], sure=probability >= SURE)


def _gives_the_words(text: str) -> bool:
    """To have given words translated is a question for the model, not a call to interpret."""
    if pattern(QUOTED).search(text):
        return True
    found = _OBJECT.search(text)
    if found is None or _OPENS_SPEECH.match(found["words"]):
        return False
    return not _SPEECH.issuperset(words(LANGUAGE.sub("", found["words"])))


def run(translate: Translate, state: State) -> Outcome[Interpreting]:
    if translate.into != ENGLISH:
        raise Refused("I can only interpret into English.")
    if not {"audio", "asr"} <= state.ready:
        raise Refused("I can't interpret, because I can't hear you right now.")
    # A model may give the language to translate into. No foreign speech is in that one.
    language = None if translate.language == ENGLISH else translate.language
    return Outcome(
        "Sure, go ahead. Speak English when you're done.",
        Interpreting(language=language),
        doing="start interpreting into English",
        events=[TranslateModeChanged(on=True, language=language)],
        inverse=[TranslateModeChanged(on=False)],
    )


TOOLS = [
    Tool(
        name="translate",
        arguments=Translate,
        result=Interpreting,
        effect="changes",
        examples=(
            "I'll speak in Hindi. Can you translate to English in real time?",
            "Be my interpreter.",
        ),
        cue=_ASKS,
        read=read,
        run=run,
        ability="interpret into English",
    )
]
