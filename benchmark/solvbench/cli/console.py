"""Shared behaviour of all commands: data on stdout, messages on stderr, errors as one line."""

import atexit
import contextlib
import gc
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated

import typer

from solvdata.errors import DataError

from .parsing import StrictTyper

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
JobsOption = Annotated[int, typer.Option("--jobs", min=1, help="The number of worker processes.")]
CheckOption = Annotated[
    bool, typer.Option("--check", help="Compare with what is stored; write nothing.")
]
SchedulerOption = Annotated[str | None, typer.Option(help="A Dask scheduler's address.")]

_LOGGER_NAMES = ("solvdata", "solvbench", "solvref")
_COLUMN_SEPARATOR = "  "
_CONTROL_CHARACTERS_TO_SPACES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def create_app(summary: str, *, needs_command: bool = True) -> typer.Typer:
    """Create a command or a group of commands with the project's help format.

    Parameters
    ----------
    summary : str
        The help text.
    needs_command : bool
        Print the help when no subcommand is given.

    Returns
    -------
    typer.Typer
    """
    return StrictTyper(
        help=summary,
        no_args_is_help=needs_command,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run_app(app: typer.Typer) -> None:
    """Run a command-line application, printing the library's warnings and errors to stderr.

    Parameters
    ----------
    app : typer.Typer
        The application. It exits with 1 on invalid input, and with 2 on invalid usage.
    """
    for stream in (sys.stdout, sys.stderr):
        # Windows encodes redirected output in a code page that has no Δ or ε.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Otherwise the garbage collector scans the modules repeatedly during import, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for logger in map(logging.getLogger, _LOGGER_NAMES):
        logger.handlers = [_StderrHandler()]
        logger.setLevel(logging.WARNING)
        logger.propagate = False  # A user's model may add a handler to the root logger.
    try:
        app()
    except DataError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {prefix}{error.strerror or error}")


class _StderrHandler(logging.Handler):
    """Looks up ``sys.stderr`` for each record, because a progress bar replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        print_message(f"{record.levelname.lower()}: {record.getMessage()}")


def print_json(data: object) -> None:
    """Print one line of JSON to stdout.

    Parameters
    ----------
    data : object
        Any JSON-serialisable value without NaN or infinity.
    """
    print(json.dumps(data, allow_nan=False))


def print_message(message: str) -> None:
    """Print a message to stderr, so that stdout holds only data.

    Parameters
    ----------
    message : str
        The text, without a final newline.
    """
    print(message, file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a left-aligned table to stdout, one line per row and never truncated.

    Parameters
    ----------
    header : sequence of str
        The column names.
    rows : iterable of sequence
        One cell per column, converted with ``str``. Control characters print as spaces.
    """
    from rich.cells import cell_len

    table = [
        [str(cell).translate(_CONTROL_CHARACTERS_TO_SPACES) for cell in row]
        for row in [header, *rows]
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = [
        _COLUMN_SEPARATOR.join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in table
    ]
    lines.insert(1, "─" * (sum(widths) + len(_COLUMN_SEPARATOR) * (len(widths) - 1)))
    print("\n".join(lines))


@contextlib.contextmanager
def show_progress(
    label: str, total: int, *, auto_refresh: bool = True
) -> Iterator[Callable[..., None]]:
    """Show a progress bar on stderr, if that is a terminal.

    Parameters
    ----------
    label : str
        The text before the bar.
    total : int
        The number of steps.
    auto_refresh : bool
        Redraw from a background thread. Pass False in a process that forks, since a child could
        inherit one of that thread's locks while it is held.

    Yields
    ------
    callable
        ``advance(steps=1)``.
    """
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=auto_refresh,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task_id = bar.add_task(label, total=total)
        yield lambda steps=1: bar.update(task_id, advance=steps, refresh=not auto_refresh)


@contextlib.contextmanager
def redirect_stdout_to_stderr() -> Iterator[None]:
    """Send to stderr whatever Python code, a C library or a child process writes to stdout."""
    sys.stdout.flush()
    stdout_descriptor = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        if os.name == "posix":
            import ctypes

            # C's buffer would otherwise be flushed at exit, into the restored stdout.
            ctypes.CDLL(None).fflush(None)
        os.dup2(stdout_descriptor, 1)
        os.close(stdout_descriptor)
