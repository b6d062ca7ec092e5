"""Run each fold in its own process and directories, so that no state reaches another fold.

On Linux the processes are forks, which start in milliseconds and share the caller's memory. A fork
lacks the caller's other threads, and would deadlock waiting for them. So a caller with a thread
pool delegates the forking to a new interpreter. Other systems start an interpreter for each fold.
"""

import contextlib
import gc
import multiprocessing
import os
import random
import re
import shutil
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import psutil
import sklearn
from threadpoolctl import ThreadpoolController

from .processes import ExitMessage, WorkerProcess, receive_message
from .serialisation import dump_payload, load_payload
from .workspace import FoldDirectories, Workspace

PLATFORM_FORKS = sys.platform == "linux"

# The threads of concurrent.futures, multiprocessing, joblib and Dask pools.
_POOL_THREAD_NAME = re.compile("Executor|QueueFeeder|_handle_|Dask")
# TensorFlow, JAX, CUDA and Polars name their native threads. These names are safe to fork with:
# they belong to Arrow's allocator and file systems, to a notebook's sockets, and to this package.
_FORK_SAFE_THREAD_NAMES = ("jemalloc", "AwsEventLoop", "ZMQbg", "python", "solvbench")
# Once these are in use, forks would share memory, or inherit a fork server that is not their child.
_FORK_UNSAFE_MODULES = ("multiprocessing.sharedctypes", "multiprocessing.popen_forkserver")
_THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class FoldJobSet:
    """The functions to run, and how to run them.

    Attributes
    ----------
    functions : mapping of int to callable
        For each fold's index, a function that takes no arguments and returns a picklable result.
    preload : callable
        Called once before the processes are forked, to load what they share.
    process_count : int
        The number of folds that run at the same time.
    module_names : frozenset of str
        The modules that define the model.
    output_directory : Path
        The files that fold K writes by relative paths are moved to its subdirectory ``fold-K``.
    sklearn_config : dict
        scikit-learn's settings, which are thread-local and so not inherited.
    """

    functions: Mapping[int, Callable[[], Any]]
    preload: Callable[[], None]
    process_count: int
    module_names: frozenset[str]
    output_directory: Path
    sklearn_config: dict[str, Any] = field(default_factory=sklearn.get_config)


def run_folds(jobs: FoldJobSet) -> Generator[tuple[int, Any]]:
    """Run each fold in isolation. Closing the generator kills the folds that are running.

    Parameters
    ----------
    jobs : FoldJobSet
        The folds.

    Yields
    ------
    index : int
        A fold's index, in order of completion.
    result : object
        What its function returned.
    """
    with tempfile.TemporaryDirectory(prefix="solvbench-", ignore_cleanup_errors=True) as name:
        scratch_directory = Path(name).resolve()
        if PLATFORM_FORKS and not is_fork_safe():
            yield from _delegate_folds(jobs, scratch_directory)
        else:
            yield from _schedule_folds(jobs, scratch_directory)


def is_fork_safe() -> bool:
    """Test whether forks of this process can neither deadlock nor share state."""
    threads = threading.enumerate()
    if not PLATFORM_FORKS or any(_POOL_THREAD_NAME.search(thread.name) for thread in threads):
        return False
    if any(name in sys.modules for name in _FORK_UNSAFE_MODULES):
        return False
    # A child may be a Manager, whose objects every fork would share.
    if any(psutil.pid_exists(child.pid) for child in multiprocessing.active_children()):
        return False
    python_thread_ids = {str(thread.native_id) for thread in threads}
    safe_names = (*_FORK_SAFE_THREAD_NAMES, Path("/proc/self/comm").read_text(errors="replace"))
    for thread_directory in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # The thread may have exited.
            name = (thread_directory / "comm").read_text(errors="replace")
            if thread_directory.name not in python_thread_ids and not name.startswith(safe_names):
                return False
    return True


def _delegate_folds(jobs: FoldJobSet, scratch_directory: Path) -> Iterator[tuple[int, Any]]:
    """Run `_schedule_folds` in a new interpreter."""
    payload_path = scratch_directory / "jobs.pickle"
    dump_payload(partial(_schedule_folds, jobs, scratch_directory), jobs.module_names, payload_path)
    worker = WorkerProcess(
        "The process that runs the folds",
        partial(_call_payload, payload_path),
        scratch_directory,
        fork=False,
        environment={},
    )
    with contextlib.closing(worker):
        while not isinstance(message := receive_message([worker])[1], ExitMessage):
            yield message


