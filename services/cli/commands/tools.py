"""`tools`: list every tool in the registry."""

import json

from services.runtime.hosts import outflows
from services.runtime.settings import Settings
from services.tools.registry import AnyTool, tools


def list_tools(settings: Settings, as_json: bool) -> None:
    if as_json:
        print(json.dumps([_declaration(tool, settings) for tool in tools().values()]))
        return
    width = max(map(len, tools()))
    for tool in tools().values():
        hosts = ", ".join(_hosts(tool, settings))
        effect = f"{tool.effect} to {hosts}" if hosts else tool.effect
        print(f"{tool.name:<{width}}  {tool.description} ({effect})")
        for example in tool.examples:
            print(f'{"":<{width}}    "{example}"')


def _declaration(tool: AnyTool, settings: Settings) -> dict[str, object]:
    return {
        "name": tool.name,
        "description": tool.description,
        "effect": tool.effect,
        "sends_to": _hosts(tool, settings),
        "examples": tool.examples,
        "arguments": tool.arguments.model_json_schema(),
        "result": tool.result.model_json_schema(mode="serialization"),
    }


def _hosts(tool: AnyTool, settings: Settings) -> list[str]:
    """Return the hosts that the tool's own routes send data to under these settings."""
    return [
        outflow.host
        for route in tool.routes
        for outflow in outflows(settings, route.service, [route])
        if (outflow.setting, outflow.what) == (route.setting, route.what)
    ]
