import ast
from pathlib import Path

import pytest

from services.runtime.processes import PROCESSES, checkout_conf

ROOT = Path(__file__).parents[2]
OURS = ("schemas", "models", "services", "tests")
RUNTIME = ("schemas", "models.store", "models.hardware", "services.runtime")
BASE = ("schemas", "models", "services.text", "services.runtime", "services.storage")
LIBRARIES = tuple(f"services.{name}" for name in ("chat", "speech", "webrtc", "reachy"))
SHARED = (*BASE, *LIBRARIES, "services.tools")
SERVICES = tuple(f"services.{name}" for name in PROCESSES)
MAY_IMPORT = {
    "schemas": (),
    "models": (),
    "services.__init__": (),
    "services.text": ("schemas", "models"),
    # The first match counts. Pairing decides where a process runs and supplies some settings, and
    # the process table names the speech models to download. The rest of `runtime` needs neither.
    "services.runtime.processes": (*RUNTIME, "services.storage.pairing", "services.speech.engines"),
    "services.runtime.settings_loader": (*RUNTIME, "services.storage.pairing"),
    "services.runtime": RUNTIME,
    "services.storage": RUNTIME,
    **dict.fromkeys(LIBRARIES, BASE),
    "services.tools": (*BASE, "services.chat"),
    **dict.fromkeys(SERVICES, SHARED),
    "services.__main__": RUNTIME,
    "services.cli": (*SHARED, *SERVICES),
}


def within(name, packages):
    return next((it for it in packages if f"{name}.".startswith(f"{it}.")), None)


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def forbidden(module, source):
    """A relative import always counts as forbidden, because the rule cannot check it."""
    package = within(module, MAY_IMPORT)
    assert package, f"{module} is in no package that the rule knows"
    ours = (name for name in imports(source) if name.startswith(".") or within(name, OURS))
    return [name for name in ours if not within(name, (package, *MAY_IMPORT[package]))]


def test_every_module_imports_only_what_lies_beneath_it():
    modules = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): file.read_text()
        for top in ("schemas", "models", "services")
        for file in (ROOT / top).rglob("*.py")
    }
    assert {within(module, MAY_IMPORT) for module in modules} >= MAY_IMPORT.keys()
    assert [(it, name) for it, source in modules.items() for name in forbidden(it, source)] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("services.asr.service", "from services.tts.service import Tts"),
        ("services.asr.service", "def late():\n    from services import broker"),
        ("services.asr.service", "from ..tts import service"),
        ("services.web.panels", "import services.cli.output"),
        ("services.runtime.bus", "import services.link.wire"),
        ("services.runtime.shell", "from services.storage.pairing import read_pairing"),
        ("services.cli.harness.demo", "from tests.harness import Probe"),
        ("schemas.base", "from models import store"),
    ],
)
def test_a_breach_of_the_rule_is_found(module, source):
    assert forbidden(module, source)


def test_the_checkouts_supervisord_conf_is_in_step_with_the_table():
    assert (ROOT / "supervisord.conf").read_text() == checkout_conf()
