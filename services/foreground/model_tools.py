"""Describes the tools to a chat model, and parses and validates the calls that it makes."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from schemas.tool_calls import Call, CallResult
from services.chat.messages import Message
from services.chat.stream import ToolCall
from services.tools.registry import AnyTool, BadCall, arguments_of, to_call, tools

MAX_CALL_TEXT = 24_000  # characters searched; a call with every text at its limit is under 2,000
ID_LENGTH = 9  # Mistral's servers take no other

Schema = dict[str, Any]


@cache
def definitions() -> list[Schema]:
    return [_definition(tool) for tool in tools().values()]


def parse_call(called: ToolCall) -> Call:
    """Raises `BadCall`, with a message that a model could correct itself from."""
    try:
        given = json.loads(called.arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise BadCall(f"The arguments are not JSON: {error}") from None
    if not isinstance(given, dict):
        raise BadCall("The arguments must be a JSON object.")
    # Models fill the fields that they have no use for with null or "".
    used = {key: value for key, value in given.items() if value not in (None, "")}
    return to_call(arguments_of(Call.model_construct(tool=called.name, arguments=used)))


def calls_in_text(text: str) -> list[ToolCall]:
    """The calls that a model wrote into its reply, whatever tags or fences are around them.

    A call that cannot be parsed ends the list, and is returned as a call with no name.
    """
    calls: list[ToolCall] = []
    rest = text[:MAX_CALL_TEXT]
    while "{" in rest:
        start = rest.index("{")
        try:
            written, end = json.JSONDecoder().raw_decode(rest, start)
        except (ValueError, RecursionError):
            return [*calls, ToolCall()]
        calls.append(_written_call(written, rest[:start]))
        rest = rest[end:]
    return calls or [ToolCall()]


def as_sent(call: Call) -> ToolCall:
    """A call in the form that a chat server uses."""
    return ToolCall(call.tool, json.dumps(call.arguments))


def result_for_model(result: CallResult) -> Schema:
    """A call's result in the form that is sent to the model."""
    outcome = {"waiting_for_answer": True} if result.question else result.summary()
    return {**outcome, "already_said_to_user": result.said}


def tool_messages(key: str, text: str, calls: Sequence[tuple[ToolCall, Schema]]) -> list[Message]:
    """An assistant message with the calls, then a tool message for each result.

    `key` makes the call ids unique within the prompt.
    """
    ids = [
        hashlib.sha256(f"{key} {index}".encode()).hexdigest()[:ID_LENGTH]
        for index in range(len(calls))
    ]
    made = [
        {"id": call_id, "type": "function", "function": vars(call)}
        for call_id, (call, _) in zip(ids, calls, strict=True)
    ]
    results = (
        Message(role="tool", tool_call_id=call_id, content=json.dumps(result))
        for call_id, (_, result) in zip(ids, calls, strict=True)
    )
    return [Message(role="assistant", content=text, tool_calls=made), *results]


def _written_call(call: Schema, before: str) -> ToolCall:
    if tag := re.search(r"<function=(\w+)>\s*$", before):  # Llama 3.1's form
        return ToolCall(tag[1], json.dumps(call))
    if isinstance(call.get("function"), dict):
        call = call["function"]
    arguments = call.get("arguments", call.get("parameters", {}))
    return ToolCall(
        str(call.get("name")), arguments if isinstance(arguments, str) else json.dumps(arguments)
    )


def _definition(tool: AnyTool) -> Schema:
    schema = tool.arguments.model_json_schema()
    parameters = _simplify(schema, schema.get("$defs", {}))
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": f'{tool.description} For example: "{tool.examples[0]}"',
            "parameters": {key: value for key, value in parameters.items() if key != "description"},
        },
    }


def _simplify(field: Schema, shared: Schema) -> Schema:
    """Simplifies a schema for every server's grammar: no `anyOf`, `$ref`, `format` or null."""
    forms = [
        shared.get(it.get("$ref", "").rpartition("/")[2], it) for it in field.get("anyOf", [field])
    ]
    form, *others = (it for it in forms if it["type"] != "null")
    plain: Schema = {"type": form["type"]}
    if values := [value for it in (form, *others) for value in it.get("enum", [])]:
        plain["enum"] = values
    if "description" in field:
        plain["description"] = field["description"]
    if form["type"] == "array":
        plain["items"] = _simplify(form["items"], shared)
    if form["type"] == "object":
        plain["properties"] = {key: _simplify(it, shared) for key, it in form["properties"].items()}
        plain["required"] = form.get("required", [])
    return plain
