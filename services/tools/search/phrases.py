"""The ways of asking for a search."""

from services.text.patterns import pattern

_WEB = r"(?:the )?(?:web|internet|net|google|wikipedia|bing|duckduckgo)\b"
_ONLINE = rf"(?:online\b|(?:on|from|via|in|off|using|through) {_WEB})"
_THAT = r"(?:it|that|this|them|those|these)(?: one)?"
_ASKING = (
    r"(?:(?:(?:can|could|would|will) you(?: mind)?(?: if I asked you to)?|you (?:should|could|can)|"
    r"I(?:'d| would)? (?:want|need|like) you to|why don't you|how about(?: you)?|are you able to|"
    r"(?:any chance|do you think|I(?:'d| would) (?:love|like) it if|it(?:'d| would) be \w+ if|"
    r"I (?:wonder|was wondering) if) you (?:could|can)|is it possible (?:for you )?to|(?:do you )?"
    r"mind|help me|do me a favou?r|be a dear|let's|please|kindly|just|quickly|maybe|go ahead|go|"
    r"try(?: to)?|and|so|now|hey|ok|okay|yes|yeah|deskmate|also|actually|then|well|oh)[ ,]+)*"
)
# These ask for a search in so many words.
_PLAIN = (
    r"(?:do|run|have|perform|make|try|I need|I'd like) an? (?:\w+ ){0,2}?"
    r"(?:(?:web)?search|look ?up|google)|"
    rf"look(?:ing)? ?(?:{_THAT} )?up(?! (?:at|to|from)\b)|look (?P<inside>.+?) up(?=\W*$| for me)|"
    r"(?:(?:web|internet|google|quick) ?)?search(?:ing)?(?: up| around)?|googl(?:e|ing)|"
    rf"run {_THAT} through a search engine"
)
# These do only if the web is named: "check the oven" is none.
_LOOSE = (
    r"(?:do|have|take) (?:an?|some) (?:\w+ ){0,2}?(?:look|research|digging)|"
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
    rf"\b(?P<asking>{_ASKING})(?P<verb>(?P<plain>{_PLAIN})|{_LOOSE})(?: {_ONLINE}| {_WEB})?"
    r"(?: for me| real quick)?(?: (?:and|to) (?:find out|find|see|check|get|tell me))?"
    r"(?: (?:for|about|on|into))?(?![\w'-])[,:]?"
)
THE_WEB = pattern(rf"\b(?:online|{_WEB})")
WHERE_TO_LOOK = pattern(rf" {_ONLINE}")
AND_TELL_ME = pattern(r",? and (?:tell me|let me know)(?: what you find)?\W*$")
