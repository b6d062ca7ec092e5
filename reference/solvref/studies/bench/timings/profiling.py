"""CPU time and peak memory of a call or a command, including all its child processes."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from solvdata.cache import hash_json
from solvdata.errors import WorkerError

# A child inherits its parent's peak memory, so a small intermediate process starts the command.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys
exit_code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print([usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3])
sys.exit(exit_code)
"""
_MISSING_LABELS_EXIT_CODE = 3  # of `solvbench verify` without MNSol


@dataclass(frozen=True, order=True)
class Cost:
    """The resources that a call or a command used.

    Attributes
    ----------
    seconds : float
        The CPU time.
    megabytes : float
        A command's peak memory, or the increase of the process's peak during a call.
    """

    seconds: float
    megabytes: float


def _get_process_cost() -> Cost:
    import resource  # not on Windows

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + children.ru_utime + children.ru_stime
    return Cost(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)


def profile_call(function: Callable[..., object], *arguments: Any, **options: Any) -> Cost:
    """Call a function once in this process, and return its cost.

    Parameters
    ----------
    function : callable
        The function to call.
    *arguments, **options
        Its arguments.
    """
    start = _get_process_cost()
    function(*arguments, **options)
    end = _get_process_cost()
    return Cost(end.seconds - start.seconds, end.megabytes - start.megabytes)


def time_call(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """Call a function once in this process, and return its CPU time in seconds.

    Parameters
    ----------
    function : callable
        The function to call.
    *arguments, **options
        Its arguments.
    """
    return profile_call(function, *arguments, **options).seconds


def profile_command(module: str, *arguments: object) -> Cost:
    """Run ``python -m module``, and return its cost from start to exit.

    Parameters
    ----------
    module : str
        The module to run.
    *arguments
        Its command-line arguments.

    Raises
    ------
    WorkerError
        If the command fails.
    """
    return _profile_interpreter("-m", module, *map(str, arguments))


def time_imports(*modules: str) -> float:
    """Return the CPU seconds to start Python and import modules, as the faster of two runs.

    The time is cached in the parent of the working directory, for the other cases.

    Parameters
    ----------
    *modules : str
        The names of the modules.
    """
    cache_path = Path("..", hash_json(modules))
    if not cache_path.exists():
        cost = min(_profile_interpreter("-c", f"import {', '.join(modules)}") for _ in range(2))
        cache_path.write_text(str(cost.seconds), encoding="utf-8")
    return float(cache_path.read_text(encoding="utf-8"))


def _profile_interpreter(*arguments: str) -> Cost:
    command = [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, sys.executable, *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if process.returncode not in (0, _MISSING_LABELS_EXIT_CODE):
        last_line = process.stderr.strip().rpartition("\n")[2]
        raise WorkerError(last_line or f"exit code {process.returncode}")
    return Cost(*json.loads(process.stdout))


@contextmanager
def record_durations(owner: object, name: str) -> Iterator[list[float]]:
    """Patch a library's function to record the CPU time of each call.

    Parameters
    ----------
    owner : module or class
        The object that has the function as an attribute.
    name : str
        The name of the function.

    Yields
    ------
    list of float
        The seconds of each call so far.
    """
    function, durations = getattr(owner, name), list[float]()

    def call_and_record(*arguments: Any, **options: Any) -> Any:
        start = _get_process_cost().seconds
        try:
            return function(*arguments, **options)
        finally:
            durations.append(_get_process_cost().seconds - start)

    with mock.patch.object(owner, name, call_and_record):
        yield durations
