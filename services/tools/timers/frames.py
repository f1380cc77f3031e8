"""Splits a request for a timer into its frame, its task and its time.

In "remind me at 5 to send the daily report", the frame is "remind me at 5". Every word of a frame
must be known. A task may hold any words, and a time in it counts only where the frame lacks one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.triggers import TimerType
from services.text.patterns import QUOTED, pattern, trim
from services.text.sentences import SENTENCE_END
from services.text.times import Mention, blanked, find_mentions
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.timers import task_times
from services.tools.timers.task_times import Task

_NOUN = r"timers?|alarms?|reminders?|count ?downs?|notifications?|wake.?up call"
_REMIND = r"remind(?:ed|ing)?|(?:don'?t|do not)(?: let me)? forget|notif(?:y|ied)"
_WAKE = r"wake|waking|woken|get me up"
# These words ask for a timer only together with a time.
_WEAK = (
    r"(?:tell|alert|ping|nudge|buzz|warn|nag|prompt|call|interrupt|bug|give|time|ask) (?:me|us)|"
    r"let (?:me|us) know|remember(?= to)|make sure I|say|shout|yell|holler|beep|chime|ring|alert|"
    r"nudge|time|count|set|put|start|check (?:back|in|on)|on the clock|pomodoro|gimme"
)
HEAD = pattern(
    rf"\b(?:(?P<noun>{_NOUN})|(?P<remind>{_REMIND})|(?P<wake>{_WAKE})|(?P<weak>{_WEAK}))\b"
)
NOUN = pattern(rf"\b(?:{_NOUN})\b")
_TIMER_VERB = (
    r"go(?:es)? off|(?:rings?|sound|beep|buzz|end|finish|count)(?! (?!(?:me|down|up)\b)[a-z])|"
    r"remind(?= me| us| *\0)|wake me|tell me|let me|alert me|notify|be set|"
    r"be woken|be reminded|expire|lasts?|repeats?|says?|is set|will|set\b(?= *\0)"
)
_LINK = pattern(
    rf"\b(?:(?P<say>say(?:ing|s)?|shout|yell|announce)(?! (?:when|something|at me|to)\b)[,:]?|"
    r"(?P<name>call(?:ed| it)|name(?:d| it)|label+(?:ed)?(?: it)?|titled|"
    r"for(?! (?:me|us|that|it|later)\b))|"
    rf"(?P<not>not to|to not)|(?P<that>that(?! (?:{_TIMER_VERB})\b))|(?P<about>about|of|regarding)|"
    rf"(?P<to>to(?! (?:{_TIMER_VERB})\b)|so (?:that )?I (?:can|remember(?: to)?)|make sure I|"
    r"I (?:need|have|want|'ve got) to(?: remember to)?(?! be (?:remind|notif|woken)))) "
    r"(?=[\w\"']|\0+ (?:meeting|appointment|interview|is\b))"
)
_AFTER_REMIND = pattern(r"\b(?:remind(?:ing)? (?:me|us)|tell me)[\0 ,]* (?P<told>to) (?!remind me)")
_TASK_END = pattern(
    rf"{SENTENCE_END.pattern}|,? (?:so |and |then |please )*(?:can you |could you )?"
    rf"(?:remind me|set (?:an? |the )?(?:{_NOUN})|don'?t let me forget)\b|"
    r"(?:,| and) (?:what|who|how|why|where)\b"
)
# What the user says first, and then asks to be reminded of.
_CLAUSE = r"[^,.\0]+[\0 ]*"
_PREMISES = [
    ("to", rf"\bI(?: have| need|'ve got| got) to (?!(?:be|set|make|start) )(?P<task>{_CLAUSE})"),
    ("about", rf"\b(?:I have|I've got|I got|there's) (?P<task>(?:an?|my) {_CLAUSE})"),
    (
        "name",
        r"^(?P<task>(?:the|my) \w+(?: \w+)?) "
        r"(?:needs?|takes?|wants?|(?:will be|is|are) (?:done|ready)|runs out|expires|starts) \0",
    ),
    ("about", r"^(?P<task>(?:the|my|\w+'s)(?: [\w']+){1,3} (?:is|leaves) \0[\0 ]*)"),
    ("bare", r"^(?!(?:I|it|the|my|please|can|could)\b)(?P<task>[\w' ]+\0[\0 ]*),? (?=remind me$)"),
]
_PREMISE_FORMS = [(link, pattern(form)) for link, form in _PREMISES]
_COPULA = pattern(r" (?:is|are|starts|begins|leaves)$")
_LOOSE_WORDS = pattern(r"\0(?:[\0 ,]|(?:and|or|then|again|of|at|on|in|from|@)(?= ))*\0|\0")
_HIDDEN_LINK = pattern(r"\b(?:to|instead|sorry)\b")
_ORDER = pattern(r"\0,? (?=(?:go|call|check|get|make|put|set|start|turn) (?!off|me|it|an? remind))")
_FRAME_SO_FAR = pattern(r".*(?:\0|\bme\b)")
_NAMED_AFTER = pattern(r"(?<=\0) (?:on )?for (?=(?:the|my) )")
_WORD = pattern(r"[\w']+")
_NAME = pattern(
    r"(?:^|\b(?:an?|the|my|another|new|set|start) |\0 )"
    rf"(?P<name>(?:[a-z'-]+ ){{1,3}}?)\0* ?(?={_NOUN})"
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
    waking warn when woken yell with once two three hits reaches stop something later event
    both brand
    that's send"""
)
COMMON_VERBS = vocabulary(
    """ask book bring buy call cancel charge check clean collect cook do drink eat email empty feed
    finish get give go leave lock make meet move order pack pay phone pick practise practice put
    renew return ring send start stretch take text turn visit walk wash water write"""
)
_QUOTE = pattern(QUOTED)


