"""Words without which a label is not believed. They are broad: the classifier does the judging.

A turn with none of them is plain talk at no cost, and no topic alone can set off an action.
"""

from services.foreground.commands.durations import find_durations
from services.foreground.commands.languages import LANGUAGE
from services.foreground.commands.wording import pattern

# People and things are named in too many ways to list, so the cue is the form of the request.
_AWAITING = (
    r"if\b|when|once|(?:any)?time|soon|moment|second|minute|instant|case|should|after|watch|eye|"
    r"monitor|guard|look|door|room|(?:some|any|every) ?(?:one|body)|who|people|person|visit|guest|"
    r"alert|notif|warn|know|tell|shout|yell|say|event|no ?(?:one|body)|every|each|the sec|where"
)
_TIMING = (
    r"timer|time \w|alarm|remind|count ?down|wak|hour|nudge|ping|forget|"
    r"noon|midnight|o'? ?clock|\d|at\b"
)
_CUES = {
    "watch.person_enters": _AWAITING
    + r"|enter|arriv|walk|com(?:e|ing)|greet|welcom|behind|six|entrance|new|face|announc",
    "watch.person_leaves": _AWAITING + r"|leav|left|go|exit|walk|depart",
    "watch.slouch": r"slouch|slump|hunch|postur|sit|straight|upright|back|shoulder|neck|spine|lean|"
    r"droop|stoop|sag|sink|slid|curl|ben[dt]|cran|head|collaps|chin|chair|if\b|when|slo|pasture",
    "watch.hand_raised": r"hand|arm|wav|palm|finger|high five|reach|signal",
    "watch.repetition": r"count|rep|tally|track|squat|number|how many|score|total|"
    r"call (?:out|off)|down and up|enumerat|push|lunge|call|each|every",
    "watch.phrase": r"say|said|word|phrase|hear|here|count|listen|mention|utter|ear\b|name|bring|"
    r"I go|talk|"
    r"shout|whisp|term|expression|keyword|lips|mouth|slip|comes? out|every|each|if\b|respond",
    "timer": _TIMING + r"|in (?:five|ten|fifteen|twenty|\w+\W*$)|tell me|let me know",
    "timer.edit": _TIMING + r"|make",
    "cancel": r"cancel|stop|forget|never ?mind|remov|delet|clear|drop|kill|scra[pt]|off|disabl|"
    r"don'?t|do not|quit|enough|rid|end|done|finish|wipe|undo|dismiss|ditch|abort|cease|reset|rest|"
    r"no\b|give up|need|over|reliev|can go|lay|\w+n't|"
    r"deactiv|eras|discard|down|skip|cut|nix|lose|unset|bin|ignore|disregard|leave|halt|silence|"
    r"discontinu|terminat|withdraw|revok|away|out|chuck|axe|trash|abandon|plug|coun[cs]|peace|sick|"
    r"not\b|pack|timer|alarm|remind",
    "cancel.retract": r"never ?mind|forget|scratch|undo|don'?t|mind|back",
    "list": r"watch|timer|remind|alarm|trigger|alert|track|monitor|listen|look|eye|left|remain|set|"
    r"active|running|list|asked|pending|schedul|count|long|rule|notif|waiting|going|to go|"
    r"time|tick|wake|job|order|tabs|queue|duty|arm|tell|told|warn|shout|speak",
    "reset_posture": r"postur|upright|straight|baseline|(?:re)?calibrat|sit|position|slouch|pose|"
    r"correct",
    "report.time": r"(?:the|what|current) time|time \w|clock|late|hour|noon",
    "report.date": r"date|(?:to)?day|month|year|\w+day",
    "report.elapsed": r"long|time|minutes|when|hour|length|conversation",
    "report.people": r"many|any ?(?:one|body)|some ?(?:one|body)|alone|only|just me|people|who|"
    r"count|see|head|company|myself|empty|crowd|view|shot|frame",
    "translate": r"trans|interpret|english|" + LANGUAGE.pattern,
    "search": r"search|look|googl|find|web|internet|online|check|research|wiki|brows|dig|pull|"
    r"net\b|latest|news|fetch|get me|source|hunt|track|bing|out there|serge|query",
    "chart": r"chart|graph|plot|visual|draw|diagram|histogram|line|bars?\b|pie\b|scatter|picture|"
    r"curve|column|sketch|illustrat|data",
    "chart.edit": r"chart|graph|plot|bars?\b|pie\b|lines?\b|scatter|ax[ie]s|label|title|sort|"
    r"(?:re)?order|add|remove|drop|legend|units?\b|instead",
    "remember": r"remember|memor|forget|mind|note|down|save|store|file|reference|record|next time",
    "forget": r"forget|unlearn|remember|memor|fact|note|know|told|saved",
    "recall": r"remember|memor|facts|note|saved|stored|in mind|about me",
    "unable.watch": _AWAITING,
    "unable.pause": r"timer|countdown|alarm",
}
_FORMS = {label: pattern(rf"\b(?:{words})") for label, words in _CUES.items()}


def borne_out(text: str) -> set[str]:
    labels = {label for label, form in _FORMS.items() if form.search(text)}
    return labels | {"timer", "timer.edit"} if find_durations(text) else labels
