"""Worker processes that report their errors, and never outlive their parent."""

import contextlib
import multiprocessing
import multiprocessing.connection
import os
import shutil
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from joblib.externals.loky.backend import get_context

from solvbench.errors import FoldProcessError, ModelError
from solvdata.errors import DataError

POLL_INTERVAL = 0.1  # s
# How long a finished worker may spend in exit handlers and non-daemon threads.
EXIT_TIMEOUT = 10.0  # s


@dataclass(frozen=True)
class ExitMessage:
    """A worker's last message.

    Attributes
    ----------
    error : DataError or None
        What the worker's function raised.
    descendants : dict of int to float
        The creation time of each process that the function left running, by process ID.
    """

    error: DataError | None
    descendants: dict[int, float]


class WorkerProcess:
    """A new process that sends each item of ``generate()``, and then an `ExitMessage`.

    Parameters
    ----------
    label : str
        The process's name in error messages.
    generate : callable
        Runs in the process, and returns an iterable of picklable items.
    scratch_directory : Path
        The worker deletes it if this process is killed.
    fork : bool
        Fork this process. Otherwise loky starts a new interpreter, to which `generate` is pickled.
        Unlike multiprocessing's spawn method, loky does not run the user's script again.
    environment : dict of str to str
        Environment variables to set in the process.
    """

    def __init__(
        self,
        label: str,
        generate: Callable[[], Iterable[Any]],
        scratch_directory: Path,
        *,
        fork: bool,
        environment: dict[str, str],
    ) -> None:
        self.label = label
        self._exit_message: ExitMessage | None = None
        self._receiver, sender = multiprocessing.Pipe(duplex=False)
        start_method = multiprocessing.get_start_method(allow_none=True)
        arguments = (generate, sender, os.getpid(), scratch_directory, start_method, environment)
        self._process: Any
        if fork:
            self._process = multiprocessing.get_context("fork").Process(
                None, _serve, args=arguments
            )
        else:
            self._process = get_context("loky").Process(
                target=_serve, args=arguments, env=environment
            )
        # GNU OpenMP keeps a thread team for each thread that has used it. A fork of such a thread
        # deadlocks in the next parallel region; a fork of a new thread creates a new team.
        with sender, ThreadPoolExecutor(1, thread_name_prefix="solvbench") as executor:
            executor.submit(_start_process, self._process).result()

    def close(self) -> None:
        """Wait for the process to exit if it has finished, else kill it; stop its descendants."""
        if self._exit_message:
            self._process.join(EXIT_TIMEOUT)
            for pid, creation_time in self._exit_message.descendants.items():
                with contextlib.suppress(psutil.Error):
                    if (descendant := psutil.Process(pid)).create_time() == creation_time:
                        descendant.terminate()
        if self._process.is_alive():
            _kill_process_tree(self._process.pid)
            self._process.join()
        self._receiver.close()

    def _receive_messages(self) -> list[Any]:
        """Return the next message, if one has arrived."""
        # Checked first, so that a message sent just before the exit is not mistaken for a crash.
        is_alive = self._process.is_alive()
        with contextlib.suppress(EOFError, OSError):
            if self._receiver.poll():
                if isinstance(message := self._receiver.recv(), ExitMessage):
                    self._exit_message = message
                return [message]
            if is_alive:
                return []
        self._process.join(EXIT_TIMEOUT)
        raise FoldProcessError(_describe_crash(self.label, self._process.exitcode))


def receive_message(workers: Collection[WorkerProcess]) -> tuple[WorkerProcess, Any]:
    """Wait for the next message from any worker.

    Parameters
    ----------
    workers : collection of WorkerProcess
        Workers that have not sent their `ExitMessage` yet.

    Returns
    -------
    worker : WorkerProcess
        The sender.
    message : object
        An item, or the `ExitMessage` of a worker that succeeded.

    Raises
    ------
    DataError
        The error that a worker raised, or `FoldProcessError` if it crashed.
    """
    while True:
        # The timeout detects a crashed worker whose children keep its pipe open.
        multiprocessing.connection.wait([worker._receiver for worker in workers], POLL_INTERVAL)
        for worker in workers:
            for message in worker._receive_messages():
                if isinstance(message, ExitMessage) and message.error:
                    raise message.error
                return worker, message


def start_parent_watchdog(parent_pid: int, scratch_directory: Path | None = None) -> None:
    """Start a thread that kills this process and its descendants when its parent exits.

    A parent that receives SIGKILL cannot stop its workers itself.

    Parameters
    ----------
    parent_pid : int
        The parent's process ID.
    scratch_directory : Path, optional
        A directory to delete first.
    """

    def watch_parent() -> None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_INTERVAL)
        if scratch_directory:
            shutil.rmtree(scratch_directory, ignore_errors=True)
        _kill_process_tree(os.getpid())

    threading.Thread(target=watch_parent, daemon=True).start()


def _start_process(process: multiprocessing.process.BaseProcess) -> None:
    # multiprocessing forbids children in a daemonic process, such as a Dask worker, since they
    # could be orphaned. The watchdog prevents that.
    current_process = multiprocessing.current_process()
    was_daemon = current_process.daemon
    current_process.daemon = process.daemon = False
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
            process.start()
    finally:
        current_process.daemon = was_daemon


def _serve(
    generate: Callable[[], Iterable[Any]],
    sender: multiprocessing.connection.Connection,
    parent_pid: int,
    scratch_directory: Path,
    start_method: str | None,
    environment: dict[str, str],
) -> None:
    """Run in the worker: send the items, and then the `ExitMessage`."""
    start_parent_watchdog(parent_pid, scratch_directory)
    os.environ.update(environment)
    # A worker's default would be the method that started it; a model's pools must get the user's.
    multiprocessing.set_start_method(start_method, force=True)
    error = None
    try:
        for item in generate():
            sender.send(item)
    except DataError as raised_error:
        error = raised_error
    except Exception:
        error = ModelError(f"A fold's process failed:\n{traceback.format_exc().rstrip()}")
    except KeyboardInterrupt:
        raise SystemExit(1) from None  # The parent receives Ctrl-C too, and reports it.
    descendants = {}
    for descendant in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            descendants[descendant.pid] = descendant.create_time()
    sender.send(ExitMessage(error, descendants))


def _kill_process_tree(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for descendant in process.children(recursive=True):
            # Resource trackers ignore SIGTERM, so they survive to release shared memory.
            with contextlib.suppress(psutil.Error):
                descendant.terminate()
        process.kill()


def _describe_crash(label: str, exit_code: int | None) -> str:
    if exit_code is None:  # The caller ignores SIGCHLD.
        return f"{label} exited without returning predictions."
    if exit_code >= 0:
        return f"{label} ended with exit code {exit_code}, without returning predictions."
    cause = f"{label} was terminated by signal {-exit_code} ({signal.strsignal(-exit_code)})."
    if -exit_code == signal.SIGKILL:
        return f"{cause} The system sends it when memory runs out; fewer --jobs need less memory."
    return f"{cause} The fault is probably in a compiled library that the model calls."
