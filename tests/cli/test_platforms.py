"""Other machines cannot be had here, so `platform` is made to answer as it does on each."""

import importlib
import os
import platform
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def platforms(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("platforms")


@pytest.mark.parametrize(
    ("system", "machine", "release", "version", "libc", "cause"),
    [
        ("Linux", "x86_64", "6.1.0", "", ("glibc", "2.28"), None),
        ("Linux", "aarch64", "6.1.0", "", ("glibc", "2.41"), None),
        ("Linux", "x86_64", "3.10.0", "", ("glibc", "2.17"), "glibc 2.17"),
        ("Linux", "x86_64", "6.1.0", "", ("", ""), "without glibc"),
        ("Linux", "armv7l", "6.1.0", "", ("glibc", "2.36"), "armv7l"),
        ("Darwin", "arm64", "23.0.0", "RELEASE_ARM64_T8103", None, None),
        ("Darwin", "x86_64", "24.1.0", "RELEASE_ARM64_T8103", None, "Rosetta"),
        ("Darwin", "arm64", "22.6.0", "RELEASE_ARM64_T8103", None, "macOS 14"),
        ("Darwin", "x86_64", "24.1.0", "RELEASE_X86_64", None, "Intel Mac"),
        ("Windows", "AMD64", "10", "", None, "Windows"),
    ],
)
def test_the_real_cause_is_named(
    platforms, monkeypatch, system, machine, release, version, libc, cause
):
    answers = {"system": system, "machine": machine, "release": release, "version": version}
    for name, answer in (answers | {"libc_ver": libc}).items():
        monkeypatch.setattr(platform, name, lambda answer=answer: answer)
    fault = platforms.machine_fault() or platforms.python_fault()
    assert cause in fault if cause else fault is None


@pytest.mark.parametrize("minor", [10, 15])
def test_a_python_without_wheels_gives_way_to_one_that_runs(
    platforms, monkeypatch, tmp_path, minor
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "version_info", (3, minor, 0))
    (tmp_path / "python3.14").symlink_to("/usr/bin/false")  # as is pyenv's for one not chosen
    assert "3.11 to 3.14" in platforms.python_fault()
    assert platforms.suitable_python() is None
    (tmp_path / "python3.12").symlink_to(os.path.realpath(sys.executable))
    assert platforms.suitable_python() == str(tmp_path / "python3.12")


def test_the_package_asks_for_the_same_pythons(platforms):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">=3.{platforms.OLDEST},<3.{platforms.NEWEST + 1}"
