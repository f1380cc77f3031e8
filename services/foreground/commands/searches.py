"""The query in a request to search: what is left when the request itself is taken out."""

from schemas.actions import Search
from services.foreground.commands.wording import SENTENCE_END, pattern, trim

_WEB = r"(?:the )?(?:web|internet|net|google|wikipedia)"
_ONLINE = rf"(?:online|(?:on|from|via|in|using|through) {_WEB})"
_THAT = r"(?:it|that|this|them|those|these)(?: one)?"
_ASKING = (
    r"(?:(?:(?:can|could|would|will) you(?: mind)?|I(?:'d| would)? (?:want|need|like) you to|"
    r"why don't you|do me a favou?r|let's|please|just|quickly|maybe|go ahead|go|try|and|so|now|"
    r"hey|ok|okay|deskmate|also|actually|then|well|oh)[ ,]+)*"
)
_VERB = (
    r"(?:(?:do|run|have|take|perform|make) (?:an? |some )(?:\w+ ){0,2}?"
    r"(?:search|look ?up|look|research|digging|google)|"
    rf"(?:hop|jump|get|go) (?:online|(?:on|to) {_WEB}) (?:and|to) (?:find(?: out)?|see|check|get)|"
    rf"use {_WEB} to (?:find(?: out)?|see|check|get)|"
    rf"(?:see |find out )?what (?:does )?{_WEB} (?:says?|has)|"
    rf"look(?:ing)? (?:{_THAT} )?up|(?:web |google )?search(?:ing)?(?: up)?|googl(?:e|ing)|"
    rf"look(?= online| on | into| for)|(?:check|ask|browse|scour|consult)(?= {_WEB}| {_ONLINE})|"
    r"research|fact.check|(?:pull|dig) up|find(?: out| me)?|check|see(?= if| wh))"
)
_REQUEST = pattern(
    rf"\b{_ASKING}{_VERB}(?: {_ONLINE}| {_WEB})?(?: for me| real quick)?"
    r"(?: (?:and|to) (?:find out|find|see|check|tell me))?(?: (?:for|about|on|into))?\b[,:]?"
)
_SPLIT_LOOK_UP = pattern(rf"\b{_ASKING}look (.+) up\b")
_ASIDE = pattern(rf" {_ONLINE}\b| and (?:tell me|let me know)(?: what you find)?\W*$")
_NOTHING = pattern(
    rf"(?:(?:{_THAT}|the answer|for|me|please|out|up|now|instead|then|again|quickly|real quick|"
    r"thanks|thank you|ok|okay|yes|yeah|no|sure|well|hey|deskmate|you|can|could|"
    r"I(?:'m| am) not sure|I don't (?:know|believe you|think so)|are you sure|"
    r"if you (?:need|have) to|to be sure|that's (?:true|right))\b\W*)*"
)


def fill_search(text: str) -> Search:
    """The query is what follows the request or, failing that, the question beside it."""
    parts = SENTENCE_END.split(text)
    for index, part in reversed(list(enumerate(parts))):
        split, request = _SPLIT_LOOK_UP.search(part), _REQUEST.search(part)
        if request:
            beside = [part[request.end() :], part[: request.start()]]
        elif split:
            beside = [split[1], part[: split.start()]]
        else:
            continue
        return _first_query([*beside, *parts[index + 1 :], *reversed(parts[:index])])
    return _first_query([text])


def _first_query(candidates: list[str]) -> Search:
    queries = (trim(_ASIDE.sub("", f" {candidate}")) for candidate in candidates)
    return Search(query=next((query for query in queries if not _NOTHING.fullmatch(query)), ""))
