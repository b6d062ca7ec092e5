"""Adding entries to their boards."""

import logging
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from solvbench.entries.entry import EntryRecord
from solvbench.errors import EntryError
from solvbench.scoring.entry import Entry
from solvbench.scoring.runs import extract_runs
from solvbench.scoring.unit_checks import describe_unit_error
from solvbench.tasks.task import resolve_task_ref
from solvdata.errors import DataError, LabelsUnavailableError

from .leakage_checks import is_copy
from .names import build_name_index, check_name
from .paths import build_entry_path, find_writable_root, list_entry_files
from .verification import VerificationResult, verify

logger = logging.getLogger(__name__)


def submit(
    entry: Entry | Iterable[Entry], *, root: Path | None = None, replace: bool = False
) -> list[VerificationResult]:
    """Verify entries, seal those of restricted tasks, store them and rewrite their boards.

    Parameters
    ----------
    entry : Entry or iterable of Entry
        The entries to submit.
    root : Path, optional
        The `leaderboards/` directory. The default is the nearest local one.
    replace : bool
        Overwrite a different entry of the same name.

    Returns
    -------
    list of VerificationResult
        For the stored files and their boards. Without its labels, an entry is stored as
        "not verified", and its board is unchanged.

    Raises
    ------
    EntryError
        If any entry fails verification, has a name that is taken, is a copy of another, or has
        predictions in the wrong unit. Nothing is written then.
    """
    root = (root or find_writable_root()).resolve()
    entries = [item.seal_predictions() for item in ([entry] if isinstance(entry, Entry) else entry)]
    paths = [build_entry_path(root, item.task.name, item.model.name) for item in entries]
    if not entries:
        raise EntryError("Expected at least one entry to submit; got none.")
    if len({str(path).lower() for path in paths}) < len(paths):
        raise EntryError("Entries on one task must have different names, in any letter case.")
    name_index = build_name_index(root)
    for item, path in zip(entries, paths, strict=True):
        _verify_in_isolation(item)
        check_name(item.model.name, name_index)
        if path.exists() and not replace and Entry.load(path).model_dump() != item.model_dump():
            raise EntryError(
                f"the name {item.model.name} would overwrite the entry {path}. Choose another "
                "with --name or, if that entry is yours, pass --replace"
            )
        same_task = [other for other in entries if other.task == item.task and other is not item]
        check_new_entry(item, [*same_task, *load_other_entries(path.parent, paths)])
    for item, path in zip(entries, paths, strict=True):
        item.save(path)
    return verify(paths, root=root, write=True)


def check_new_entry(entry: EntryRecord, other_entries: Iterable[EntryRecord]) -> None:
    """Reject predictions that have the wrong unit, or copy another entry's.

    A unit error that a poor model could also explain is only logged as a warning.

    Parameters
    ----------
    entry : EntryRecord
        The new entry. It is not checked if its task's labels are unavailable.
    other_entries : iterable of EntryRecord
        The other entries on that task.

    Raises
    ------
    EntryError
        With the cause.
    """
    try:
        task = resolve_task_ref(entry.task)
    except LabelsUnavailableError:
        return
    predicted = extract_runs(entry, task)[0]
    if unit_error := describe_unit_error(task, predicted):
        message = f"{entry.model.name} on {task.name}: {unit_error}"
        if describe_unit_error(task, predicted, conclusive_only=True):
            raise EntryError(message)
        logger.warning(message)
    for other in other_entries:
        try:
            other_predicted = extract_runs(other, task)[0]
        except DataError:  # Verification reports that entry.
            continue
        if is_copy(task, predicted, other_predicted):
            raise EntryError(
                f"the predictions of {entry.model.name} are a copy, or nearly, of those of "
                f"{other.model.name}, so it is not a new entry"
            )


def load_other_entries(task_directory: Path, excluded: Collection[Path]) -> Iterator[EntryRecord]:
    """Yield the readable entries in `task_directory` whose paths are not in `excluded`."""
    for path in list_entry_files(task_directory):
        if path not in excluded:
            with suppress(DataError):  # Verification reports an unreadable file.
                yield EntryRecord.load(path)


def _verify_in_isolation(entry: Entry) -> None:
    """Verify the bytes that would be stored, against an empty root in which no name is taken."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        entry.save(path := Path(temporary_directory, "entry.json"))
        [result] = verify([path], root=Path(temporary_directory, "empty"))
    if result.status == "failed":
        raise EntryError(result.reason)
