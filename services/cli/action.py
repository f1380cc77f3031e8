"""The `action` of `say --json`: in short, what a turn asked to have set going or stopped."""

from pydantic import JsonValue

from schemas.calls import CallResult

# By tool. Any other counts as talk.
_KINDS = {
    **dict.fromkeys(("timer", "change_timer", "snooze"), "timer"),
    **dict.fromkeys(("cancel", "dismiss"), "cancel"),
    **dict.fromkeys(("chart", "edit_chart"), "chart"),
    **{tool: tool for tool in ("watch", "translate", "search", "list", "reset_posture")},
}
_RULE_FIELDS = ("when", "phrase", "respond", "once", "seconds", "repeating", "say")


def action_of(first: CallResult) -> dict[str, JsonValue] | None:
    """A request that was refused is still given, but not one that lacks a part."""
    kind = _KINDS.get(first.call.tool)
    if kind is None or (first.question and first.question.field):
        return None
    action = first.call.arguments | {"kind": kind}
    match first.result:
        case {"rule": dict(rule)} if kind in ("watch", "timer"):
            return action | {field: rule[field] for field in _RULE_FIELDS if field in rule}
    return action
