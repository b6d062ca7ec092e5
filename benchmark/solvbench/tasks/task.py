"""A task joins stored folds with labels, and gives a model only the training labels."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

import solvdata
from solvbench.entries.entry import TaskRef
from solvbench.errors import EntryError
from solvdata import schema
from solvdata.datasets import catalog
from solvdata.errors import DamagedFileError, InvalidInputError

from .labels import ScoringArrays
from .measurements import prepare_measurements

_CUSTOM_PREFIX = "custom/"
# The tasks that `Task.from_frame` has built, by hash, since an entry holds no labels.
_custom_tasks: dict[str, Task] = {}


@dataclass(frozen=True, eq=False)
class Fold:
    """One division of a task's rows into training and test rows.

    Both tables are sorted by ``pair_id``, a hash, because a source's order may reveal its labels.

    Attributes
    ----------
    index : int
        The fold's number, from 0.
    name : str
        Its name in tables, such as the element that it holds out.
    train : DataFrame
        ``pair_id``, ``solute``, ``solvent``, the task's conditions, and the label.
    test : DataFrame
        The same columns without the label.
    quantity : Quantity
        What the label measures. Its name is that of the label's column.
    """

    index: int
    name: str
    train: pd.DataFrame = field(repr=False)
    test: pd.DataFrame = field(repr=False)
    quantity: schema.Quantity = field(default=schema.DG, repr=False)

    @property
    def input_columns(self) -> list[str]:
        """The columns of a model's X."""
        return list(self.test.columns.drop("pair_id"))


