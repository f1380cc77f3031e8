"""The `action` of `say --json`: in short, what a turn asked to have set going or stopped."""

from collections.abc import Iterable

from pydantic import JsonValue

from schemas.tool_calls import CallResult

# By tool. Any other counts as talk.
KINDS = {
    **dict.fromkeys(("timer", "change_timer", "snooze"), "timer"),
    **dict.fromkeys(("cancel", "dismiss"), "cancel"),
    **dict.fromkeys(("chart", "edit_chart"), "chart"),
    **{tool: tool for tool in ("watch", "translate", "search", "list", "reset_posture")},
}


def action_of(calls: Iterable[CallResult]) -> dict[str, JsonValue] | None:
    """From the first call that counts, even if it was refused."""
    first = next((it for it in calls if it.call.tool in KINDS and _was_understood(it)), None)
    if first is None:
        return None
    kind = KINDS[first.call.tool]
    action = first.call.arguments | {"kind": kind}
    if kind != "watch":
        action.pop("when", None)  # in an action it names a watch's condition, never a time
    if kind == "timer":
        action |= {field: (first.result or {}).get(field) for field in ("seconds", "repeating")}
    return action


def _was_understood(it: CallResult) -> bool:
    """A question about which row is meant leaves no doubt of the request itself."""
    return not (it.question and (it.question.field or it.call.consent == "doubtful"))
