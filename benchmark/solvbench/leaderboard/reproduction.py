"""Marking the entries whose code a maintainer has run."""

import logging
from collections.abc import Sequence
from pathlib import Path

from solvbench.entries.records import compute_file_hash
from solvbench.entries.versions import describe_version_differences
from solvbench.errors import EntryError
from solvbench.scoring.entry import Entry
from solvbench.scoring.results import check_stored_results
from solvbench.tasks.task import resolve_task_ref

from .boards import Reproduction, Reproductions, read_reproduced_hashes
from .paths import REPRODUCED_FILE, build_entry_path, find_writable_root
from .verification import VerificationResult, verify

logger = logging.getLogger(__name__)

# Training on another processor gives different weights, of similar quality.
RMSE_RELATIVE_TOLERANCE = 0.05
COVERAGE_TOLERANCE = 0.001


def reproduce(stored: Entry, rerun: Entry, *, root: Path | None = None) -> list[VerificationResult]:
    """Mark an entry of a board as reproduced, if a maintainer's run agrees with it.

    Library versions that differ between the two are named in the error, or in a logged warning.

    Parameters
    ----------
    stored : Entry
        An entry that is under `root`.
    rerun : Entry
        The maintainer's run of the same model on the same task, with the same seeds.
    root : Path, optional
        The `leaderboards/` directory. The default is the nearest local one.

    Returns
    -------
    list of VerificationResult
        For the entry and its rewritten board.

    Raises
    ------
    EntryError
        If the track, the number of runs, any run's RMSE or the coverage disagrees, or either
        entry's scores were edited.
    """
    root = (root or find_writable_root()).resolve()
    path = build_entry_path(root, stored.task.name, stored.model.name)
    if not path.is_file() or Entry.load(path).model_dump() != stored.model_dump():
        raise EntryError(f"Only an entry on a board can be marked, and this one is not {path}.")
    if rerun.task != stored.task:
        raise EntryError(f"The new run is on {rerun.task.name}, not {stored.task.name}.")
    if rerun.track == "open" and stored.track == "closed":
        raise EntryError("Not reproduced: the code declares outside data, and the entry doesn't.")
    if rerun.run_count != stored.run_count:
        raise EntryError(
            f"Not reproduced: the entry has {stored.run_count} runs, and the new one "
            f"{rerun.run_count}. Repeat every run, with --seeds {stored.run_count}."
        )
    for entry in stored, rerun:
        check_stored_results(entry, resolve_task_ref(entry.task))
    version_differences = describe_version_differences(stored.software, rerun.software)
    for index, (stored_run, new_run) in enumerate(zip(stored.runs, rerun.runs, strict=True)):
        stored_rmse, new_rmse = stored_run.scores.rmse, new_run.scores.rmse
        if (
            abs(new_rmse - stored_rmse) > RMSE_RELATIVE_TOLERANCE * stored_rmse
            or abs(rerun.coverage - stored.coverage) > COVERAGE_TOLERANCE
        ):
            run_name = "the new run" if stored.run_count == 1 else f"the new run {index}"
            raise EntryError(
                f"Not reproduced: {run_name} has RMSE {new_rmse:.3f} and coverage "
                f"{rerun.coverage:.1%}; the entry has {stored_rmse:.3f} and "
                f"{stored.coverage:.1%}. The RMSEs may differ by {RMSE_RELATIVE_TOLERANCE:.0%}. "
                f"{version_differences}".rstrip()
            )
    if version_differences:
        logger.warning(version_differences)
    return mark_reproduced([path], root)


def mark_reproduced(paths: Sequence[Path], root: Path) -> list[VerificationResult]:
    """Record entries as reproduced at their current hashes, and rewrite their boards.

    Parameters
    ----------
    paths : sequence of Path
        Entries under `root`. Any later change to one removes its mark.
    root : Path
        The `leaderboards/` directory.

    Returns
    -------
    list of VerificationResult
        For the entries and their boards.
    """
    root = root.resolve()
    hashes = read_reproduced_hashes(root) | {
        path.resolve().relative_to(root).as_posix(): compute_file_hash(path) for path in paths
    }
    reproductions = [Reproduction(file=name, sha256=hashes[name]) for name in sorted(hashes)]
    Reproductions(schema_version=1, entries=reproductions).save(root / REPRODUCED_FILE)
    return verify(paths, root=root, write=True)
