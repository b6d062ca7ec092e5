"""Cross-validation within the training rows, grouped in the same way as the tasks' folds."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator, GroupKFold

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.io.columns import standardise_rows


class _MoleculeGroupKFold(BaseCrossValidator):
    """K-fold splits by the group of the molecule in the column `role`."""

    role: ClassVar[str]

    def __init__(
        self, n_splits: int = 5, *, shuffle: bool = False, random_state: int | None = None
    ) -> None:
        self.n_splits, self.shuffle, self.random_state = n_splits, shuffle, random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds. The arguments are ignored."""
        return self.n_splits

    def split(
        self, X: pd.DataFrame, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Generate the row indices of each fold.

        Parameters
        ----------
        X : DataFrame
            ``solute``, ``solvent`` and any conditions.
        y : object
            Ignored.
        groups : None
            The groups are computed from `X`, so any other value is an error.

        Yields
        ------
        train_indices, test_indices : ndarray
            Positional indices into `X`.
        """
        name = type(self).__name__
        if groups is not None:
            raise InvalidInputError(
                f"{name} computes the groups from X, so groups must be None. For groups of your "
                "own, use GroupKFold."
            )
        if self.role not in getattr(X, "columns", ()):
            raise InvalidInputError(
                f"{name} needs the column {self.role} of X. Put the search around the whole "
                "pipeline, so that it receives the SMILES."
            )
        rows = solvdata.identify(standardise_rows(X))
        molecule_groups = rows[f"{self.role}_group"]
        if (group_count := molecule_groups.nunique()) < self.n_splits:
            raise InvalidInputError(
                f"{name}({self.n_splits}) needs at least {self.n_splits} {self.role}s; "
                f"X has {group_count}."
            )
        seed = self.random_state if self.shuffle else None
        splitter = GroupKFold(self.n_splits, shuffle=self.shuffle, random_state=seed)
        for train_indices, test_indices in splitter.split(X, groups=molecule_groups.to_numpy()):
            if self.role == "solvent":
                is_test = np.isin(np.arange(len(X)), test_indices)
                is_excluded = solvdata.find_solvent_leaks(rows, is_test)
                train_indices = train_indices[~is_excluded[train_indices]]
            yield train_indices, test_indices


class UnseenSolute(_MoleculeGroupKFold):
    """Folds that share no solute, under any spelling, stereoisomer, isotope or tautomer.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    shuffle : bool
        Assign the solutes to folds at random, instead of balancing the folds' sizes.
    random_state : int, optional
        The seed, if `shuffle` is true.
    """

    role = "solute"


class UnseenSolvent(_MoleculeGroupKFold):
    """Folds that share no solvent, under any spelling, stereoisomer, isotope or tautomer.

    A mixture is assigned by its major component. A row whose ``solvent2`` or ``cosolvent`` is a
    test solvent is left out of the training rows.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    shuffle : bool
        Assign the solvents to folds at random, instead of balancing the folds' sizes.
    random_state : int, optional
        The seed, if `shuffle` is true.
    """

    role = "solvent"