@dataclass(frozen=True)
class RequestFrame:
    text: str  # the whole request
    type: TimerType | None  # if the words name one
    has_head: bool  # a word such as "timer", "remind" or "shout"
    times: Sequence[Mention]
    words: Sequence[str]  # outside its task and its times
    link: str = ""  # what introduces the task: "to", "about", "that", "name", "say" or "bare"
    task: str = ""
    is_sure: bool = True  # whether it is clear where the task ends and the time begins

    @property
    def unknown(self) -> list[str]:
        """The words of the frame that are not in the vocabulary of timer requests."""
        return [word for word in self.words if word not in _KNOWN]


def split(text: str) -> RequestFrame:
    quotes = [quote.span() for quote in _QUOTE.finditer(text)]
    mentions = [it for it in find_mentions(text) if not _within(it, quotes)]
    blank = blanked(text, mentions)
    opens, task = _find_task(blank) or (len(text), Task(blank, "", len(text), len(text)))
    frame = f"{blank[:opens]} | {blank[task.end :]}"
    kind = _type(frame)
    given = [it for it in mentions if not _within(it, [(task.start, task.end)])]
    joined, is_sure = task_times.ring_times(
        task, [it for it in mentions if it not in given], given, kind
    )
    link, said = _without_times(text, task, joined)
    if link in ("name", "about", "bare") and joined and not given:
        joined += task_times.possessive_days(text, task)
    if not said and (said := _name(frame)):
        link, frame = "name", frame.replace(said, "", 1)
    return RequestFrame(
        text=text,
        type=kind,
        has_head=any(not task.start <= it.start() < task.end for it in HEAD.finditer(blank)),
        times=sorted([*given, *joined], key=lambda it: it.start),
        words=words(frame),
        link=link if said else "",
        task=said,
        is_sure=is_sure and not _is_misread(link, said),
    )


