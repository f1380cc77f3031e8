"""A pytest plugin that sorts the tests into tiers by the fixtures that they use.

- `quick` tests need no model, network, root, browser or running service. Property tests are left
  out, as each runs a hundred examples.
- `recordings` tests need recordings of real people or weights that cannot be shipped. They are
  skipped if `../shared` is missing.
- All other tests run on downloaded models, synthesised speech and generated pictures.

With CI set in the environment, any skip other than that of the `recordings` tier is a failure.
"""

import os
from pathlib import Path

import hypothesis
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_RECORDINGS = "needs the recordings of real people, and the weights, in ../shared"

# The parameters of a fixture that provides its data once for each tier.
RECORDED = pytest.param("recorded", marks=pytest.mark.recordings)
BOTH_TIERS = ("generated", RECORDED)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the quick tier")


@pytest.fixture(scope="session")
def slow():
    """Keeps a test out of the quick tier.

    Request it from any fixture that needs a model, root or another program, or that runs in real
    time. Every test that uses such a fixture, however indirectly, is then left out.
    """


@pytest.fixture(scope="session")
def shared(slow):
    """The folder of real recordings. A test that uses it is in the `recordings` tier."""
    if not SHARED.is_dir():
        pytest.skip(NO_RECORDINGS)
    return SHARED


@pytest.hookimpl(tryfirst=True)  # so that `-m` sees the markers
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker("recordings")
        is_slow = "slow" in item.fixturenames or hypothesis.is_hypothesis_test(item.obj)
        if not is_slow and not item.get_closest_marker("recordings"):
            item.add_marker("quick")
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


def is_quick(item):
    return item.get_closest_marker("quick") is not None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        _, _, reason = report.longrepr
        if NO_RECORDINGS not in reason:
            report.outcome, report.longrepr = "failed", f"CI must run this test. {reason}"
    return report
