import ast
from pathlib import Path

import pytest

from services.runtime.processes import PROCESSES, checkout_conf

ROOT = Path(__file__).parents[2]
OURS = ("schemas", "models", "services")


def our_imports(package):
    for file in (ROOT / package.replace(".", "/")).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file}: a relative import would hide from this test"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            yield from (name for name in names if name.split(".")[0] in OURS)


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("schemas", ()),
        ("models", ()),
        ("services.runtime", ("schemas", "models")),
        *((f"services.{name}", ("schemas", "models", "services.runtime")) for name in PROCESSES),
    ],
)
def test_a_package_imports_only_what_lies_beneath_it(package, allowed):
    prefixes = tuple(f"{name}." for name in (package, *allowed))
    imports = list(our_imports(package))
    assert imports
    assert [name for name in imports if not name.startswith(prefixes)] == []


def test_the_checkouts_supervisord_conf_is_in_step_with_the_table():
    assert (ROOT / "supervisord.conf").read_text() == checkout_conf()