@dataclass(frozen=True, eq=False)
class Task:
    """Fixed folds of labelled rows. Create one with `get_task` or `Task.from_frame`.

    Attributes
    ----------
    ref : TaskRef
        The name, version and hash by which an entry refers to the task.
    quantity : Quantity
        What the labels measure: their column's name, their unit and their limits.
    fold_names : tuple of str
        The name of each fold.
    """

    ref: TaskRef
    quantity: schema.Quantity = field(repr=False)
    fold_names: tuple[str, ...]
    _train_rows: pd.DataFrame = field(repr=False)
    _test_rows: pd.DataFrame = field(repr=False)

    @property
    def name(self) -> str:
        """The task's name, such as ``"combisolv/unseen-solute"``."""
        return self.ref.name

    @property
    def conditions(self) -> tuple[str, ...]:
        """The names of the conditions that are columns of its rows."""
        return tuple(condition.name for condition in schema.get_conditions(self._test_rows))

    @property
    def folds(self) -> list[Fold]:
        """New copies of the folds, so that modifying one affects no later evaluation."""
        columns = _list_row_columns()
        train, test = self._train_rows.groupby("fold"), self._test_rows.groupby("fold")
        return [
            Fold(
                index,
                name,
                train.get_group(index)
                .filter([*columns, self.quantity.name])
                .reset_index(drop=True),
                test.get_group(index).filter(columns).reset_index(drop=True),
                self.quantity,
            )
            for index, name in enumerate(self.fold_names)
        ]

    def get_test_rows(self) -> pd.DataFrame:
        """Return the test rows with their labels, for scoring and never for a model.

        Returns
        -------
        DataFrame
            ``fold``, ``pair_id``, ``solute``, ``solvent``, the conditions, the label, ``cluster``,
            ``flags`` and ``train_mean``, sorted by the first two.
        """
        return self._test_rows.assign(train_mean=self._test_rows["fold"].map(self._train_means))

    @cached_property
    def scoring_arrays(self) -> ScoringArrays:
        """The result of `get_test_rows` as arrays."""
        return ScoringArrays.from_rows(self.get_test_rows(), self.quantity)

    def get_inputs(self) -> pd.DataFrame:
        """Return a model's X for every training and test row, sorted by ``pair_id``."""
        rows = pd.concat([self._train_rows, self._test_rows]).filter(_list_row_columns())
        rows = rows.drop_duplicates("pair_id").sort_values("pair_id", ignore_index=True)
        return rows.drop(columns="pair_id")

    def get_training_groups(self) -> pd.DataFrame:
        """Return the groups by which to hold out training rows for tuning.

        Returns
        -------
        DataFrame
            ``fold``, ``pair_id`` and ``group``, in the order of the folds' training rows. The group
            is the solute's, or the solvent's in a task that tests unseen solvents.
        """
        return self._train_rows[["fold", "pair_id"]].assign(group=self._train_rows["cluster"])

    def get_labels(self) -> pd.DataFrame:
        """Return ``pair_id`` and the label of every training and test row, sorted by both."""
        columns = ["pair_id", self.quantity.name]
        rows = pd.concat([self._train_rows, self._test_rows])[columns]
        return rows.drop_duplicates().sort_values(columns, ignore_index=True)

    def subsample_solutes(self, share: float, seed: int = 0) -> Task:
        """Build a task with the same test rows, and fewer training solutes.

        Parameters
        ----------
        share : float
            The fraction of each fold's training solutes to retain; above 0 and at most 1.
        seed : int
            Selects the solutes. For one seed, a smaller sample is a subset of a larger one.

        Returns
        -------
        Task
        """
        if not 0 < share <= 1:
            raise InvalidInputError(f"A share must be above 0 and at most 1; got {share}.")
        solutes = self._train_rows["solute"]
        sort_keys = {
            solute: hashlib.sha256(f"{seed}:{solute}".encode()).hexdigest()
            for solute in solutes.unique()
        }
        by_fold = solutes.map(sort_keys).groupby(self._train_rows["fold"])
        solute_counts = np.ceil(share * by_fold.transform("nunique") - 1e-9)
        is_retained = by_fold.rank(method="dense") <= solute_counts
        return replace(self, _train_rows=self._train_rows[is_retained])

    @cached_property
    def _train_means(self) -> pd.Series:
        return self._train_rows.groupby("fold")[self.quantity.name].mean()

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        split: str = "unseen-solute",
        seed: int = 0,
        *,
        quantity: str = schema.DG.name,
        temperature_column: str | None = None,
    ) -> Task:
        """Build a task from your own measurements.

        Repeated measurements of a pair under the same conditions are averaged.

        Parameters
        ----------
        frame : DataFrame
            ``solute`` (SMILES), ``solvent`` (a name or SMILES), the label (by default ``dg``, in
            kcal/mol), and any conditions: ``temperature``, ``solvent2``, or ``cosolvent`` with
            ``cosolvent_fraction``.
        split : str
            How to draw the folds, such as ``"random"`` or ``"unseen-solvent"``.
        seed : int
            The seed for drawing the folds.
        quantity : {"dg", "log_s"}
            The name of the measured quantity, and of the label's column.
        temperature_column : str, optional
            The name of the temperature column, if it has none of the accepted names.

        Returns
        -------
        Task

        Raises
        ------
        InvalidInputError
            If a value is invalid, or if repeats differ in another column or disagree widely.
        """
        quantity_record = schema.get_quantity(quantity)
        rows = prepare_measurements(frame, quantity_record, temperature_column)
        folds = solvdata.draw_folds(rows, split, seed=seed)
        task_hash = _hash_custom_task(rows[["pair_id", quantity]], folds)
        ref = TaskRef(name=_CUSTOM_PREFIX + split, version=1, hash=task_hash, restricted=False)
        fold_names = tuple(map(str, range(folds["fold"].nunique())))
        cluster_role = "solvent" if split == "unseen-solvent" else "solute"
        train_rows, test_rows = _join_folds(folds, rows, quantity_record, cluster_role)
        _custom_tasks[task_hash] = cls(ref, quantity_record, fold_names, train_rows, test_rows)
        return _custom_tasks[task_hash]


def get_task(name: str) -> Task:
    """Load a stored task, downloading its labels if necessary.

    Parameters
    ----------
    name : str
        The task's name, such as ``"combisolv/unseen-solute"``.

    Returns
    -------
    Task
    """
    return _load_task(name) if list_missing_datasets(name) else _load_task_cached(name)


def resolve_task_ref(ref: TaskRef) -> Task:
    """Return the task that an entry's `ref` refers to, or raise `EntryError` if there is none."""
    if ref.hash in _custom_tasks:
        return _custom_tasks[ref.hash]
    if ref.name.startswith(_CUSTOM_PREFIX):
        raise EntryError(
            f"An entry on {ref.name} holds no labels. In Python, first make its task again with "
            "Task.from_frame, from the same rows, split and seed."
        )
    validate_task_ref(ref)
    return get_task(ref.name)


def validate_task_ref(ref: TaskRef) -> None:
    """Raise `EntryError` unless `ref` refers to the current version of a stored task."""
    expected = get_task_ref(ref.name)
    if ref.hash != expected.hash:
        raise EntryError(
            f"wrong task hash: the entry has {ref.hash}, but version {expected.version} of "
            f"{expected.name} has {expected.hash}. Run the model on the current folds"
        )
    if ref != expected:
        raise EntryError(f"wrong task: the entry has {ref}; expected {expected}")


