"""Writes `supervisord.conf`, and the parts of docs/reference whose facts are in the code.

Run `python -m scripts.reference` after changing a process, an event, a tool or a model.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from models.catalogue import CATALOGUE
from models.sources import Hub, Source
from schemas.events import EVENTS
from services.runtime.processes import checkout_conf
from services.tools.registry import tools

ROOT = Path(__file__).parents[1]
_GENERATED = re.compile(r"(?s)(?<=<!-- generated -->\n).*(?=<!-- /generated -->)")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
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


GENERATORS = {"events.md": event_list, "tools.md": tool_table, "models.md": model_table}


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
