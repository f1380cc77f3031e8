"""Starts interpreting. The broker ends it, when the user finishes a turn in English."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, StringConstraints

from schemas.base import Text, Value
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
_NAMED = rf"(?P<language>{LANGUAGE.pattern})"
_CUE = pattern(rf"^(?!.*\btranslate:? (?:[\"']|the (?:word|phrase|sentence)\b)).*{_ASKS.pattern}")
_OUT_OF_ENGLISH = (
    pattern(rf"\b(?:translat\w+|interpret\w*|english)\b(?: [\w']+){{0,5}}? to {_NAMED}"),
    pattern(r"\b(?:translat|interpret|english|turn|put)[\w' ]*? into (?P<language>\w+)"),
    pattern(rf"\b(?:repeat|say|put|give|render) (?:it|that)(?: back)?(?: to \w+)? in {_NAMED}"),
    pattern(r"\b(?:from|my) english\b(?! is| isn't| voice)(?P<language>)"),
)
_INTO_ENGLISH = pattern(r"\b(?:(?:in)?to english|switch\w* to)\b")
# Durations can be ignored: the reply says that interpreting lasts until the user speaks English.
_FROM_NOW = pattern(r"\b(?:today|for (?:the next |an? )?(?:\w+ ){0,2}(?:minute|hour)s?)\b")
_PIECE = pattern(r"[^,.?!]+[,.?!]*")
_LATER = pattern(
    r"\b(?:(?:when|whenever|once|if)(?! you| that| poss|.*\b(?:speak|talk|say|paus))|"
    r"later|unless)\b"
)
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
_OPENS_SPEECH = pattern(
    r"(?:in|into|to|from|for|as|while|when|between|what\w*|(?:any|every)thing)\b"
)


class Translate(Arguments):
    """Interpret what the user says into English, live. Not for translating given words."""

    language: Code | None = Field(
        default=None, description="ISO 639-1 code of the language the user will speak, if named."
    )
    into: Text | None = Field(default=None, description="Only if it is not to be English.")


class Interpreting(Value):
    language: str | None


def read(request: Request) -> Reading | None:
    text = request.text
    # "Nana only has Greek" tells the language, and would only mislead the classifier.
    pieces = (it for it in _PIECE.findall(text) if _ASKS.search(it) or not LANGUAGE.search(it))
    asked = replace(request, text="".join(pieces).strip().removeprefix("so "))
    probability = max(request.probability("translate"), asked.probability("translate"))
    if probability < DOUBTFUL or isinstance(request.previous, Translate):
        return None
    if _gives_the_words(text) or _CALLED_OFF.search(text) or asks_for_more(asked, "translate"):
        return None
    wanted = next(filter(None, (form.search(text) for form in _OUT_OF_ENGLISH)), None)
    if wanted and not _INTO_ENGLISH.search(text):
        return Reading([Translate(into=wanted["language"] or "another language")])
    named, explained = LANGUAGE.search(text), " ".join(_FROM_NOW.findall(text))
    sure = probability >= SURE and not _LATER.search(text)
    return Reading([Translate(language=code_of(named[0]) if named else None)], sure, explained)


def _gives_the_words(text: str) -> bool:
    """Whether the user supplies the text to translate, which is a job for the chat model."""
    if pattern(QUOTED).search(text):
        return True
    found = _OBJECT.search(text)
    if found is None or _OPENS_SPEECH.match(found["words"]):
        return False
    return not _SPEECH.issuperset(words(LANGUAGE.sub("", found["words"])))


def run(translate: Translate, state: State) -> Outcome[Interpreting]:
    if translate.into and translate.into.lower() not in (ENGLISH, "english"):
        raise Refused("I can only interpret into English.")
    if not {"audio", "asr"} <= state.ready:
        raise Refused("I can't interpret, because I can't hear you right now.")
    # A model may name English, the target language, by mistake. The language is then detected.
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
        cue=_CUE,
        read=read,
        run=run,
        ability="interpret into English",
    )
]
