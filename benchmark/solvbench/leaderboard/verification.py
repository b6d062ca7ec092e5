"""Recomputation of entries from their predictions, and of boards from their entries."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

import solvdata
from solvbench.entries.entry import EntryRecord, Interval, Results, Scores, Sealed
from solvbench.entries.records import compute_file_hash
from solvbench.errors import EntryError
from solvbench.scoring.bootstrap import resample_error_metrics
from solvbench.scoring.results import (
    check_coverage,
    check_stored_results,
    find_difference,
    get_score_decimals,
    round_floats,
    score_unflagged,
)
from solvbench.scoring.runs import align_runs, build_run_tables, check_quantity, extract_runs
from solvbench.scoring.unit_checks import describe_unit_error
from solvbench.scoring.units import get_task_quantity
from solvbench.tasks.suites import SUITES
from solvbench.tasks.task import (
    Task,
    get_task,
    get_task_ref,
    list_missing_datasets,
    resolve_task_ref,
    validate_task_ref,
)
from solvdata.datasets import catalog
from solvdata.errors import DataError, LabelsUnavailableError

from .boards import (
    NO_COMPARISON,
    Board,
    Standing,
    find_track_leaders,
    rank_standings,
    read_leaderboard,
)
from .leakage_checks import describe_leakage, has_scores_below_noise
from .names import build_name_index, check_name, find_name_conflict
from .paths import (
    BOARD_FILE,
    REPORTED_DIRECTORY,
    REPRODUCED_FILE,
    SCHEMA_FILE,
    build_entry_path,
    find_default_root,
    find_writable_root,
    list_entry_files,
)
from .suite_boards import (
    SuiteBoard,
    build_suite_board_path,
    compute_input_hashes,
    rank_stored_models,
)
from .suite_statistics import compute_suite_statistics

UNSEALED_MESSAGE = (
    "unsealed, so it is on no board and must not be published: `solvbench submit` seals it"
)


@dataclass(frozen=True)
class VerificationResult:
    """The outcome of checking one entry or board.

    Attributes
    ----------
    path : Path
        The file.
    status : {"passed", "failed", "not verified", "written"}
        "not verified" means that the labels are unavailable, and the other checks passed.
    reason : str
        The cause of a failure, or any warnings.
    """

    path: Path
    status: Literal["passed", "failed", "not verified", "written"]
    reason: str = ""


def verify(
    paths: Sequence[str | Path] = (),
    *,
    root: Path | None = None,
    write: bool = False,
    skip: Collection[Path] = (),
    on_result: Callable[[VerificationResult], None] = lambda result: None,
) -> list[VerificationResult]:
    """Verify entries, and the boards of those that are under `root`.

    Parameters
    ----------
    paths : sequence of str or Path
        The entries. The default is every entry under `root`.
    root : Path, optional
        The `leaderboards/` directory. The default is the nearest one, or else the installed one.
    write : bool
        Rewrite the boards from the entries that pass.
    skip : collection of Path
        Directories of tasks and suites under `root` to leave out, when `paths` is empty.
    on_result : callable
        Called with each result as soon as it is known.

    Returns
    -------
    list of VerificationResult
        The entries, the boards of their tasks, and the boards of the suites.
    """
    root = (root or (find_writable_root() if write else find_default_root())).resolve()
    suite_paths = {build_suite_board_path(root, name): name for name in SUITES}
    if paths:
        named_paths = {Path(path).resolve() for path in paths}
        suite_names = [name for path, name in suite_paths.items() if path in named_paths]
        files = [Path(path) for path in paths if Path(path).resolve() not in suite_paths]
        directories = {file.parent.resolve() for file in files}
        task_directories = {path for path in directories if path.parent.parent == root}
    else:
        task_directories = {path.parent for path in root.glob("*/*/*.json")}
        if not task_directories:
            raise EntryError(f"There are no entries under {root}.")
        task_directories -= set(skip)
        suite_names = [name for path, name in suite_paths.items() if path.parent not in skip]
        other_files = {root / SCHEMA_FILE, root / REPRODUCED_FILE, *suite_paths}
        other_files |= set(root.glob(f"{REPORTED_DIRECTORY}/*.json"))
        # At any depth, so that misplaced files are reported.
        files = [
            file
            for file in sorted(set(root.rglob("*.json")) - other_files)
            if file.parent not in skip
        ]

    verifier = _Verifier(root)
    results = []
    for file in files:
        if file.name != BOARD_FILE or file.parent.resolve() not in task_directories:
            results.append(verifier.verify_file(file))
            on_result(results[-1])
    for task_directory in sorted(task_directories):
        results.append(verifier.verify_board(task_directory, write))
        on_result(results[-1])
    for name, suite in SUITES.items():
        # A suite that was not asked for follows its tasks' boards, unless that needs a download.
        is_requested = name in suite_names
        is_affected = write and not task_directories.isdisjoint(root / task for task in suite.tasks)
        if not (is_requested or (is_affected and not any(map(list_missing_datasets, suite.tasks)))):
            continue
        if result := verifier.verify_suite_board(name, write, only_if_outdated=not is_requested):
            results.append(result)
            on_result(result)
    return results


def determine_exit_code(results: Sequence[VerificationResult]) -> int:
    """Return 1 if any of `results` failed, else 3 if any is not verified, and else 0."""
    statuses = {result.status for result in results}
    return 1 if "failed" in statuses else 3 if "not verified" in statuses else 0


def verify_entry(entry: EntryRecord) -> Standing:
    """Check an entry's stored scores against its predictions.

    Parameters
    ----------
    entry : EntryRecord
        An entry whose task's labels are available.

    Returns
    -------
    Standing
        Its row of a board, without a rank or a file hash.

    Raises
    ------
    EntryError
        If a stored score does not follow from the predictions.
    """
    task = resolve_task_ref(entry.task)
    return _assess_entry(entry, task, check_stored_results(entry, task))


def verify_if_possible(entry: EntryRecord) -> Standing | None:
    """Call `verify_entry`, or return None if the labels of the task of `entry` are unavailable."""
    try:
        return verify_entry(entry) if entry.task.name in catalog.TASKS else None
    except LabelsUnavailableError:
        return None


def list_warnings(entry: EntryRecord) -> list[str]:
    """Check an entry's predictions for a wrong unit and for leaked labels.

    Parameters
    ----------
    entry : EntryRecord
        An entry whose task's labels are available.

    Returns
    -------
    list of str
        One message per problem.
    """
    task = resolve_task_ref(entry.task)
    predicted = extract_runs(entry, task)[0]
    warnings = []
    if unit_error := describe_unit_error(task, predicted):
        warnings.append(f"{unit_error} They were scored as given.")
    if leakage := describe_leakage(entry, task, predicted):
        warnings.append(
            f"On {task.name}, {entry.model.name} is {leakage}. It gets no rank. "
            "Look for a leak of labels."
        )
    return warnings


class _VerifiedEntry(NamedTuple):
    standing: Standing
    predicted: np.ndarray


class _Verifier:
    """Verifies the files under one root, loading each task and checking each entry once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.name_index = build_name_index(root)
        self.tasks: dict[str, Task] = {}
        self.label_errors: dict[str, LabelsUnavailableError] = {}
        # None for a file that was checked, and may not be listed on a board.
        self.verified_entries: dict[Path, _VerifiedEntry | None] = {}

    def verify_file(self, path: Path) -> VerificationResult:
        absolute_path = path.parent.resolve() / path.name
        self.verified_entries[absolute_path] = None
        try:
            entry = EntryRecord.load(path)
            _check_restrictions(entry)
            name_warning = self._check_location(entry, absolute_path)
            try:
                task = self._load_task(entry.task.name)
            except LabelsUnavailableError:
                _check_rows_without_labels(entry)
                raise
            predicted = check_stored_results(entry, task)
            standing = _assess_entry(entry, task, predicted, compute_file_hash(path))
        except (DataError, OSError) as error:
            return _convert_error(path, error)
        warnings = []
        if entry.needs_sealing:
            warnings.append(UNSEALED_MESSAGE)
        else:
            self.verified_entries[absolute_path] = _VerifiedEntry(standing, predicted)
        if standing.implausible:
            warnings.append(f"{describe_leakage(entry, task, predicted)}, so it gets no rank")
        if name_warning:
            warnings.append(name_warning)
        return VerificationResult(path, "passed", "; ".join(f"but {text}" for text in warnings))

    def verify_board(self, task_directory: Path, write: bool) -> VerificationResult:
        path = task_directory / BOARD_FILE
        task_name = task_directory.relative_to(self.root).as_posix()
        try:
            if task_directory != task_directory.resolve():
                raise EntryError("a task's directory must not be a symbolic link")
            try:
                task = self._load_task(task_name)
            except LabelsUnavailableError:
                self._check_listed_entries(task_name)
                raise
            files = list_entry_files(task_directory)
            for file in files:
                if file not in self.verified_entries:
                    self.verify_file(file)
            verified = [entry for file in files if (entry := self.verified_entries[file])]
            board = _build_board(task, verified)
            if write:
                board.save(path)
                omitted = ", ".join(file.name for file in files if not self.verified_entries[file])
                reason = f"without what failed or is unsealed: {omitted}" if omitted else ""
                return VerificationResult(path, "written", reason)
            # A board of schema 1 has no tracks, so only its entries and their order are checked.
            is_schema_1 = path.exists() and Board.load(path).schema_version == 1
            model_names = [standing.model for standing in board.entries]
            if not (is_schema_1 and self._check_listed_entries(task_name) == model_names):
                _check_stored_board(path, board, get_score_decimals(task.ref))
        except (DataError, OSError) as error:
            return _convert_error(path, error)
        return VerificationResult(path, "passed")

    def verify_suite_board(
        self, suite_name: str, write: bool, only_if_outdated: bool
    ) -> VerificationResult | None:
        """Return None if there is nothing to do. A suite need not have a stored board."""
        path = build_suite_board_path(self.root, suite_name)
        if not (write or path.exists()):
            return None
        try:
            if path.parent != path.parent.resolve():
                raise EntryError("a suite's directory must not be a symbolic link")
            rows = rank_stored_models(suite_name, self.root)
            input_hashes = compute_input_hashes(rows, self.root)
            if not (input_hashes or path.exists()):
                return None
            if only_if_outdated and _read_input_hashes(path) == input_hashes:
                return None
            for task_name in SUITES[suite_name].tasks if input_hashes else ():
                self._load_task(task_name)
            statistics = compute_suite_statistics(
                rows,
                input_hashes,
                lambda *names: EntryRecord.load(build_entry_path(self.root, *names)),
                self.root,
            )
            board = SuiteBoard(schema_version=1, suite=suite_name, entries=[*statistics.values()])
            if write:
                board.save(path)
                return VerificationResult(path, "written")
            task_refs = map(get_task_ref, SUITES[suite_name].tasks)
            _check_stored_board(path, board, min(map(get_score_decimals, task_refs)))
        except (DataError, OSError) as error:
            return _convert_error(path, error)
        return VerificationResult(path, "passed")

    def _load_task(self, name: str) -> Task:
        dataset_name = catalog.get_task_info(name).dataset
        if dataset_name in self.label_errors:  # A failed download is not retried.
            raise self.label_errors[dataset_name]
        if name not in self.tasks:
            try:
                self.tasks[name] = get_task(name)
            except LabelsUnavailableError as error:
                self.label_errors[dataset_name] = error
                raise
        return self.tasks[name]

    def _check_location(self, entry: EntryRecord, path: Path) -> str | None:
        """Check the name and the path. A file outside the root gets only a warning, returned."""
        if not path.is_relative_to(self.root):
            check_name(entry.model.name, {})
            if conflict := find_name_conflict(entry, self.root, self.name_index):
                return (
                    f"another model's entry, leaderboards/{conflict.as_posix()}, has this name, "
                    "so `solvbench submit` would refuse to overwrite it"
                )
            return None
        check_name(entry.model.name, self.name_index)
        expected_path = build_entry_path(self.root, entry.task.name, entry.model.name)
        if path != expected_path:
            relative_path = expected_path.relative_to(self.root).as_posix()
            raise EntryError(f"misplaced: its task and name put it at leaderboards/{relative_path}")
        if path.is_symlink():
            raise EntryError("an entry must not be a symbolic link")
        return None

    def _check_listed_entries(self, task_name: str) -> list[str]:
        """Compare a board with the entries that it lists, without labels; return their names."""
        standings = read_leaderboard(task_name, self.root).standings
        model_names = [standing.model for standing in standings]
        if len(set(model_names)) < len(model_names):
            raise EntryError("changed scores: the board lists an entry twice")
        for standing in standings:
            entry = EntryRecord.load(build_entry_path(self.root, task_name, standing.model))
            if entry.needs_sealing:
                raise EntryError(f"the board lists {standing.model}, which is unsealed")
            is_implausible = standing.implausible or has_scores_below_noise(entry)
            expected = _build_standing(
                entry, is_implausible, standing.unflagged_scores, standing.sha256
            )
            unranked_fields = NO_COMPARISON | {"rank": None, "reproduced": False}
            if standing.model_copy(update=unranked_fields) != expected:
                raise EntryError(
                    f"changed scores: the board disagrees with {standing.model}'s entry"
                )
        return model_names


