"""Runs each case in a fork of a process that has imported everything and computed nothing."""

import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

import solvbench
import solvdata
import solvref
from solvdata.datasets import catalog
from solvdata.errors import DataError, InvalidInputError, MissingDependencyError
from solvref import featurisers

# Importing these modules registers their cases.
from . import evaluation_cases, feature_cases, physics_cases  # noqa: F401
from .registry import CASES, Case

MAX_RATIO = 3  # of a time to its bound; a larger ratio needs a reason


@dataclass(frozen=True)
class Timing:
    """The result of one case. The fields are ``--json`` keys.

    Attributes
    ----------
    name, size, bound : str
        Those of the `Case`.
    seconds, megabytes : float or None
        The CPU time and the peak memory. All numbers are None if the case could not run.
    bound_seconds : float or None
        The CPU time of the lower bound.
    ratio : float or None
        `seconds` divided by `bound_seconds`.
    note : str
        Why the ratio exceeds `MAX_RATIO`, or why the case could not run.
    """

    name: str
    size: str
    bound: str
    seconds: float | None = None
    megabytes: float | None = None
    bound_seconds: float | None = None
    ratio: float | None = None
    note: str = ""


def _matches_any(case: Case, words: Sequence[str]) -> bool:
    return any(word.lower() in f"{case.name}, {case.size}".lower() for word in words)


def select_cases(words: Sequence[str] = (), excluded_words: Sequence[str] = ()) -> list[Case]:
    """Select cases by case-insensitive substrings of their name and size.

    Parameters
    ----------
    words : sequence of str
        A case must contain one of these. An empty sequence selects all.
    excluded_words : sequence of str
        A case must contain none of these.

    Returns
    -------
    list of Case
        The cases, in the order of their registration.

    Raises
    ------
    InvalidInputError
        If a word matches no case.
    """
    for word in (*words, *excluded_words):
        if not any(_matches_any(case, [word]) for case in CASES):
            raise InvalidInputError(
                f"No case has {word!r} in its name or its size. --list shows them."
            )
    return [
        case
        for case in CASES
        if (not words or _matches_any(case, words)) and not _matches_any(case, excluded_words)
    ]


def run_cases(cases: Sequence[Case]) -> Iterator[Timing]:
    """Run each case in a new process, on one thread and with an empty cache.

    Parameters
    ----------
    cases : sequence of Case
        Registered cases.

    Yields
    ------
    Timing
        The result of each case.

    Raises
    ------
    MissingDependencyError
        If the operating system is not Linux.
    """
    if sys.platform != "linux":
        raise MissingDependencyError(
            f"The timings need Linux, for fork and its resource accounting; got {sys.platform}."
        )
    # Resolve the lazy imports, so that the time of a Python call excludes them.
    for package in (solvdata, solvbench, solvref, featurisers):
        for name in package.__all__:
            getattr(package, name)
    with tempfile.TemporaryDirectory(prefix="solvbench-") as shared_directory:
        _copy_source_files(Path(shared_directory, "sources"))
        for case in cases:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as executor:
                yield executor.submit(_run_case, CASES.index(case), Path(shared_directory)).result()


def _copy_source_files(directory: Path) -> None:
    """Copy the available data sets, so that a case with an empty cache downloads nothing."""
    directory.mkdir()
    for name in filter(solvdata.is_available_locally, catalog.DATASETS):
        for path in solvdata.fetch_source_files(name):
            shutil.copyfile(path, directory / path.name)


def _run_case(case_index: int, shared_directory: Path) -> Timing:
    case = CASES[case_index]
    with tempfile.TemporaryDirectory(dir=shared_directory) as directory, threadpool_limits(1):
        cache_directory = Path(directory, "home")
        cache_directory.mkdir()
        (cache_directory / "sources").symlink_to(shared_directory / "sources")
        os.environ["SOLVBENCH_HOME"] = str(cache_directory)
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
        os.chdir(directory)
        try:
            cost, bound_seconds = case.measure()
        except DataError as error:
            return Timing(case.name, case.size, case.bound, note=f"not run: {error}")
    ratio = cost.seconds / bound_seconds
    note = (case.reason or "no reason is known") if ratio > MAX_RATIO else ""
    return Timing(
        case.name, case.size, case.bound, cost.seconds, cost.megabytes, bound_seconds, ratio, note
    )
