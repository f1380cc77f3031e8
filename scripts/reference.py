"""Writes `supervisord.conf`, and the parts of docs/reference whose facts are in the code.

Run `python -m scripts.reference` after changing a process, setting, command, event, tool or model.
"""

import argparse
import ast
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, starmap
from pathlib import Path

from models.catalogue import CATALOGUE
from models.sources import Hub, Source
from schemas.events import EVENTS
from services.cli.arguments import SETTING_FLAGS, build_parser
from services.runtime import settings
from services.runtime.processes import checkout_conf
from services.tools.registry import tools

ROOT = Path(__file__).parents[1]
_GENERATED = re.compile(r"(?s)(?<=<!-- generated -->\n).*(?=<!-- /generated -->)")
_SECTION = re.compile(r"(?m)^ +# Section: (.+)")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |\n".replace("|  |", "| |") for row in (header, *rows))
    return "".join([first, "|---" * len(header) + "|\n", *rest])


def event_list() -> str:
    by_file = defaultdict(list)
    for topic, event in sorted(EVENTS.items()):
        fields = ", ".join(name for name in event.model_fields if name != "type")
        summary = " ".join((event.__doc__ or "").partition("\n\n")[0].split())
        by_file[event.__module__.replace(".", "/")].append(f"- `{topic}({fields})`: {summary}\n")
    return "\n".join(
        f"## [{file}.py](../../{file}.py)\n\n{''.join(lines)}"
        for file, lines in sorted(by_file.items())
    )


def tool_table() -> str:
    rows = (
        (f"`{name}`", tool.effect, tool.description, f'"{tool.examples[0]}"')
        for name, tool in sorted(tools().items())
    )
    return _table(("Tool", "Effect", "Description", "Example"), rows)


def _source(source: Source) -> str:
    origin = f"`{source.repository}`" if isinstance(source, Hub) else str(source)
    return f"{origin} ({source.megabytes:,}){'' if source.sha256 else '†'}"


def model_table() -> str:
    rows = (
        (f"`{model.name}`", model.purpose, model.licence, "; ".join(map(_source, model.sources)))
        for model in CATALOGUE.values()
    )
    return _table(("Name", "Purpose", "Licence", "Sources"), rows)


def setting_docstrings(source: str) -> dict[str, dict[str, str]]:
    """Each field's docstring, by section and name. Python keeps neither, so this reads `source`."""
    sections: dict[str, dict[str, str]] = defaultdict(dict)
    lines = source.splitlines()
    for body in (it.body for it in ast.parse(source).body if isinstance(it, ast.ClassDef)):
        for field, following in pairwise([*body, None]):
            match field, following:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))) if text:
                    title = _SECTION.findall("\n".join(lines[: field.lineno]))[-1]
                    sections[title][name] = " ".join(text.split())
                case ast.AnnAssign(ast.Name(name)), _:
                    raise ValueError(f"Write what {name} means, in a docstring below its field.")
    return sections


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {_toml(it)}' for key, it in value.items()) + "}"
    return json.dumps(value)


def _default(name: str) -> str:
    value = settings.Settings.model_fields[name].get_default(
        call_default_factory=True, validated_data={}
    )
    if isinstance(value, Path):
        raise ValueError(
            f'A path differs between machines. End the docstring of {name} with "Default: ...".'
        )
    if value is None or value == {}:
        return settings.PAGE_SETTINGS[name].blank if name in settings.PAGE_SETTINGS else ""
    return f"`{value if isinstance(value, str) else _toml(value)}`"


def _setting_row(name: str, docstring: str) -> tuple[str, str, str]:
    # A docstring's links start at the repository's root.
    text = docstring.replace("](docs/reference/", "](").replace("](docs/", "](../")
    meaning, _, default = text.removesuffix(".").partition(". Default: ")
    return f"`{name}`", default or _default(name), meaning


def setting_tables() -> str:
    return "\n".join(
        f"## {title}\n\n"
        + _table(("Setting", "Default", "Meaning"), starmap(_setting_row, fields.items()))
        for title, fields in setting_docstrings(inspect.getsource(settings)).items()
    )


def _spelling(argument: argparse.Action) -> str:
    """Such as `--resume [ID]`. argparse's own differs between Python versions."""
    value = str(argument.metavar or "|".join(argument.choices or ()))
    shape = {0: "", "?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(argument.nargs, "{}")
    return " ".join([*argument.option_strings[:1], shape.format(value)]).strip()


def _code(text: str) -> str:
    return f"`{text}`".replace("|", r"\|")


def _command_row(name: str, command: argparse.ArgumentParser) -> tuple[str, str]:
    own = [it for it in command._actions if it.dest not in ("help", *SETTING_FLAGS)]
    usage = (
        f"[{_spelling(it)}]" if it.option_strings and not it.required else _spelling(it)
        for it in own
    )
    notes = (
        f"{_code((*it.option_strings, it.metavar)[0])}: {it.help % vars(it)}"
        for it in own
        if it.help
    )
    does = command.description[0].upper() + command.description[1:]
    return _code(" ".join([name, *usage])), "<br>".join([does, *notes])


def command_table() -> str:
    arguments = {it.dest: it for it in build_parser()._actions}
    commands = arguments["command"].choices
    flags = ", ".join(_code(_spelling(arguments[name])) for name in SETTING_FLAGS)
    *others, last = (
        _code(name)
        for name, command in commands.items()
        if any(it.dest in SETTING_FLAGS for it in command._actions)
    )
    return (
        _table(("Command", "Does"), starmap(_command_row, commands.items()))
        + f"\n{', '.join(others)} and {last} also take these flags, "
        + f"each of which is a [setting](settings.md):\n{flags}.\n"
    )


GENERATORS = {
    "commands.md": command_table,
    "events.md": event_list,
    "tools.md": tool_table,
    "models.md": model_table,
    "settings.md": setting_tables,
}


def page_path(name: str) -> Path:
    return ROOT / "docs/reference" / name


def current_text(name: str) -> str:
    """The page, with the part between its two `generated` comments written anew."""
    before, after = _GENERATED.split(page_path(name).read_text("utf-8"))
    return before + GENERATORS[name]() + after


if __name__ == "__main__":
    (ROOT / "supervisord.conf").write_text(checkout_conf(), "utf-8")
    for page in GENERATORS:
        page_path(page).write_text(current_text(page), "utf-8")
