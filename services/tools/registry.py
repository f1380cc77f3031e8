"""Finds every tool: the `TOOLS` of each `tools.py` in the folders beside this file."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from schemas.tool_calls import Call, Consent
from services.tools.tool import Arguments, Tool

AnyTool = Tool[Any, Any]


class BadCall(ValueError):
    """An invalid call. The message is worded so that a model can correct the call."""


@cache
def tools() -> dict[str, AnyTool]:
    files = sorted(Path(__file__).parent.glob("*/tools.py"))
    modules = (import_module(f"{__package__}.{file.parent.name}.tools") for file in files)
    return {tool.name: tool for module in modules for tool in module.TOOLS}


def tool_of(arguments: Arguments) -> AnyTool:
    return next(tool for tool in tools().values() if type(arguments) is tool.arguments)


def to_call(arguments: Arguments, consent: Consent = "requested") -> Call:
    given = arguments.model_dump(mode="json", exclude_defaults=True)
    return Call(tool=tool_of(arguments).name, arguments=given, consent=consent)


def arguments_of(call: Call) -> Arguments:
    """Validates a call's arguments. Raises `BadCall` if they or the tool's name are wrong."""
    if call.tool not in tools():
        raise BadCall(f"There is no tool {call.tool!r:.40}. The tools are {', '.join(tools())}.")
    try:
        arguments: Arguments = tools()[call.tool].arguments.model_validate(call.arguments)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadCall(f"{'.'.join(map(str, (call.tool, *first['loc'])))}: {first['msg']}") from None
    return arguments
