"""The skeleton of a turn: "if anyone walks in say hi" is WHEN SOMEONE ENTER REQUEST.

What separates that from "if anyone walks in I jump" is one short word far from the topic, which
neither an embedding nor neighbouring words weigh enough.
"""

import re

# Tried in order at each word of `features.bare_words`, so "I say" is taken before "say".
_ROLES = {
    "HEAR": r"(?:i|we|\w+one|\w+body) (?:says?|mentions?|use the)|you hear|me say\w*|the word|"
    r"the phrase|listen\w* (?:out )?for",
    "ASKING": r"(?:can|could|would|will) you|i(?:d like| want| need) you to",
    "ADVICE": r"should (?:i|we)|(?:i|we) should|you think|advice|tips|ideas|recommend|suggest",
    "DRAFT": r"draft|compose|help me (?:write|word)|rewrite|proofread|explain",
    "QUESTION": r"whats?|why|how|who|which|where|do you|is it|is that",
    "TOLD": r"(?:i|he|she|they|we)(?:ll| will| always| never| just| finally| cant)? "
    r"(?:\w+ed|told|said|set|was|were|had|did|made|saw|tell|let|hate|love|get|feel|"
    r"got|went|paid|spent|bought|sent|took|heard|forgot|keep|miss)|ive been",
    "REMEMBER": r"remember|memori[sz]e|(?:dont|not|never) forget|in mind|note",
    "STOP": r"stop(?! me)|quit|cancel|no more|enough|dont(?! let)|no longer|any ?more|forget|"
    r"call off|delete|remove|scrap|ditch|get rid of",
    "REQUEST": r"say|shout|yell|holler|announce|reply|respond|greet|beep|speak up|call (?:it )?out|"
    r"let me know|give me a|ask|(?:tell|warn|alert|notify|ping|remind|nudge|nag|stop|wake|buzz|"
    r"call|catch|correct|inform|interrupt|poke) (?:me|us|them)",
    "WHEN": r"if|when|whenever|once|(?:every|each|any|next) ?(?:single )?time|as soon as|in case|"
    r"the (?:moment|second|minute|instant)",
    "SOMEONE": r"(?:some|any|every)(?:one|body)|people|person|whoever|visitors?|guests?|friends?",
    "ENTER": r"enter\w*|arriv\w+|appears?|(?:com|walk|step|pop)\w* in(?:to)?|(?:show|turn)s? up|"
    r"behind me|approach\w*",
    "LEAVE": r"leav\w+|left|gone|exits?|depart\w*|disappear\w*|alone|"
    r"(?:go|walk|step|head)\w* (?:out|away|off)",
    "SLOUCH": r"slouch\w*|slump\w*|hunch\w*|stoop\w*|posture|upright|up straight",
    "HAND": r"hands?|arms?|palms?|wav\w+",
    "WATCH": r"watch\w*|monitor\w*|an eye|look\w* out|track\w*",
    "COUNT": r"count\w*|tally",
    "EXERCISE": r"squats?|reps?|repetitions?|(?:push|sit|pull) ?ups|lunges?",
    "TIME": r"(?:5|one|an?) (?:sec|second|min|minute|hour)s?|5 [ap]m|at 5|oclock|noon|midnight",
    "TIMER": r"timers?|alarms?|reminders?|alerts?|triggers?|warnings?",
    "TRANSLATE": r"translat\w+|interpret\w*|in(?:to)? english",
    "SEARCH": r"search|google|look (?:\w+ )?up|find out|online|the (?:web|internet)",
    "CHART": r"charts?|graph|plot|visuali[sz]e",
}
_ANY_ROLE = re.compile("|".join(rf"\b(?P<{role}>{words})\b" for role, words in _ROLES.items()))


def roles(words: str) -> list[str]:
    return [str(found.lastgroup) for found in _ANY_ROLE.finditer(words)]
