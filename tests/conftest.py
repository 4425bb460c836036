import cProfile
import os
import shutil
from pathlib import Path

import pytest

from edgefourier.emulation.chips import BY_NAME

ROOT = Path(__file__).parent.parent

os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its estimator checks


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "need" in item.fixturenames:
            item.add_marker("tools")


def unavailable(reason, required=False):
    """Skip on a developer's machine; in CI, where everything is installed, fail."""
    (pytest.fail if required or os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def calls():
    """calls(work) is how many functions Python calls to do it: a measure of work that needs no clock."""

    def count(work):
        with cProfile.Profile() as profile:
            work()
        return sum(entry.callcount for entry in profile.getstats())

    return count


@pytest.fixture(scope="session")
def shared():
    """Public streams and sample files, which are kept beside the checkout for their licences' sake."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        unavailable("the reference data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def need():
    """need("cc", ...) goes on only where those programs are installed."""

    def check(*programs):
        if absent := [program for program in programs if not shutil.which(program)]:
            unavailable(f"not installed: {', '.join(absent)}", required=bool(os.environ.get("REQUIRE_TOOLS")))

    return check


@pytest.fixture(params=BY_NAME)
def chip(request, need):
    chip = BY_NAME[request.param]
    need(f"{chip.toolchain}gcc", chip.emulator.split()[0])
    return chip
