"""Finds the words that a watch is to listen for."""

from services.text.patterns import QUOTED, pattern, trim, without
from services.text.quotes import unquoted

_HEARING = (
    r"\b(?:(?:I|we|\w+one|\w+body|he|she|they|people|my \w+)(?: ever| happen to| start| keep|"
    r" accidentally)? (?:says?|saying|mentions?|utters?|uses?|shouts?|whispers?|speak|brings? up|"
    r"go(?=,? [\"'])|talk about)|"
    r"(?:hear|hearing|catch|notice)(?: (?:me|us|\w+one|\w+body) (?:say|us|mention|utter|go\b)\w*)?|"
    r"(?:listen|listening|watch|ear)(?: out| open)? for(?: me (?:saying|to say))?|"
    r"(?:code|safe|magic|trigger|key) ?word(?: is)?|(?:on|at) the(?= word| phrase))"
)
_NAMED = r"(?:(?:the|a) (?:code |filler |magic )?(?:words?|phrase|name|term))"
_REACTION = (
    r"(?:and|then|just|please|you|say|tell|remind|let me|ask|warn|alert|reply|respond|answer|shout|"
    r"yell|call (?:me|it) out|give me|interrupt|stop me|beep|buzz|ping|nudge|correct me|flag|point|"
    r"speak up|I want|I'd like|can you|could you|is (?:said|spoken|mentioned)|comes? (?:up|out)|"
    r"gets? (?:said|mentioned)|cut in|catch me)\b"
)
_PHRASE = rf"(?:{QUOTED}|(?P<bare>[^,.?!]+?)(?=$|[,.?!]|(?<!thank)(?<!see) {_REACTION}))"
_LISTEN_FOR = (
    pattern(
        rf"{_HEARING}[,:]? (?:{_NAMED}[,:]? )?(?!when|if\b|(?:me|it) (?:when|if|every|"
        rf"each)){_PHRASE}"
    ),
    pattern(rf"\b{_NAMED}[,:]? {_PHRASE}"),
    pattern(rf"(?<!say )(?<!say, ){QUOTED}(?P<bare>)"),
)
_UNNAMED = pattern(r"(?:(?:a|the|that|this|my|some)(?: \w+)? (?:word|phrase)|something|it|that)s?")
_TAIL = pattern(r" (?:again|too (?:much|often)|from now on|in a sentence)$")


def split_phrase(text: str) -> tuple[str | None, str]:
    """Return the phrase to listen for, if there is one, and the rest of the text."""
    for form in _LISTEN_FOR:
        if found := form.search(text):
            bare = found["bare"]
            phrase = trim(_TAIL.sub("", bare)) if bare else unquoted(found)
            if phrase and not (bare and _UNNAMED.fullmatch(phrase)):
                return phrase, without(text, found.span())
    return None, text