def _convert_error(path: Path, error: Exception) -> VerificationResult:
    message = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    reason = message.removeprefix(f"{path}: ")
    if isinstance(error, LabelsUnavailableError):
        return VerificationResult(path, "not verified", reason)
    return VerificationResult(path, "failed", reason)


def _check_restrictions(entry: EntryRecord) -> None:
    """Check the task's version, and that the file reveals no more than its licence allows."""
    validate_task_ref(task := entry.task)
    check_quantity(entry, get_task_quantity(task.name))
    if not task.restricted:
        if isinstance(entry.predictions, Sealed):
            raise EntryError(f"the labels of {task.name} are public, so its entries are not sealed")
        return
    decimals = get_score_decimals(task)
    results = entry.model_dump(include=set(Results.model_fields) - {"coverage"})
    if entry.solvents is not None or results != round_floats(results, decimals):
        raise EntryError(
            f"changed scores: the labels of {task.name} may not be passed on, so an entry has "
            f"no table of solvents, and scores of {decimals} decimals"
        )
    if entry.needs_sealing and has_scores_below_noise(entry):
        raise EntryError(
            f"unsealed predictions this close to the labels of {task.name} would pass them on, "
            "which their licence forbids"
        )


def _check_rows_without_labels(entry: EntryRecord) -> None:
    """Check the keys and the coverage, unless the rows are sealed."""
    if not isinstance(entry.predictions, Sealed):
        folds, quantity = solvdata.load_folds(entry.task.name), get_task_quantity(entry.task.name)
        check_coverage(
            entry, align_runs(build_run_tables(entry), folds[folds["test"]], quantity)[0]
        )


