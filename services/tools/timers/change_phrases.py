"""Reads a request to change a timer that is set."""

from services.text.patterns import pattern, trim
from services.text.politeness import ASKING
from services.text.times import amended, blanked, find_mentions
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.targets import Target
from services.tools.timers.changing import Action, ChangeTimer, candidates
from services.tools.tool import Reading, Request

LIKELY = 0.5  # by the classifier

_IT, _TIME = r"(?P<which>.+?)", r"(?P<when>.+?)"
_NAMED = r"(?P<which>it|that|(?:the|my) .*?(?:timer|alarm|reminder))"
_FORMS: dict[Action, tuple[str, ...]] = {
    "pause": (
        rf"(?:pause|freeze|suspend|hold)(?: {_IT})?",
        rf"(?:put|keep) {_IT} on (?:hold|pause)",
    ),
    "resume": (
        rf"(?:resume|unpause|un-pause|continue|carry on with|keep going with)(?: {_IT})?",
        rf"start {_IT} (?:back up|up again)",
    ),
    "restart": (rf"(?:restart|reset)(?: {_IT})?", rf"(?:start|run) {_IT} (?:again|over)"),
    "add": (
        rf"(?:add|put|tack)(?: on)? {_TIME}(?: more)?(?: (?:to|on|onto|on to) {_IT})?",
        rf"(?:extend|increase|lengthen|delay|postpone|push back)(?: {_IT})??"
        rf"(?: (?:by|for) {_TIME})?",
        rf"(?:push|move|put|set) {_IT} back(?: by)? {_TIME}",
        r"give (?P<which>it|that|the \w+(?: timer)?) (?P<when>another .+|.+ more .+|an extra .+)",
        rf"(?:make|move) {_NAMED} {_TIME} (?:longer|later)",
    ),
    "subtract": (
        rf"(?:take|knock|shave|remove|subtract|cut|deduct) {_TIME} (?:off of|off|from)(?: {_IT})?",
        rf"(?:take off|knock off|subtract|deduct) {_TIME}(?: from {_IT})?",
        rf"(?:shorten|decrease|reduce|cut)(?: {_IT})??(?: by {_TIME})?",
        rf"bring {_IT} forward(?: by)? {_TIME}",
        rf"(?:make|move) {_NAMED} {_TIME} (?:shorter|earlier)",
    ),
    "move": (
        r"(?:change|move|reschedule|switch|shift|push|update|adjust|reset|postpone|delay|extend|"
        rf"increase|reduce|shorten|cut|bump) (?P<which>.+) (?:to|until|till) {_TIME}(?: instead)?",
        rf"set (?P<which>it|that|.+(?= .+ instead)) (?:to|for) {_TIME}(?: instead)?",
        rf"(?:better )?make {_NAMED} {_TIME}(?: instead)?",
        rf"I (?:meant|mean|said) {_TIME}",
        rf"{_TIME} instead",
        rf"(?:change|move|reschedule) {_IT}",
    ),
    "rename": (
        rf"rename {_IT} (?:to|as) (?P<name>.+)",
        r"(?:call|name|label) (?P<which>it|that|(?:that|the|this) timer) (?P<name>.+)",
    ),
}
_COMPILED = [(action, pattern(form)) for action, forms in _FORMS.items() for form in forms]
_POLITE = pattern(rf"^{ASKING}(?:I(?:'d like| want| need) to )?")
_TIME_WORDS = COURTESY_WORDS | vocabulary("more extra another")
CUE = pattern(
    r"\b(?:(?:un-?)?pause|freeze|suspend|hold|resume|continue|carry|keep|start|restart|reset|run|"
    r"add|put|tack|extend|increase|lengthen|delay|postpone|push|move|set|give|make|take|knock|"
    r"shave|remove|subtract|cut|deduct|shorten|decrease|reduce|bring|change|reschedule|switch|"
    r"shift|update|adjust|bump|meant?|said|instead|rename|call|name|label)\b"
)


def read(request: Request) -> Reading | None:
    text = _POLITE.sub("", trim(request.text))
    for action, form in _COMPILED:
        if found := form.fullmatch(text):
            given = {key: trim(value) for key, value in found.groupdict().items() if value}
            change = ChangeTimer.model_validate({"action": action, **given})
            if _is_whole(change) and (reading := _reading(change, request)):
                return reading
    return None


def answer(asked: ChangeTimer, field: str, reply: Request) -> ChangeTimer | None:
    said = trim(reply.text).removeprefix("by ").removeprefix("to ")
    if not _is_a_time(said):
        return None
    return asked.model_copy(update={"when": amended(asked.when, said)})


def _is_whole(change: ChangeTimer) -> bool:
    """Unlike "reset the timer to 5 minutes" as a restart, or "pause it for a minute" as a pause."""
    if change.when:
        return _is_a_time(change.when)
    return not any(it.end == len(change.which) for it in find_mentions(change.which))


def _is_a_time(when: str) -> bool:
    return bool(find_mentions(when)) and _TIME_WORDS.issuperset(words(blanked(when)))


def _reading(change: ChangeTimer, request: Request) -> Reading | None:
    state, target = request.state, Target.of(change.which)
    found = candidates(change, state)
    is_likely = request.probability("change_timer") >= LIKELY
    if not target.is_pronoun:
        is_a_timer = bool(target.kinds) and target.kinds <= targets.TIMERS
        is_set = bool(found.items) and found.is_exact
        return Reading([change]) if is_a_timer or (is_set and is_likely) else None
    # "Make it ten" may answer a question, or go on from the clause before.
    if not found.items or state.asking or (request.previous and change.action == "move"):
        return None
    is_in_focus = any(item in state.focus for item in found.items)
    is_fresh = is_in_focus and bool(state.last_results or targets.fresh_alerts(state))
    is_plain = bool(change.when) or change.action in ("pause", "resume", "restart")
    if is_likely or (is_fresh and is_plain):
        return Reading([change], sure=is_fresh or change.action not in ("move", "rename"))
    return None