def get_task_ref(name: str) -> TaskRef:
    """Return the reference to the current version of the stored task `name`, without labels."""
    info = catalog.get_task_info(name)
    restricted = any(catalog.get_dataset(dataset).restricted for dataset in info.datasets)
    return TaskRef(name=info.name, version=info.version, hash=info.hash, restricted=restricted)


def list_missing_datasets(name: str) -> list[str]:
    """List the data sets of the task `name` whose labels must be downloaded or supplied."""
    datasets = catalog.get_task_info(name).datasets
    return sorted(dataset for dataset in datasets if not solvdata.is_available_locally(dataset))


def _list_row_columns() -> list[str]:
    """List every column that can identify a row. A task has only the conditions that it uses."""
    return ["pair_id", *schema.PAIR_COLUMNS, *schema.CONDITIONS]


def _hash_custom_task(labels: pd.DataFrame, folds: pd.DataFrame) -> str:
    """Hash both tables as ``to_csv(index=False)`` writes them. Saved entries refer to the hash."""
    digest = hashlib.sha256((labels.to_csv(index=False) + folds[:0].to_csv(index=False)).encode())
    # `to_csv` takes seconds for the millions of rows of a repeated split.
    for index, rows in folds.groupby("fold"):
        suffixes = np.where(rows["test"], f",True{os.linesep}", f",False{os.linesep}").tolist()
        lines = map(str.__add__, rows["pair_id"].tolist(), suffixes, strict=True)
        digest.update((f"{index}," + f"{index},".join(lines)).encode())
    return digest.hexdigest()


def _load_task(name: str) -> Task:
    info = catalog.get_task_info(name)
    tables = [
        (_load_rows_cached if solvdata.is_available_locally(dataset) else _load_rows)(dataset)
        for dataset in info.datasets
    ]
    rows = pd.concat(tables)
    rows = rows.fillna({c.name: c.default for c in schema.get_conditions(rows)})
    folds = solvdata.load_folds(info.name)
    if "dataset" not in folds:
        folds = folds.assign(dataset=np.where(folds["test"], info.dataset, info.train_dataset))
    train_rows, test_rows = _join_folds(folds, rows, info.quantity, info.cluster)
    return Task(get_task_ref(info.name), info.quantity, info.fold_names, train_rows, test_rows)


def _load_rows(dataset: str) -> pd.DataFrame:
    labels = solvdata.load(dataset)[["pair_id", catalog.get_dataset(dataset).quantity.name]]
    rows = solvdata.pairs(dataset).merge(labels, on="pair_id", validate="one_to_one")
    return rows.assign(dataset=dataset)


_load_task_cached = cache(_load_task)
_load_rows_cached = cache(_load_rows)


def _join_folds(
    folds: pd.DataFrame, rows: pd.DataFrame, quantity: schema.Quantity, cluster_role: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Join on ``pair_id`` and any ``dataset``; return the training rows and the test rows."""
    key_columns = list(folds.columns.drop(["fold", "test"]))
    rows = rows.sort_values("pair_id").assign(cluster=lambda rows: rows[f"{cluster_role}_group"])
    # Joining and sorting row indices is much faster than moving text columns.
    row_indices = rows[key_columns].assign(row_index=np.arange(len(rows)))
    memberships = folds.astype({"fold": "int64"} | dict.fromkeys(key_columns, str))
    joined = memberships.merge(row_indices, on=key_columns)
    duplicate_count = row_indices.duplicated(key_columns).sum()
    if duplicate_count or len(joined) != len(memberships):
        raise DamagedFileError(
            f"Expected one label for each of the folds' {len(memberships)} rows; found "
            f"{len(joined)}, and {duplicate_count} duplicate pair_id values."
        )
    joined = joined[["fold", "row_index", "test"]].sort_values(["fold", "row_index"])
    rows = rows.filter([*_list_row_columns(), quantity.name, "cluster", "flags"])

    def select_rows(members: pd.DataFrame) -> pd.DataFrame:
        table = rows.take(members["row_index"]).reset_index(drop=True)
        table.insert(0, "fold", members["fold"].to_numpy())
        return table

    return select_rows(joined[~joined["test"]]), select_rows(joined[joined["test"]])