def _schedule_folds(jobs: FoldJobSet, scratch_directory: Path) -> Iterator[tuple[int, Any]]:
    """Keep `jobs.process_count` folds running until all have finished."""
    if PLATFORM_FORKS:
        with sklearn.config_context(**jobs.sklearn_config):
            jobs.preload()
    launcher = _FoldLauncher(jobs, scratch_directory)
    pending_indices = deque(jobs.functions)
    running: dict[WorkerProcess, contextlib.ExitStack] = {}
    with contextlib.ExitStack() as all_resources:
        while pending_indices or running:
            while pending_indices and len(running) < jobs.process_count:
                resources = all_resources.enter_context(contextlib.ExitStack())
                worker = resources.enter_context(launcher.launch_fold(pending_indices.popleft()))
                running[worker] = resources
            worker, message = receive_message(running)
            if isinstance(message, ExitMessage):
                running.pop(worker).close()
            else:
                yield message


class _FoldLauncher:
    """Starts each fold's process, and collects the files that it wrote."""

    def __init__(self, jobs: FoldJobSet, scratch_directory: Path) -> None:
        self._jobs, self._scratch_directory = jobs, scratch_directory
        self._fork = is_fork_safe()
        self._idle_workspaces: list[Workspace] = []
        os.utime(scratch_directory)
        self._start_time = scratch_directory.stat().st_mtime_ns
        # Concurrent folds divide the cores, unless the user has set a thread count.
        is_concurrent = jobs.process_count > 1
        thread_count = max(joblib.cpu_count() // jobs.process_count, 1)
        self._environment = {
            name: str(thread_count)
            for name in _THREAD_COUNT_VARIABLES
            if is_concurrent and name not in os.environ
        }
        # OpenMP's limit is thread-local, so a fork does not inherit the caller's.
        self._thread_limits = [
            (pool, min(pool.num_threads, thread_count) if is_concurrent else pool.num_threads)
            for pool in ThreadpoolController().lib_controllers
            if pool.num_threads and (pool.user_api == "openmp" or is_concurrent)
        ]

    @contextlib.contextmanager
    def launch_fold(self, index: int) -> Iterator[WorkerProcess]:
        """Start fold `index`. On exit, stop its process and clean up its directories."""
        jobs, scratch_directory = self._jobs, self._scratch_directory
        function: Callable[[], Any]
        if self._fork:
            function = partial(self._call_in_fork, jobs.functions[index], random.getstate())
        else:
            payload_path = scratch_directory / f"fold-{index}.pickle"
            dump_payload(jobs.functions[index], jobs.module_names, payload_path)
            function = partial(_call_payload, payload_path)

        idle_workspaces = self._idle_workspaces
        workspace = idle_workspaces.pop() if idle_workspaces else Workspace(scratch_directory)
        temporary_directory = Path(tempfile.mkdtemp(dir=scratch_directory))
        directories = FoldDirectories(
            workspace.root,
            workspace.working_directory,
            temporary_directory,
            run_start_time=self._start_time,
            fold_start_time=temporary_directory.stat().st_mtime_ns,
        )
        worker = WorkerProcess(
            f"The process of fold {index}",
            partial(_run_fold, index, function, directories, jobs.sklearn_config),
            scratch_directory,
            fork=self._fork,
            environment=self._environment,
        )
        try:
            yield worker
        finally:
            worker.close()
            shutil.rmtree(temporary_directory, ignore_errors=True)
            if workspace.collect_files(jobs.output_directory / f"fold-{index}"):
                idle_workspaces.append(workspace)

    def _call_in_fork(self, function: Callable[[], Any], random_state: tuple[Any, ...]) -> Any:
        gc.freeze()  # A collection would copy every page of the parent's objects.
        random.setstate(random_state)  # Python reseeds a fork, which would undo the user's seed.
        sys.stdout, sys.stderr = _reopen_stream(sys.stdout), _reopen_stream(sys.stderr)
        for pool, thread_count in self._thread_limits:
            pool.set_num_threads(thread_count)
        return function()


def _run_fold(
    index: int,
    function: Callable[[], Any],
    directories: FoldDirectories,
    sklearn_config: dict[str, Any],
) -> list[tuple[int, Any]]:
    directories.activate()
    sklearn.set_config(**sklearn_config)
    return [(index, function())]


def _call_payload(path: Path) -> Any:
    return load_payload(path)()


def _reopen_stream(stream: Any) -> Any:
    """Return a stream with a new lock: another thread may have held the old one during the fork."""
    stream = getattr(stream, "rich_proxied_file", stream)
    if not stream or stream not in (sys.__stdout__, sys.__stderr__):  # as in a notebook
        return stream
    return open(stream.fileno(), "w", 1, stream.encoding, stream.errors, closefd=False)
