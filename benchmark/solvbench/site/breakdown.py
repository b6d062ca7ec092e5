"""The error analysis on an entry's page. This is the only part of the site that reads labels."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import solvdata
from solvbench.entries.entry import GroupScores
from solvbench.scoring.metrics import score_groups
from solvbench.scoring.results import MIN_GROUP_PAIRS
from solvbench.scoring.subgroups import assign_subgroups, score_subgroups
from solvbench.tasks.task import Task, get_task, get_task_ref, list_missing_datasets
from solvdata.datasets import catalog
from solvdata.schema import Quantity

from .plots import ParityPlot, build_parity_plot
from .views import SubgroupScores

WORST_SOLUTE_COUNT = 8
_SUBGROUP_SCORE_COLUMNS = ["rmse", "rmse_sd", "mue", "bias", "squared_error_fraction"]


@dataclass(frozen=True)
class ErrorBreakdown:
    """One entry's errors, in the task's unit.

    Attributes
    ----------
    parity_plot : ParityPlot
        The first run's predictions against the measured values.
    element_scores : list of GroupScores
        The scores on the solutes that contain each element.
    worst_rows : list of dict
        The publishable rows with the first run's largest errors, one per solute.
    withheld_pair_count : int
        The pairs with errors at least as large as those, whose labels may not be published.
    """

    parity_plot: ParityPlot
    element_scores: list[GroupScores]
    worst_rows: list[dict[str, object]]
    withheld_pair_count: int


@dataclass(frozen=True)
class PublicTestRows:
    """A public task's test rows, prepared once for all of its entries.

    Attributes
    ----------
    task : Task
        The task.
    columns : dict of str to ndarray of shape (test_row_count,)
        The test rows' columns, with ``observed``, ``is_publishable`` and ``solute_id``.
    indices_by_element : dict of str to ndarray
        The rows whose solute contains each element that has `MIN_GROUP_PAIRS` pairs or more.
    """

    task: Task
    columns: dict[str, np.ndarray]
    indices_by_element: dict[str, np.ndarray]


def load_public_test_rows(task_name: str) -> PublicTestRows | None:
    """Load a task's test rows without downloading, and without opening a restricted file.

    Parameters
    ----------
    task_name : str
        A stored task.

    Returns
    -------
    PublicTestRows or None
        None if the task's labels are restricted, or not available locally.
    """
    if get_task_ref(task_name).restricted or list_missing_datasets(task_name):
        return None
    task = get_task(task_name)
    rows = task.get_test_rows()
    solutes = _load_molecules().reindex(rows["solute"]).reset_index(drop=True)
    restricted_pair_ids = _find_restricted_pair_ids(catalog.get_task_info(task_name).dataset)
    rows = rows.assign(
        observed=task.scoring_arrays.observed,
        is_publishable=~rows["pair_id"].isin(restricted_pair_ids),
        solute_id=solutes["molecule_id"],
    )
    elements = solutes["elements"].map(_list_heteroatoms)
    element_rows = rows[["pair_id"]].assign(element=elements).explode("element")
    indices_by_element = {
        element: group.index.to_numpy()
        for element, group in element_rows.groupby("element")
        if group["pair_id"].nunique() >= MIN_GROUP_PAIRS
    }
    return PublicTestRows(task, {name: rows[name].to_numpy() for name in rows}, indices_by_element)


def index_subgroup_scores(run_predictions: np.ndarray, task: Task) -> SubgroupScores:
    """Score `run_predictions`, of shape (run_count, test_row_count), on the subgroups of `task`.

    A subgroup of fewer than `MIN_GROUP_PAIRS` rows gets no scores, which could reveal its labels.
    """
    scores: SubgroupScores = {
        (str(grouping), label): {}
        for grouping, labels in assign_subgroups(task).items()
        for label in labels.cat.categories
    }
    table = score_subgroups(task, run_predictions, intervals=False)
    table.loc[table["row_count"] < MIN_GROUP_PAIRS, _SUBGROUP_SCORE_COLUMNS] = np.nan
    for row in table.to_dict("records"):
        scores[row["grouping"], row["subgroup"]] = {
            str(name): None if pd.isna(value) else value for name, value in row.items()
        }
    return scores


def compute_error_breakdown(
    run_predictions: np.ndarray, rows: PublicTestRows
) -> ErrorBreakdown | None:
    """Analyse an entry's errors.

    Parameters
    ----------
    run_predictions : ndarray of shape (run_count, test_row_count)
        Its predictions in the task's unit, with NaN for an abstention.
    rows : PublicTestRows
        Its task's test rows.

    Returns
    -------
    ErrorBreakdown or None
        None if the first run abstains on every row.
    """
    arrays, predicted = rows.task.scoring_arrays, run_predictions[0]
    covered_indices = np.flatnonzero(~np.isnan(predicted))
    if not covered_indices.size:
        return None
    errors = predicted - arrays.observed
    columns = rows.columns | {"predicted": predicted, "error": errors}
    is_publishable = columns["is_publishable"]

    order = covered_indices[np.argsort(-np.abs(errors[covered_indices]), kind="stable")]
    worst_index_by_solute: dict[str, int] = {}
    for index in order[is_publishable[order]]:
        worst_index_by_solute.setdefault(columns["solute"][index], index)
        if len(worst_index_by_solute) == WORST_SOLUTE_COUNT:
            break
    worst_indices = list(worst_index_by_solute.values())
    min_listed_error = np.abs(errors[worst_indices]).min(initial=np.inf)
    is_withheld = ~is_publishable & (np.abs(errors) >= min_listed_error)

    # Abstentions are imputed, as in the scores by solvent.
    observed, imputed = arrays.observed, arrays.fill_abstentions(run_predictions)
    element_scores = []
    for name, indices in rows.indices_by_element.items():
        [scores] = score_groups(observed[indices], imputed[:, indices], np.zeros_like(indices))
        element_scores.append(GroupScores(name=name, rows=len(indices), scores=scores))
    return ErrorBreakdown(
        parity_plot=build_parity_plot(observed[covered_indices], predicted[covered_indices]),
        element_scores=sorted(element_scores, key=lambda group: -group.rows),
        worst_rows=[
            {name: column[index] for name, column in columns.items()} for index in worst_indices
        ],
        withheld_pair_count=len(np.unique(arrays.pair_codes[is_withheld])),
    )


def _list_heteroatoms(symbols: str) -> list[str]:
    return [symbol for symbol in symbols.split() if symbol not in ("C", "H")] or ["only C and H"]


@cache
def _load_molecules() -> pd.DataFrame:
    return solvdata.molecules(["smiles", "molecule_id", "elements"]).set_index("smiles")


@cache
def _find_restricted_pair_ids(dataset_name: str) -> list[str]:
    """Find the pairs that a restricted set of this quantity has too, often with equal labels."""
    restricted_groups = _load_restricted_groups(catalog.get_dataset(dataset_name).quantity)
    if restricted_groups is None:
        return []
    groups = solvdata.build_pair_groups(solvdata.pairs(dataset_name).set_index("pair_id"))
    return groups.index[groups.isin(restricted_groups)].tolist()


@cache
def _load_restricted_groups(quantity: Quantity) -> pd.Series | None:
    tables = [
        solvdata.pairs(dataset.name)
        for dataset in catalog.DATASETS.values()
        if dataset.restricted and dataset.quantity == quantity
    ]
    return solvdata.build_pair_groups(pd.concat(tables)) if tables else None
