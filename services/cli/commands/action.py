"""The `action` field of `say --json`: a summary of what a turn asked to start or stop."""

from collections.abc import Iterable

from pydantic import JsonValue

from schemas.tool_calls import CallResult

# The kind of action for each tool. A call to any other tool counts as plain conversation.
KINDS = {
    **dict.fromkeys(("timer", "change_timer", "snooze"), "timer"),
    **dict.fromkeys(("cancel", "dismiss"), "cancel"),
    **dict.fromkeys(("chart", "edit_chart"), "chart"),
    **{tool: tool for tool in ("watch", "translate", "search", "list", "reset_posture")},
}


def action_of(calls: Iterable[CallResult]) -> dict[str, JsonValue] | None:
    """Build the action from the first understood call in `KINDS`, even if it was refused."""
    first = next(
        (result for result in calls if result.call.tool in KINDS and _was_understood(result)),
        None,
    )
    if first is None:
        return None
    kind = KINDS[first.call.tool]
    action = first.call.arguments | {"kind": kind}
    if kind != "watch":
        action.pop("when", None)  # in an action, `when` is a watch's condition, never a time
    if kind == "timer":
        action |= {field: (first.result or {}).get(field) for field in ("seconds", "repeating")}
    return action


def _was_understood(result: CallResult) -> bool:
    """A follow-up question that only asks which row is meant still counts as understood."""
    return not (result.question and (result.question.field or result.call.consent == "doubtful"))
