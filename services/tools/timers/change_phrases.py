"""Reads a request to change a timer that is set."""

from collections.abc import Iterator

from schemas.triggers import Timer, Trigger
from services.text.numerals import UNDER_100
from services.text.patterns import pattern, trim
from services.text.politeness import ASKING
from services.text.times import HALF, amended, blanked, find_mentions
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.targets import Target
from services.tools.timers.changing import Action, ChangeTimer, candidates
from services.tools.tool import Reading, Request

LIKELY = 0.5  # the classifier's probability

_IT, _TIME = r"(?P<which>.+?)", r"(?P<when>.+?)"
_NAMED = r"(?P<which>it|that|(?:the|my) .*?(?:timer|alarm|reminder))"
_MOVE = (
    r"(?:change|move|reschedule|switch|shift|push|update|adjust|reset|postpone|delay|extend|"
    r"increase|reduce|shorten|cut|bump)"
)
_FORMS: dict[Action, tuple[str, ...]] = {
    "pause": (
        rf"(?:pause|freeze|suspend|hold)(?: {_IT})?",
        rf"(?:put|keep) {_IT} on (?:hold|pause)",
        rf"(?:stop|pause|hold) {_IT} for (?:now|a (?:moment|bit|while|sec|second))",
    ),
    "resume": (
        rf"(?:resume|unpause|un-pause|continue|carry on with|keep going with)(?: {_IT})?",
        rf"start {_IT} (?:back up|up again)",
        rf"(?:keep|get) {_IT} (?:going|running)(?: again)?",
    ),
    "restart": (rf"(?:restart|reset)(?: {_IT})?", rf"(?:start|run) {_IT} (?:again|over)"),
    "skip": (rf"skip {_IT}",),
    "add": (
        rf"(?:add|put|tack|plus)(?: on)? {_TIME}(?: more)?(?: (?:to|on|onto|on to) {_IT})?",
        rf"(?:extend|increase|lengthen|delay|postpone|push back)(?: {_IT})??"
        rf"(?: (?:by|for) {_TIME})?",
        rf"(?:extend|delay|postpone) {_NAMED} {_TIME}",
        rf"(?:push|move|put|set) {_IT} back(?: by)? {_TIME}",
        rf"(?:(?:I|it) needs? |give me )?(?P<when>another .+?|.+? (?:more|extra) \w+|.+ more)"
        rf"(?: (?:on|for|to) {_IT})?",
        r"give (?P<which>it|that|the \w+(?: timer)?) (?P<when>another .+|.+ more .+|an extra .+)",
        rf"(?:(?:make|move|set) {_NAMED} )?{_TIME} (?:longer|later)",
    ),
    "subtract": (
        rf"(?:take|knock|shave|remove|subtract|cut|deduct) {_TIME} (?:off of|off|from)(?: {_IT})?",
        rf"(?:take off|knock off|subtract|deduct) {_TIME}(?: from {_IT})?",
        rf"(?:shorten|decrease|reduce|cut)(?: {_IT})??(?: by {_TIME})?",
        rf"(?:bring|move) {_IT} (?:forward|up)(?: by)? {_TIME}",
        rf"(?:(?:make|move|set) {_NAMED} )?{_TIME} (?:shorter|earlier|less)",
    ),
    "move": (
        rf"{_MOVE} {_IT} from (?P<old>.+) to {_TIME}",
        rf"{_MOVE} (?P<which>.+) (?:to|until|till|for) {_TIME}(?: instead)?",
        rf"set (?P<which>it|that|.+(?= .+ instead)) (?:to|for) {_TIME}(?: instead)?",
        rf"set {_NAMED} to {_TIME}",
        rf"(?:better )?make {_NAMED} (?:repeat )?{_TIME}(?: instead)?",
        rf"(?:remind|wake) me(?: up)? {_TIME} instead",
        r"(?P<which>remind me .+?) (?P<when>(?:at|on|in|tomorrow|tonight)\b.*) instead",
        rf"(?:I (?:meant|mean|said)|it should be|(?:set|run) it again for) {_TIME}",
        rf"{_TIME} instead",
        rf"(?:change|move|reschedule) {_IT}",
    ),
    "rename": (
        rf"rename {_IT} (?:to|as) (?P<name>.+)",
        r"(?:call|name|label) (?P<which>it|that|(?:that|the|this) timer) "
        r"(?P<name>(?!off|a day|a night|quits|even).+)",
    ),
}
_COMPILED = [(action, pattern(form)) for action, forms in _FORMS.items() for form in forms]
_POLITE = pattern(rf"^{ASKING}(?:I(?:'d like| want| need) to )?")
_START = pattern(rf"(?:start|turn on|(?:turn|switch)(?=.* on$)) {_NAMED}(?: again| back on| on)?")
_HOLD_ON = pattern(r"(?:just )?(?:a|one) (?:sec|second|minute)")
_CORRECTING = pattern(r"(?:(?:oh|oops|um|uh)\W+)?(?:no|actually|sorry|wait)\b|at |only ")
_AGAIN = pattern(r"^(?:remind|wake) me(?: up)? ")
_OWN_TOOLS = ("timer", "change_timer", "snooze")
_TASK = pattern(r"(?:to|about) \w.*")
_TIME_WORDS = COURTESY_WORDS | vocabulary("more extra another same time on only")
CUE = pattern(
    r"\b(?:(?:un-?)?pause|freeze|suspend|hold|resume|continue|carry|keep|start|restart|reset|run|"
    r"add|put|tack|extend|increase|lengthen|delay|postpone|push|move|set|give|make|take|knock|"
    r"shave|remove|subtract|cut|deduct|shorten|decrease|reduce|bring|change|reschedule|switch|"
    r"shift|update|adjust|bump|meant?|said|instead|rename|call|name|label|skip|stop|get|plus|turn|"
    r"more|extra|another|longer|later|shorter|earlier|less|to|about|[ap]\.?m|noon|\w+days?|weekends?|"
    rf"tomorrow|tonight|minutes?|hours?|{UNDER_100})\b|\d"
)


