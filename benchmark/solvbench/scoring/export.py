"""Export of tasks' folds as CSV files, for a model in any language."""

import hashlib
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from solvbench.tasks import suites
from solvbench.tasks.task import Task
from solvdata.errors import InvalidInputError
from solvdata.files import atomic
from solvdata.io.tables import write_table

# In each fold's directory: the SHA-256 of the exported files, which tells them from a user's.
CHECKSUM_FILE = ".solvbench-export"
PREDICTIONS_FILE = "predictions.csv"  # in each task's directory, written by the user


def locate_task_directories(name: str, directory: Path) -> dict[str, Path]:
    """Return the directory of each task in an export.

    Parameters
    ----------
    name : str
        A task or a suite.
    directory : Path
        The export. A suite has a subdirectory for each task, such as ``combisolv/unseen-solute``.

    Returns
    -------
    dict of str to Path
        By task name.
    """
    if not suites.is_suite(name):
        return {name: directory}
    return {task_name: directory / task_name for task_name in suites.get_task_names(name)}


def find_prediction_files(name: str, sources: Sequence[Path]) -> dict[str, list[Path]]:
    """List the files of predictions on each task.

    Parameters
    ----------
    name : str
        A task or a suite.
    sources : sequence of Path
        Directories that are laid out like the export, with a `PREDICTIONS_FILE` for each task. For
        a single task, files too.

    Returns
    -------
    dict of str to list of Path
        By task name, one file for each of `sources`.

    Raises
    ------
    InvalidInputError
        If a source is given twice, or a directory lacks a task's file.
    """
    if len({source.resolve() for source in sources}) < len(sources):
        raise InvalidInputError(f"Each run must be given once; got {', '.join(map(str, sources))}.")
    files_by_task: dict[str, list[Path]] = {}
    for source in sources:
        if not suites.is_suite(name) and not source.is_dir():
            files_by_task.setdefault(name, []).append(source)
            continue
        directories = locate_task_directories(name, source)
        files = {task_name: path / PREDICTIONS_FILE for task_name, path in directories.items()}
        if missing_files := [str(path) for path in files.values() if not path.is_file()]:
            raise InvalidInputError(
                f"{source} must be a directory with a {PREDICTIONS_FILE} for each task of {name}; "
                f"missing: {', '.join(missing_files)}."
            )
        for task_name, path in files.items():
            files_by_task.setdefault(task_name, []).append(path)
    return files_by_task


def export_folds(task: Task, output_directory: Path) -> list[Path]:
    """Write the folds of `task` to `output_directory`, as `export_tasks` does."""
    return export_tasks({output_directory: task})


def export_tasks(tasks_by_directory: Mapping[Path, Task]) -> list[Path]:
    """Write ``fold-K/train.csv`` and ``fold-K/test.csv`` for each task and each fold K, from 0.

    ``train.csv`` ends with the column ``group`` of `Task.get_training_groups`.

    Parameters
    ----------
    tasks_by_directory : mapping of Path to Task
        A directory may hold an earlier export, whose unmodified files are replaced or removed.

    Returns
    -------
    list of Path
        The CSV files.

    Raises
    ------
    InvalidInputError
        If a file that the user wrote or edited would be lost. Nothing is written then.
    """
    contents: dict[Path, bytes] = {}
    for output_directory, task in tasks_by_directory.items():
        contents |= _render_folds(task, output_directory)
    fold_directories = {path.parent for path in contents}
    stale_directories = [
        path
        for output_directory in tasks_by_directory
        for path in output_directory.glob("fold-*")
        if re.fullmatch(r"fold-\d+", path.name) and path not in fold_directories
    ]
    stale_files = [
        file for path in stale_directories for file in (path.iterdir() if path.is_dir() else [path])
    ]
    replaced_files = [
        path for path in contents if path.exists() and path.read_bytes() != contents[path]
    ]
    if user_files := [path for path in [*replaced_files, *stale_files] if not _is_exported(path)]:
        raise InvalidInputError(
            f"The export would replace or remove {user_files[0]}, but solvbench did not write it, "
            "or it was edited since. Move it, or export to another directory."
        )

    for path in stale_files:
        path.unlink()
    for path in stale_directories:
        path.rmdir()
    for directory in fold_directories:
        files = {path: content for path, content in contents.items() if path.parent == directory}
        checksums = "".join(_format_checksum(path, content) for path, content in files.items())
        for path, content in (files | {directory / CHECKSUM_FILE: checksums.encode()}).items():
            with atomic(path) as temporary_path:
                temporary_path.write_bytes(content)
    return list(contents)


def _render_folds(task: Task, output_directory: Path) -> dict[Path, bytes]:
    """Return the content of each CSV file by its destination, which is not yet written."""
    contents = {}
    groups = task.get_training_groups().groupby("fold")["group"]
    with tempfile.TemporaryDirectory() as temporary_directory:
        temporary_path = Path(temporary_directory, "rows.csv")
        for fold in task.folds:
            train = fold.train.assign(group=groups.get_group(fold.index).array)
            for name, rows in ("train.csv", train), ("test.csv", fold.test):
                write_table(rows, temporary_path)
                destination = output_directory / f"fold-{fold.index}" / name
                contents[destination] = temporary_path.read_bytes()
    return contents


def _format_checksum(path: Path, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {path.name}\n"


def _is_exported(path: Path) -> bool:
    checksum_path = path.with_name(CHECKSUM_FILE)
    if not (path.is_file() and checksum_path.is_file()):
        return False
    checksums = checksum_path.read_bytes()
    return path == checksum_path or _format_checksum(path, path.read_bytes()).encode() in checksums
