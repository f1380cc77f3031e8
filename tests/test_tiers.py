"""The rules of `tests/tiers.py`, tried on a small suite in a folder that has no `../shared`."""

import os
import shutil
import subprocess
import sys

import pytest

from tests import tiers

SUITE = """
import pytest

@pytest.fixture
def model(slow): ...

def test_plain(): ...
def test_with_a_model(model): ...
def test_with_recordings(shared): ...
def test_with_a_missing_program(model): pytest.skip("needs a program")
"""


@pytest.mark.parametrize(
    ("ci", "flags", "summary"),
    [
        ("", [], "2 passed, 2 skipped"),
        ("1", [], "1 failed, 2 passed, 1 skipped"),
        ("1", ["--quick"], "1 passed, 3 deselected"),
    ],
)
def test_tiers_follow_fixtures_and_ci_allows_one_kind_of_skip(slow, tmp_path, ci, flags, summary):
    folder = tmp_path / "checkout/tests"
    folder.mkdir(parents=True)
    shutil.copy(tiers.__file__, folder / "conftest.py")
    (folder / "test_suite.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "-q", *flags]
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.stdout.splitlines()[-1].startswith(summary), run.stdout
