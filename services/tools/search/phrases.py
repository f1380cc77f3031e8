"""Patterns for the ways in which people ask for a search."""

from services.text.patterns import pattern
from services.text.politeness import ASKING

_WEB = r"(?:the )?(?:web|internet|net|google|wikipedia|bing|duckduckgo)\b"
_ONLINE = rf"(?:online\b|(?:on|from|via|in|off|using|through) {_WEB})"
_AFTER_THE_WEB = r"\W*$|[,:]| (?:for|about|on|and|to|if|wh\w+|how|please)\b"
_THAT = r"(?:it|that|this|them|those|these)(?: one)?"
# These verbs ask for a search explicitly.
_EXPLICIT = (
    r"(?:do|run|have|perform|make|try|I need|I'd like) an? (?:\w+ ){0,2}?"
    r"(?:(?:web)?search|look ?up|google)|"
    rf"look(?:ing)? ?(?:{_THAT} )?up(?! (?:at|to|from)\b)|look (?P<inside>.+?) up(?=\W*$| for me)|"
    r"(?:(?:web|internet|google|quick) ?)?search(?:ing)?(?: up| around)?|googl(?:e|ing)|"
    rf"run {_THAT} through a search engine"
)
# These ask for a search only if the web is named, so "check the oven" does not.
_AMBIGUOUS = (
    r"(?:do|have|make|take) (?:an?|some) (?:\w+ ){0,2}?(?:look|research|digging)|"
    rf"(?:hop|jump|get|go) (?:online|(?:on|to) {_WEB}) (?:and|to) "
    rf"(?:find(?: out| me)?|see|check|get(?: me)?|tell me)|"
    rf"(?:(?:see|check|find out|tell me) )?what (?:does )?{_WEB} (?:says?|has)|see if {_WEB} knows|"
    r"(?:see|find) what you can(?: find)?|"
    rf"(?:ask|browse|scour|consult|use|try)(?= {_WEB}| {_ONLINE})|"
    r"look(?: around)?(?= on| into| for| the|\W*$)|research|(?:fact|double).check|verify|"
    r"(?:pull|dig) up|dig (?:around|into)|(?:hunt|track) down|find(?: out| me)?|check|"
    r"see(?= if| wh| online)"
)

REQUEST = pattern(
    rf"\b(?P<asking>{ASKING}(?:how about )?)(?P<verb>(?P<plain>{_EXPLICIT})|{_AMBIGUOUS})"
    # After a loose verb the web may only be part of a name: "check the internet connection".
    rf"(?: {_ONLINE}| {_WEB}(?(plain)|(?={_AFTER_THE_WEB})))?"
    r"(?: for me| real quick)?(?: (?:and|to) (?:find out|find|see|check|get|tell me))?"
    r"(?: (?:for|about|on|into))?(?![\w'-])[,:]?"
)
THE_WEB = pattern(rf"\b(?:online|{_WEB})")
WHERE_TO_LOOK = pattern(rf"(?<!\bis)(?<!\bare)(?<!'s)(?<!\bback)(?<!\bstill)(?<!\bbe) {_ONLINE}")
AND_TELL_ME = pattern(r",? and (?:tell me|let me know)(?: what you find)?\W*$")