def read(request: Request) -> Reading | None:
    readings = (
        _reading(change, request) for change in _changes(request) if _covers_the_time(change)
    )
    return _follow_up(request) or next(filter(None, readings), None)


def names_a_change(request: Request) -> bool:
    """Whether it is about a timer that exists, like "set the pasta timer to 15 minutes"."""
    reading = read(request)
    changes = [it for it in reading.calls if isinstance(it, ChangeTimer)] if reading else []
    return any(candidates(change, request.state).is_certain for change in changes)


def answer(asked: ChangeTimer, field: str, reply: Request) -> ChangeTimer | None:
    """Reads the answer to "To when?" or "By how long?". None if the answer is not a time."""
    said = trim(reply.text).removeprefix("by ").removeprefix("to ")
    if not _is_a_time(said):
        return None
    return asked.model_copy(update={"when": amended(asked.when, said)})


def _changes(request: Request) -> Iterator[ChangeTimer]:
    """Yields each possible reading of the words, the likeliest first."""
    text = _POLITE.sub("", trim(request.text))
    if found := _START.fullmatch(text):
        resume = ChangeTimer(action="resume", which=found["which"])
        if any(
            isinstance(it, Trigger) and not it.due for it in candidates(resume, request.state).items
        ):
            yield resume
    for action, form in _COMPILED:
        if found := form.fullmatch(text):
            given = {key: trim(value) for key, value in found.groupdict().items() if value}
            if old := given.pop("old", None):
                given["which"] += f" for {old}"
            yield ChangeTimer.model_validate({"action": action, **given})


