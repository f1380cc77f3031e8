"""Splits a request for a timer into its frame, its task and its time.

In "remind me at 5 to send the daily report", the frame is "remind me at 5". Every word of a frame
must be known. A task may hold any words, and a time in it counts only where the frame lacks one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.triggers import TimerType
from services.text.patterns import QUOTED, SENTENCE_END, pattern, trim
from services.text.times import BLANK, Mention, blanked, find_mentions
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.timers import task_times

_NOUN = r"timers?|alarms?|reminders?|count ?downs?|notifications?|wake.?up call"
_REMIND = r"remind(?:ed|ing)?|(?:don'?t|do not)(?: let me)? forget|notif(?:y|ied)"
_WAKE = r"wake|waking|woken|get me up"
# These ask for a timer only together with a time.
_WEAK = (
    r"(?:tell|alert|ping|nudge|buzz|warn|nag|prompt|call|interrupt|bug|give|time|ask) (?:me|us)|"
    r"let (?:me|us) know|remember(?= to)|make sure I|say|shout|yell|holler|beep|chime|ring|alert|"
    r"nudge|time|count|set|put|start|check (?:back|in|on)|on the clock|pomodoro|gimme"
)
HEAD = pattern(
    rf"\b(?:(?P<noun>{_NOUN})|(?P<remind>{_REMIND})|(?P<wake>{_WAKE})|(?P<weak>{_WEAK}))\b"
)
NOUN = pattern(rf"\b(?:{_NOUN})\b")
_GOES_ON = (
    r"go(?:es)? off|rings?|sound|beep|buzz|remind|wake me|tell me|let me|alert me|notify|be set|"
    r"be woken|be reminded|end|finish|expire|lasts?|count|repeats?|says?|is set|will|set\b(?= *\0)"
)
_LINK = pattern(
    rf"\b(?:(?P<say>say(?:ing|s)?|shout|yell|announce)(?! (?:when|something|at me|to)\b)[,:]?|"
    r"(?P<name>call(?:ed| it)|name(?:d| it)|label+(?:ed)?(?: it)?|titled|"
    r"for(?! (?:me|us|that|it|later)\b))|"
    rf"(?P<not>not to|to not)|(?P<that>that(?! (?:{_GOES_ON})\b))|(?P<about>about|of|regarding)|"
    rf"(?P<to>to(?! (?:{_GOES_ON})\b)|so (?:that )?I (?:can|remember(?: to)?)|make sure I|"
    r"I (?:need|have|want|'ve got) to(?: remember to)?(?! be (?:remind|notif|woken)))) "
    r"(?=[\w\"']|\0+ (?:meeting|appointment|interview))"
)
_AFTER_REMIND = pattern(r"\b(?:remind(?:ing)? (?:me|us)|tell me)[\0 ,]* (?P<to>to) (?!remind)")
_TASK_END = pattern(
    rf"{SENTENCE_END.pattern}|,? (?:so |and |then |please )*(?:can you |could you )?"
    rf"(?:remind me|set (?:an? |the )?(?:{_NOUN})|don'?t let me forget)\b|"
    r"(?:,| and) (?:what|who|how|why|where)\b"
)
_PREMISES = (
    pattern(
        r"\bI(?: have| need|'ve got| got) (?P<task>to (?!be |set |make |create |start )[^,.\0]+)"
    ),
    pattern(
        r"^(?P<task>(?:the|my) \w+(?: \w+)?) "
        r"(?:needs?|takes?|wants?|(?:will be|is|are) (?:done|ready)|runs out|expires|starts) \0"
    ),
)
_NAME = pattern(
    rf"(?:^|\b(?:an?|the|my|another|new|set|start) |\0 )(?P<name>(?:[a-z'-]+ ){{1,3}}?)\0* ?(?={_NOUN})"
)
_KNOWN = COURTESY_WORDS | vocabulary(
    """add after alarm alarms alert another as ask at back basis been beep begin bug buzz call check
    chime clock count countdown countdowns counting create done don't dont down end ends exactly
    expire finish forget from get gets gimme give goes got heads hold holler how about in initiate
    interrupt its keep kind kitchen know last lasts little long make made mark minute nag new
    notification notifications notified notify nudge off on one over ping place play pomodoro pop
    program prompt put ready recurring remember remind reminded reminder reminders reminding repeat
    repeating repeats ring rings run running say schedule scheduled second set setting setup short
    shout simple sound start starting stick tell time time's timer timers timing turn wake wakeup
    waking warn when woken yell with not once two three hits reaches stop something later"""
)
_COMMON_VERBS = vocabulary("buy call check do feed get go leave meet pay pick send take water")
_QUOTE = pattern(QUOTED)


@dataclass(frozen=True)
class Frame:
    text: str  # the whole request
    type: TimerType | None  # as its words name it
    is_explicit: bool  # it has a word such as "timer" or "remind"
    times: Sequence[Mention]
    words: Sequence[str]  # outside its task and its times
    link: str = ""  # how the task is brought in: "to", "about", "that", "name", "say" or "bare"
    task: str = ""

    @property
    def unknown(self) -> list[str]:
        return [word for word in self.words if word not in _KNOWN]


def split(text: str) -> Frame | None:
    quotes = [quote.span() for quote in _QUOTE.finditer(text)]
    mentions = [it for it in find_mentions(text) if not _within(it, quotes)]
    blank = blanked(text, mentions)
    heads = list(HEAD.finditer(blank))
    if not heads:
        return None
    strong = next((head for head in heads if not head["weak"]), None)
    link, start, end = _find_task(blank, heads[0], strong)
    if strong and strong.start() >= start and strong.end() <= end:
        strong = None
    outside = [it for it in mentions if not _within(it, [(start, end)])]
    frame = blank[:start] + " | " + blank[end:]
    kind = _type(frame)
    inside = [it for it in mentions if it not in outside]
    joining = task_times.joining(inside, outside, blank[:end], link, kind)
    task = blanked(text, joining)[start:end].replace(BLANK, "")
    if link in ("name", "about", "bare") and not outside and joining:
        joining = [*task_times.possessive_days(text, start, end), *joining]
    task = trim(task)
    link = link if task else ""
    if not task and (name := _name(frame)):
        link, task, frame = "name", name, frame.replace(name, "", 1)
    if link == "bare" and words(task)[0] in _COMMON_VERBS:
        link = "to"
    times = sorted([*outside, *joining], key=lambda it: it.start)
    return Frame(text, kind, strong is not None, times, words(frame), link, task)


def _find_task(
    blank: str, first: re.Match[str], strong: re.Match[str] | None
) -> tuple[str, int, int]:
    """Its link and its span, which is empty if there is none."""
    links = [_LINK.search(blank, first.start()), _AFTER_REMIND.search(blank, first.start())]
    link = min(filter(None, links), key=lambda it: it.end(), default=None)
    if link and strong and link.end() <= strong.start() and link.lastgroup != "say":
        link = _LINK.search(blank, strong.end()) if not _AFTER_REMIND.search(blank) else links[1]
    start, kind = (link.end(), str(link.lastgroup)) if link else (len(blank), "")
    if strong and _type(blank) == "reminder":
        unknown = (it for it in re.finditer(r"[\w']+", blank) if it[0].lower() not in _KNOWN)
        word = next((it for it in unknown if strong.end() < it.start() < start), None)
        if word and not (link and word.start() >= link.start()):
            frame_so_far = re.match(
                r".*(?:\0|\bme\b|reminder\b)[ ,:]*", blank[: word.start()], re.I
            )
            start, kind = frame_so_far.end() if frame_so_far else word.start(), "bare"
    if kind:
        end = _TASK_END.search(blank, start)
        return kind, start, end.start() if end else len(blank)
    for form in _PREMISES:
        if (premise := form.search(blank)) and premise.end("task") <= (strong or first).start():
            is_deed = premise["task"].lower().startswith("to ")
            return (
                ("to", premise.start("task") + 3, premise.end())
                if is_deed
                else ("name", *premise.span("task"))
            )
    return "", len(blank), len(blank)


def _type(frame: str) -> TimerType | None:
    heads = [head for head in HEAD.finditer(frame) if not head["weak"]]
    if not (head := next((it for it in heads if it["noun"]), heads[0] if heads else None)):
        return None
    said = head[0].lower()
    if said.startswith(("timer", "count")):
        return "timer"
    return "alarm" if head["wake"] or said.startswith(("alarm", "wake")) else "reminder"


def _name(frame: str) -> str:
    """The "pasta" of "a pasta timer"."""
    for found in _NAME.finditer(frame):
        said = found["name"].split()
        while said and said[0].lower() in _KNOWN:
            said.pop(0)
        if said:
            return " ".join(said)
    return ""


def _within(mention: Mention, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start <= mention.body < end for start, end in spans)
