"""The public `Entry`: the stored record, with the methods that need its task's labels."""

# Without this, `inspect.signature` fails on the names that only the type checker imports.
from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from solvbench.entries.entry import EntryRecord, Scores
from solvbench.tasks.task import resolve_task_ref

from .formatting import format_entry_html, format_summary
from .results import score_unflagged
from .runs import extract_runs
from .sealing import seal_values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Entry(EntryRecord):
    """One model's test predictions on one task, with the scores that follow from them.

    `solvbench.evaluate`, `solvbench.score_predictions` and `Entry.load` return one.

    Attributes
    ----------
    model : ModelInfo
        The name, and what the author declares.
    task : TaskRef
        The task's name, version and hash.
    quantity : str
        What is predicted, such as ``"dg"``.
    scores : Scores
        The metrics, pooled over all test rows and averaged over runs, in the quantity's unit.
    intervals : Intervals or None
        Their 95% intervals, over the choice of molecules and, with several runs, over the seed.
    runs : list of Run
        The seed and the metrics of each run.
    run_sd : Scores or None
        The standard deviation of the metrics over runs; None for one run.
    coverage : float
        The fraction of test rows that have a prediction.
    covered_scores, fold_mean, fold_sd : Scores or None
        The metrics without abstentions, and their mean and standard deviation over folds.
    folds, solvents : list of GroupScores
        The metrics of each fold, and of each solvent with 10 test pairs or more.
    uncertainty : Uncertainty or None
        The calibration of sigma.
    """

    def seal_predictions(self) -> Self:
        """Return the entry as it is written: with encrypted rows if its task is restricted."""
        if not self.needs_sealing:
            return self
        task = resolve_task_ref(self.task)
        sealed = seal_values(task, *extract_runs(self, task))
        return self.model_copy(update={"predictions": sealed})

    def save(self, path: str | Path) -> None:
        """Write the entry atomically as JSON, sealed if its task is restricted.

        Parameters
        ----------
        path : str or Path
            The output file.
        """
        # Sealed before serialisation, where Pydantic would wrap the error for missing labels.
        EntryRecord.save(self.seal_predictions(), path)

    def to_frame(self) -> pd.DataFrame:
        """Join the predictions with the task's labels.

        Returns
        -------
        DataFrame
            One row per test row of each fold, with ``fold``, ``pair_id``, ``solute``, ``solvent``,
            the task's conditions, ``observed``, ``predicted``, ``sigma`` and ``flags``. With
            several runs, the rows repeat, and the first column is ``run``.
        """
        task = resolve_task_ref(self.task)
        test_rows = task.get_test_rows()
        predicted, sigma = extract_runs(self, task)
        tables = [
            test_rows[["fold", "pair_id", "solute", "solvent", *task.conditions]].assign(
                observed=task.scoring_arrays.observed,
                predicted=predicted[run],
                sigma=np.nan if sigma is None else sigma[run],
                flags=test_rows["flags"],
            )
            for run in range(self.run_count)
        ]
        if self.run_count == 1:
            return tables[0]
        rows = pd.concat(tables, keys=range(self.run_count), names=["run", None])
        return rows.reset_index("run").reset_index(drop=True)

    def score_subgroups(self) -> pd.DataFrame:
        """Score the test rows by similarity to the training solutes, size, solute and solvent.

        Returns
        -------
        DataFrame
            One row per subgroup, as from `solvbench.scoring.subgroups.score_subgroups`.
        """
        from .subgroups import score_subgroups  # Nothing else in an entry needs RDKit.

        task = resolve_task_ref(self.task)
        return score_subgroups(task, extract_runs(self, task)[0])

    def unflagged_scores(self) -> Scores | None:
        """Score the test rows that curation does not flag as suspect.

        Returns
        -------
        Scores or None
            None if no test row is suspect, or all are.
        """
        task = resolve_task_ref(self.task)
        return score_unflagged(task, extract_runs(self, task)[0])

    def plot(self) -> Figure:
        """Plot the predicted against the measured values.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .parity_plot import draw_parity_plot  # Matplotlib is slow to import.

        return draw_parity_plot(self, self.to_frame(), resolve_task_ref(self.task).quantity)

    def __repr__(self) -> str:
        return f"<Entry {format_summary(self)}>"

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        return format_entry_html(self)