def _without_times(text: str, task: Task, times: Sequence[Mention]) -> tuple[str, str]:
    """The link and the task without its times. "That the party is at 7" is "about the party"."""
    said = trim(_LOOSE_WORDS.sub("", blanked(text, times)[task.start : task.end]))
    if times and task.link in ("that", "about") and _COPULA.search(said):
        return "about", _COPULA.sub("", said)
    return task.link, said


def _is_misread(link: str, task: str) -> bool:
    """Whether the task looks like a parsing mistake.

    Examples are "5 or" from "for 5 or 6 minutes", and "my wife to call" from "remind my wife to
    call".
    """
    if link == "bare" and _HIDDEN_LINK.search(task):
        return words(task)[0] not in COMMON_VERBS
    return words(task)[-1:] == ["or"]


def _find_task(blank: str) -> tuple[int, Task] | None:
    """Returns where the linking word starts, and the task. None if there is no task."""
    if not (heads := list(HEAD.finditer(blank))):  # "three minutes for the tea"
        name = _NAMED_AFTER.search(blank)
        return name and (name.start(), Task(blank, "name", name.end(), _end(blank, name.end())))
    head = next((it for it in heads if not it["weak"]), heads[0])
    link = _link(blank, heads[0].start())
    if link and link.end() <= head.start() and link.lastgroup not in ("say", "told"):
        link = _link(blank, head.start())  # "set up for me a reminder to..."
    if (start := _unlinked(blank, head, link.start() if link else len(blank))) is not None:
        return start, Task(blank, "bare", start, _end(blank, start))
    if not link:
        return _premise(blank, head)
    kind = "to" if link.lastgroup == "told" else str(link.lastgroup)
    opens = {"told": link.end() - len("to "), "say": link.end()}.get(str(link.lastgroup))
    return opens or link.start(), Task(blank, kind, link.end(), _end(blank, link.end()))


def _premise(blank: str, head: re.Match[str]) -> tuple[int, Task] | None:
    """Finds a task stated before the request, as in "I have a flight at 9, so remind me"."""
    for link, form in _PREMISE_FORMS:
        if (found := form.search(blank)) and found.end("task") <= head.start():
            return found.start(), Task(blank, link, *found.span("task"), is_a_premise=True)
    return None


def _link(blank: str, place: int) -> re.Match[str] | None:
    """Finds the first word that introduces a task, such as "to" or "about"."""
    links = filter(None, (_AFTER_REMIND.search(blank, place), _LINK.search(blank, place)))
    return min(links, key=lambda link: link.end(), default=None)


def _unlinked(blank: str, head: re.Match[str], until: int) -> int | None:
    """Where a reminder's task starts if no word introduces it: "reminder at 5, dentist"."""
    if _type(blank) != "reminder":
        return None
    if order := _ORDER.search(blank, head.end(), until):
        return order.end()
    following = _WORD.finditer(blank, head.end(), until)
    if not (unknown := next((it for it in following if it[0].lower() not in _KNOWN), None)):
        return None
    so_far = _FRAME_SO_FAR.match(blank, head.end(), unknown.start())
    return so_far.end() if so_far else head.end()


def _end(blank: str, start: int) -> int:
    end = _TASK_END.search(blank, start)
    return end.start() if end else len(blank)


def _type(frame: str) -> TimerType | None:
    heads = [head for head in HEAD.finditer(frame) if not head["weak"]]
    if not (head := next((it for it in heads if it["noun"]), heads[0] if heads else None)):
        return None
    said = head[0].lower()
    if said.startswith(("timer", "count")):
        return "timer"
    return "alarm" if head["wake"] or said.startswith(("alarm", "wake")) else "reminder"


def _name(frame: str) -> str:
    """The name before the noun, such as "pasta" in "a pasta timer", or "" if there is none."""
    for found in _NAME.finditer(frame):
        said = found["name"].split()
        while said and said[0].lower() in _KNOWN:
            said.pop(0)
        if said:
            return " ".join(said)
    return ""


def _within(mention: Mention, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start <= mention.body < end for start, end in spans)