def _read_input_hashes(path: Path) -> dict[str, str]:
    """Read a suite's board's hashes by model; there are none if it is missing or damaged."""
    try:
        return {item.model: item.sha256 for item in SuiteBoard.load(path).entries}
    except EntryError, FileNotFoundError:
        return {}


def _check_stored_board(path: Path, expected: Board | SuiteBoard, decimals: int) -> None:
    hint = "Run `solvbench verify --write`"
    if not path.exists():
        raise EntryError(f"the board is missing. {hint}")
    # Both sides are rounded, and a value at a rounding boundary may round either way.
    tolerance = 10.0**-decimals
    dumps = [type(expected).load(path).model_dump(), expected.model_dump()]
    # In both orders, because either side may have a field that the other omits.
    for first, second in permutations(dumps):
        if difference := find_difference(first, second, tolerance):
            raise EntryError(
                f"the board is out of date: it differs at {difference.field_path}. {hint}"
            )


def _assess_entry(
    entry: EntryRecord, task: Task, predicted: np.ndarray, sha256: str = ""
) -> Standing:
    is_implausible = describe_leakage(entry, task, predicted) is not None
    return _build_standing(entry, is_implausible, score_unflagged(task, predicted), sha256)


def _build_standing(
    entry: EntryRecord, is_implausible: bool, unflagged_scores: Scores | None, sha256: str
) -> Standing:
    return Standing(
        model=entry.model.name,
        track=entry.track,
        rank=None,
        scores=entry.scores,
        run_count=entry.run_count,
        run_sd=entry.run_sd,
        intervals=entry.intervals,
        coverage=entry.coverage,
        covered_scores=entry.covered_scores,
        unflagged_scores=unflagged_scores,
        uncertainty=entry.uncertainty,
        cpu_seconds=entry.cpu_seconds,
        outside_data=entry.model.outside_data,
        designed_on=entry.model.designed_on,
        implausible=is_implausible,
        sha256=sha256,
        **NO_COMPARISON,
    )


def _build_board(task: Task, entries: list[_VerifiedEntry]) -> Board:
    arrays = task.scoring_arrays
    metrics = {
        standing.model: resample_error_metrics(
            arrays.observed, arrays.fill_abstentions(predicted), arrays.cluster_codes
        )
        for standing, predicted in entries
    }
    standings = rank_standings(entry.standing for entry in entries)
    leaders = find_track_leaders(standings)

    def compare_with_leader(standing: Standing) -> Standing:
        entry_metrics, leader_metrics = (
            metrics[standing.model],
            metrics[leaders[standing.track].model],
        )
        if standing.rank is None or not (entry_metrics and leader_metrics):
            return standing
        interval = (entry_metrics["rmse"] - leader_metrics["rmse"]).compute_interval()
        rounded = Interval(**round_floats(interval.model_dump(), get_score_decimals(task.ref)))
        return standing.model_copy(
            update={"behind_best": rounded, "tied_with_best": interval.low <= 0}
        )

    return Board(schema_version=2, task=task.ref, entries=list(map(compare_with_leader, standings)))
