import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import solvref  # noqa: F401  # Disables ONNX Runtime's telemetry before any test imports it.
from solvdata import LabelsUnavailableError

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile(
    "explore", settings.get_profile("quick"), derandomize=False, max_examples=400
)
settings.load_profile("quick")

HAS_MNSOL = Path(os.environ.get("SOLVBENCH_MIRROR") or os.devnull, "MNSol_alldata.txt").is_file()


def pytest_configure(config):
    config.addinivalue_line("markers", "labels: needs the source files in SOLVBENCH_MIRROR")
    config.addinivalue_line("markers", "mnsol: needs MNSol's file there too")
    if mirror := os.environ.get("SOLVBENCH_MIRROR"):
        # Tests change the working directory.
        os.environ["SOLVBENCH_MIRROR"] = str(Path(mirror).resolve())


def skip_without_mnsol():
    if not HAS_MNSOL:
        pytest.skip("needs MNSol_alldata.txt in SOLVBENCH_MIRROR; its licence forbids a download")


def convert_missing_mnsol_to_skip():
    """Many tests iterate over all data sets or tasks, and only some of their cases need MNSol."""
    try:
        return (yield)
    except LabelsUnavailableError as error:
        if "data add mnsol" in str(error):
            skip_without_mnsol()
        raise


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("labels") and not os.environ.get("SOLVBENCH_MIRROR"):
        pytest.skip("needs the data sets' source files: set SOLVBENCH_MIRROR to their directory")
    if item.get_closest_marker("mnsol"):
        skip_without_mnsol()
    return (yield from convert_missing_mnsol_to_skip())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from convert_missing_mnsol_to_skip())


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty SOLVBENCH_HOME, so that no test reads or changes the user's cache."""
    cache_directory = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SOLVBENCH_HOME", str(cache_directory))
    return cache_directory