def _follow_up(request: Request) -> Reading | None:
    """Reads an addition to a timer that was just set: "no, 12 minutes", or its missing task."""
    state, text = request.state, trim(request.text)
    just_set = [it for it in state.last_results if it.call.tool in _OWN_TOOLS and it.changed]
    if request.earlier or request.later or len(just_set) != 1 or len(state.focus) != 1:
        return None
    (row,) = state.focus
    if not (isinstance(row, Trigger) and isinstance(row.rule, Timer)):
        return None
    when = _AGAIN.sub("", text)
    if _CORRECTING.match(request.verbatim) and _is_a_time(when) and not _is_relative(when):
        return (
            None if _HOLD_ON.fullmatch(when) else Reading([ChangeTimer(action="move", when=when)])
        )
    is_blank = row.rule.type == "reminder" and not (row.rule.about or row.rule.say)
    if is_blank and _TASK.fullmatch(text) and not find_mentions(text):
        return Reading([ChangeTimer(action="rename", name=text)])
    return None


def _covers_the_time(change: ChangeTimer) -> bool:
    """Whether the reading accounts for the time in the words.

    Reading "reset the timer to 5 minutes" as a restart would not, nor "pause it for a minute" as a
    pause.
    """
    if change.when:
        return _is_a_time(change.when) and not (
            change.action == "move" and _is_relative(change.when)
        )
    ends_in_a_time = any(it.end == len(change.which) for it in find_mentions(change.which))
    return change.action == "skip" or not ends_in_a_time


def _is_a_time(when: str) -> bool:
    if HALF.fullmatch(when):
        return True
    kinds = [it.kind for it in find_mentions(when)]
    is_a_sum = kinds.count("number") > 1  # "add 5 and 89"
    return bool(kinds) and not is_a_sum and _TIME_WORDS.issuperset(words(blanked(when)))


def _is_relative(when: str) -> bool:
    """Whether the time counts from the old time and not from now, like "five more minutes"."""
    is_a_shift = [bool(it.shift) for it in find_mentions(when)] == [True]
    return is_a_shift or not {"more", "extra", "another", "later"}.isdisjoint(words(when))


def _reading(change: ChangeTimer, request: Request) -> Reading | None:
    """Accepts a possible change if its target and the classifier support it."""
    state, target = request.state, Target.of(change.which)
    found = candidates(change, state)
    is_likely = request.probability("change_timer") >= LIKELY
    is_for_each = found.is_certain and target.is_several and len(found.items) > 1
    calls = [targets.only(change, [it]) for it in found.items] if is_for_each else [change]
    if not target.is_pronoun:
        is_a_timer = bool(target.kinds) and target.kinds <= targets.TIMERS
        # "Change the oven to 180" is not about the oven timer.
        is_by_name = _are_timers(found) and all(
            it.kind != "number" for it in find_mentions(change.when)
        )
        if is_a_timer or (found.is_certain and (is_likely or is_by_name)):
            return Reading(calls)
        return Reading(calls, sure=False) if found.is_certain and change.when else None
    # "Make it ten" may answer a question, or go on from the clause before.
    if not found.items or state.pending_question or (request.previous and change.action == "move"):
        return None
    is_in_focus = any(item in state.focus for item in found.items)
    is_recent = is_in_focus and bool(state.last_results or targets.fresh_alerts(state))
    is_plain = bool(change.when) or change.action in ("pause", "resume", "restart", "rename")
    if not (is_likely or (is_recent and is_plain)):
        return None
    is_open_to_doubt = change.action in ("move", "rename", "skip") or targets.fresh_alerts(state)
    return Reading(calls, sure=is_recent or not is_open_to_doubt)


def _are_timers(found: targets.TargetMatch) -> bool:
    """Whether all the matches are plain timers, which can be referred to by name alone.

    A reminder cannot: "move the dentist" may be about the appointment itself.
    """
    rules = (it.rule for it in found.items if isinstance(it, Trigger))
    return all(isinstance(rule, Timer) and rule.type == "timer" for rule in rules)
