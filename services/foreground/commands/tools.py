"""The actions as tools for a capable chat model. Whatever it sends back is validated."""

import json
import re
from typing import Any, get_args

from pydantic import ValidationError

from schemas.actions import Action
from services.foreground.commands.corpus import sections

_ACTIONS: dict[str, type[Action]] = {
    action.model_fields["kind"].default: action for action in get_args(get_args(Action)[0])
}
LONGEST_CALL = 8000  # characters searched; a call with every text at its limit is under 2,000


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """One type and no `anyOf`, `format` or null: the subset that every server's grammar takes."""
    forms = [form for form in field.get("anyOf", [field]) if form["type"] != "null"]
    plain = {
        "type": forms[0]["type"],
        "enum": [value for form in forms for value in form.get("enum", [])],
        "description": field.get("description"),
    }
    return {key: value for key, value in plain.items() if value}


def _tool(name: str, action: type[Action]) -> dict[str, Any]:
    schema = action.model_json_schema()
    examples = " ".join(f'"{lines[0]}"' for lines in sections(name).values())
    fields = {key: _plain(field) for key, field in schema["properties"].items() if key != "kind"}
    return {
        "type": "function",
        "function": {
            "name": name,
            "description": f"{schema['description']} For example: {examples}",
            "parameters": {
                "type": "object",
                "properties": fields,
                "required": schema.get("required", []),
            },
        },
    }


TOOLS = [_tool(name, action) for name, action in _ACTIONS.items()]


def parse_call(name: str, arguments: str) -> Action:
    """Raises ValueError with a message that a model could correct itself from."""
    if name not in _ACTIONS:
        raise ValueError(f"There is no tool {name!r}. The tools are {', '.join(_ACTIONS)}.")
    try:
        given = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The arguments of {name} are not JSON: {error}") from None
    if not isinstance(given, dict):
        raise ValueError(f"The arguments of {name} must be a JSON object.")
    fields = _ACTIONS[name].model_fields
    # Models fill the fields that they have no use for with null or "".
    used = {
        key: value
        for key, value in given.items()
        if value not in (None, "") or (key in fields and fields[key].is_required())
    }
    try:
        return _ACTIONS[name].model_validate(used)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, (name, *fault['loc'])))}: {fault['msg']}") from None


def call_in_text(text: str) -> Action | None:
    """The call that a model wrote into its reply, whatever tags or fences are around it."""
    before, brace, rest = text[:LONGEST_CALL].partition("{")
    try:
        call = json.JSONDecoder().raw_decode(brace + rest)[0]
        if tag := re.search(r"<function=(\w+)>\s*$", before):  # Llama 3.1's form
            return parse_call(tag[1], json.dumps(call))
        if isinstance(call.get("function"), dict):
            call = call["function"]
        arguments = call.get("arguments", call.get("parameters", {}))
        encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return parse_call(str(call.get("name")), encoded)
    except (ValueError, RecursionError):
        return None
