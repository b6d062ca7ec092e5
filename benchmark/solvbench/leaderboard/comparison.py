"""Comparison of entries that are given as objects, as files, or as names on a board."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from solvbench.errors import EntryError
from solvbench.scoring.comparison import compare_entries
from solvbench.scoring.entry import Entry
from solvbench.scoring.suite_comparison import SuiteComparison, compare_on_suite
from solvbench.tasks import suites
from solvbench.tasks.task import resolve_task_ref, validate_task_ref
from solvdata.errors import build_unknown_name_error

from .boards import read_leaderboard
from .paths import build_entry_path, find_default_root
from .suite_boards import read_baseline_rmses

type EntrySource = Entry | str | Path
type ModelSource = EntrySource | Mapping[str, Entry]


def compare(
    first: ModelSource,
    second: ModelSource | Sequence[ModelSource],
    top: int = 5,
    *,
    task: str | None = None,
) -> Any:
    """Compute paired differences between models, on a task or a suite, from their predictions.

    Parameters
    ----------
    first : Entry, str, Path or mapping of str to Entry
        A model's name on the boards. For a task, also an entry or its file. For a suite, also the
        result of `evaluate_suite`, or a directory that holds one model's entries.
    second : the same, or a sequence of these
        What to compare `first` with.
    top : int
        How many solvents, and how many solutes, to list.
    task : str, optional
        The name of the task or the suite. A task's is not needed beside an entry or a file.

    Returns
    -------
    Comparison or SuiteComparison, or a list of them
        A list if `second` is a sequence.
    """
    if not isinstance(top, int):
        raise EntryError("top must be an integer. For several entries, use compare(a, [b, c]).")
    if isinstance(second, Entry | str | Path | Mapping):
        return compare(first, [second], top, task=task)[0]
    if task in suites.SUITES:
        return _compare_on_suite(task, [first, *second], top)
    entry, *others = _resolve_sources([first, *second], task)
    return [compare_entries(entry, other, resolve_task_ref(entry.task), top) for other in others]


def _compare_on_suite(
    suite_name: str, sources: Sequence[ModelSource], group_count: int
) -> list[SuiteComparison]:
    first, *others = (_load_suite_entries(source, suite_name) for source in sources)
    baseline_rmses = read_baseline_rmses(suites.get_task_names(suite_name), None)
    return [
        compare_on_suite(suite_name, first, other, baseline_rmses, group_count) for other in others
    ]


def _load_suite_entries(source: ModelSource, suite_name: str) -> dict[str, Entry]:
    """Load one model's entry on each task of a suite, by task name."""
    task_names = suites.get_task_names(suite_name)
    if isinstance(source, Mapping):
        entries = list(source.values())
    elif isinstance(source, Entry) or Path(source).is_file():
        raise EntryError(
            f"On the suite {suite_name}, a model is a name on the boards, a directory of entries "
            f"or the result of evaluate_suite; got the single entry {source}."
        )
    elif _is_directory_source(source, task_names):
        entries = list(map(Entry.load, sorted(Path(source).glob("*.json"))))
    else:
        entries = [_load_from_board(str(source), task_name) for task_name in task_names]
    entries = [entry for entry in entries if entry.task.name in task_names]
    entries_by_task = {entry.task.name: entry for entry in entries}
    description = "The mapping" if isinstance(source, Mapping) else str(source)
    if missing_names := [name for name in task_names if name not in entries_by_task]:
        raise EntryError(f"{description} has no entry on {', '.join(missing_names)}.")
    model_names = sorted({entry.model.name for entry in entries})
    if len(entries) > len(task_names) or len(model_names) > 1:
        raise EntryError(
            f"{description} must hold one model's entry on each of the {len(task_names)} tasks; "
            f"it has {len(entries)} entries, of {', '.join(model_names)}."
        )
    for entry in entries:
        validate_task_ref(entry.task)
    return entries_by_task


def _is_directory_source(source: str | Path, task_names: Sequence[str]) -> bool:
    """Test for a directory. A bare name that is also a stored model's is refused as ambiguous."""
    if isinstance(source, Path) or Path(source).name != source:
        return True
    if not any(Path(source).glob("*.json")):
        return False
    if build_entry_path(find_default_root(), task_names[0], source).exists():
        raise EntryError(
            f"{source} is both a directory and a model on the boards. Write ./{source} for the "
            "directory, or work elsewhere for the model."
        )
    return True


def _resolve_sources(sources: Sequence[ModelSource], task_name: str | None) -> list[Entry]:
    entries_or_names = list(map(_load_if_file, sources))
    task_names = {item.task.name for item in entries_or_names if isinstance(item, Entry)}
    if task_name:
        task_names.add(task_name)
    if len(task_names) > 1:
        names = " and ".join(sorted(task_names))
        raise EntryError(f"Entries are compared on one task; got {names}.")
    if not task_names:
        raise EntryError("Names on a board need their task: give --task, or task= in Python.")
    [task_name] = task_names
    if not any(isinstance(item, Entry) for item in entries_or_names):
        suites.is_suite(task_name)  # Its error for an unknown name lists the suites too.
    entries = [
        item if isinstance(item, Entry) else _load_from_board(item, task_name)
        for item in entries_or_names
    ]
    if len({entry.task.hash for entry in entries}) > 1:
        raise EntryError(
            f"Entries are compared on one task, and these have different rows of {task_name}: "
            "one has the wrong task hash."
        )
    return entries


def _load_if_file(source: ModelSource) -> Entry | str:
    if isinstance(source, Mapping) or (
        not isinstance(source, Entry) and "/" in str(source) and Path(source).is_dir()
    ):
        raise EntryError(
            f"Several entries are compared on a suite: give --task, or task= in Python, as one of "
            f"{', '.join(suites.SUITES)}."
        )
    if isinstance(source, Entry):
        return source
    if isinstance(source, Path) or source.lower().endswith(".json") or "/" in source:
        return Entry.load(source)
    return Entry.load(source) if Path(source).is_file() else source


def _load_from_board(model_name: str, task_name: str) -> Entry:
    model_names = [standing.model for standing in read_leaderboard(task_name).standings]
    if model_name not in model_names:
        kind = f"file, or model on the board of {task_name},"
        raise build_unknown_name_error(kind, model_name, model_names)
    return Entry.load(build_entry_path(find_default_root(), task_name, model_name))
