"""Review of a pull request: which changes to `leaderboards/` can pass without a maintainer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from solvbench.entries.entry import EntryRecord
from solvbench.errors import EntryError
from solvbench.tasks.suites import SUITES
from solvdata.datasets import catalog

from .paths import BOARD_FILE
from .submission import check_new_entry, load_other_entries
from .verification import UNSEALED_MESSAGE, VerificationResult


def find_unchanged_tasks(root: Path, base: Path) -> set[Path]:
    """Find the tasks and suites whose verification a change cannot have affected.

    Parameters
    ----------
    root, base : Path
        The `leaderboards/` directory after and before the change.

    Returns
    -------
    set of Path
        Their directories under `root`. It is empty if nothing has changed, so that comparing a
        branch with itself verifies everything.
    """
    root = root.resolve()
    files = _list_files(base) | _list_files(root)
    changed_files = {file for file in files if not _is_unchanged(base / file, root / file)}
    if not changed_files:
        return set()
    changed_paths = {path for file in changed_files for path in (file, *file.parents)}
    task_directories = set(map(Path, catalog.TASKS))
    suite_directories = {
        Path(name)
        for name, suite in SUITES.items()
        if changed_paths.isdisjoint(map(Path, suite.tasks))
    }
    directories = (task_directories | suite_directories) & {file.parent for file in files}
    return {root / directory for directory in directories - changed_paths}


def review_changes(
    root: Path, base: Path, results: Sequence[VerificationResult]
) -> Iterator[VerificationResult]:
    """Fail every change other than a new entry or a board that has passed verification.

    An entry does not record its owner, so only a maintainer can approve its replacement.

    Parameters
    ----------
    root, base : Path
        The `leaderboards/` directory after and before the change.
    results : sequence of VerificationResult
        The result of `verify` on `root`.

    Yields
    ------
    VerificationResult
        A failure for each such file, and for each entry that `submit` would not have stored.
    """
    root = root.resolve()
    statuses = {result.path.absolute(): result.status for result in results}
    base_files, current_files = _list_files(base), _list_files(root)
    for file in sorted(base_files | current_files):
        path = root / file
        is_entry = statuses.get(path, "failed") != "failed" and path.name != BOARD_FILE
        if is_entry and (problem := _describe_entry_problem(path, is_new=file not in base_files)):
            yield VerificationResult(path, "failed", problem)
            continue
        if file not in current_files:
            reason = "this change removes it"
        elif path.is_symlink():
            reason = "this change makes it a symbolic link"
        elif _is_unchanged(base / file, path):
            continue
        elif path not in statuses:
            reason = "it has changed, and is neither an entry nor a board"
        elif file in base_files and path.name != BOARD_FILE:
            reason = "this change overwrites an existing entry"
        elif statuses[path] == "not verified":
            reason = "it is new or has changed, and cannot be checked without its labels"
        elif is_entry and _reuses_model_name(path, base):
            reason = "on another task, a model with another description or link has this name"
        else:
            continue
        yield VerificationResult(path, "failed", f"needs a maintainer: {reason}")


def _describe_entry_problem(path: Path, is_new: bool) -> str | None:
    entry = EntryRecord.load(path)
    if entry.needs_sealing:
        return UNSEALED_MESSAGE
    if is_new:
        try:
            check_new_entry(entry, load_other_entries(path.parent, [path]))
        except EntryError as error:
            return str(error)
    return None


def _reuses_model_name(path: Path, base: Path) -> bool:
    """Test for another model of this name, with which a suite would merge the entry."""
    models = (EntryRecord.load(file).model for file in [path, *base.glob(f"*/*/{path.name}")])
    identity, *other_identities = ((model.description, model.link) for model in models)
    return bool(other_identities) and identity not in other_identities


def _is_unchanged(base_path: Path, path: Path) -> bool:
    return (
        base_path.is_file()
        and path.is_file()
        and not path.is_symlink()
        and base_path.stat().st_size == path.stat().st_size
        and base_path.read_bytes() == path.read_bytes()
    )


def _list_files(directory: Path) -> set[Path]:
    paths = directory.rglob("*")
    return {path.relative_to(directory) for path in paths if path.is_symlink() or path.is_file()}
