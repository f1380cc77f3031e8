"""The `help` tool, which lists what Deskmate can do. A small model would make things up."""

from schemas.base import Value
from services.text.patterns import pattern
from services.text.phrasing import listed
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.registry import tools
from services.tools.state import State
from services.tools.tool import Arguments, Outcome, Reading, Request

LIKELY = 0.5  # by the classifier

CUE = pattern(
    r"\b(?:help|assist|do\b|able|capab|abilit|skill|feature|command|tool|function|option|ask|answer|"
    r"use\b|say\b|good at|you for|subject|topic|quer|know|question)"
)
_EXPLICIT = pattern(r"\bwhat (?:else )?(?:can you|you can) do\b")
_KNOWN = COURTESY_WORDS | vocabulary(
    """what what's which how else all other tell show list explain inform give know about with at on
    your you're there here doing use using ask say answer answering respond get good capable kind
    kinds sort sorts type types thing things stuff anything different abilities capabilities skills
    features commands tools functions options questions queries subject subjects areas topics
    familiar support understand accept offer exactly ai in answers information aware certain
    knowledgeable versed"""
)


class Help(Arguments):
    """Say what Deskmate can do."""


class Abilities(Value):
    abilities: tuple[str, ...]


def read(request: Request) -> Reading | None:
    """Read a request for help, unless it is about something else: "Help, I've lost my card"."""
    if (request.earlier or request.later) and not _EXPLICIT.search(request.text):
        return None
    said = words(request.text)
    is_likely = said == ["help"] or request.probability("help") >= LIKELY
    return Reading([Help()]) if is_likely and _KNOWN.issuperset(said) else None


def run(_: Help, state: State) -> Outcome[Abilities]:
    abilities = ("talk", *(tool.ability for tool in tools().values() if tool.ability))
    half = len(abilities) // 2  # one long list is hard to follow by ear
    said = f"I can {listed(abilities[:half])}. I can also {listed(abilities[half:])}."
    return Outcome(said, Abilities(abilities=abilities))
