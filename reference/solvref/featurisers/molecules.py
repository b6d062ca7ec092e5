"""The base class of featurisers that describe the solute and the solvent independently."""

import os
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rdkit import Chem, rdBase

import solvdata
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.schema import MOLECULE_COLUMNS, PAIR_COLUMNS

from .base import Preloading, convert_features
from .code_hash import hash_code
from .feature_cache import MoleculeFeatureCache


@dataclass(frozen=True)
class _PreloadedVectors:
    """The features by SMILES, and the process that computed them."""

    pid: int
    vectors: dict[str, np.ndarray]


# By class, and then by the hash of the parameters.
_preloaded: WeakKeyDictionary[type, dict[str, _PreloadedVectors]] = WeakKeyDictionary()


class MoleculeFeaturiser(Preloading):
    """Features of each molecule on its own. A subclass defines `names` and `describe`.

    Each column is named after a role and a feature, such as ``solute_TPSA``.

    A slow subclass sets the class attribute ``version``, and its features are then cached on disk.
    Editing its code or parameters invalidates the cache. Change ``version`` after changing a data
    file or a library that `describe` uses.

    Parameters
    ----------
    roles : {"solute", "solvent"} or a sequence of these
        The molecules to describe.
    """

    def __init__(self, roles: str | Sequence[str] = PAIR_COLUMNS) -> None:
        self.roles = roles

    def describe(self, molecule: Chem.Mol) -> ArrayLike | None:
        """Compute the features of one molecule.

        Parameters
        ----------
        molecule : rdkit.Chem.Mol
            The molecule, with implicit hydrogens.

        Returns
        -------
        array-like of shape (name_count,) or None
            A number for each of `names`, or None if the molecule has no features.
        """
        raise NotImplementedError(f"{type(self).__name__} must define describe(molecule).")

    def preload(self, X: pd.DataFrame) -> None:
        """Describe each molecule once, for the processes that are forked from this one.

        This process does not reuse the results, since its user may change what `describe` reads.

        Parameters
        ----------
        X : DataFrame
            The inputs of every row of the task.
        """
        if (parameter_hash := self._hash_parameters()) is None:
            return
        roles = self._list_roles()
        # `WithConditions` passes the other liquids as the solvent.
        columns = [
            name for name in MOLECULE_COLUMNS if (name if name == "solute" else "solvent") in roles
        ]
        spellings = pd.Series(X.filter(columns).to_numpy().ravel()).dropna().unique()
        molecules = list(dict.fromkeys(map(solvdata.canonical, spellings)))
        preloaded = _PreloadedVectors(os.getpid(), self._compute_vectors(molecules))
        _preloaded.setdefault(type(self), {})[parameter_hash] = preloaded

    def compute(self, pairs: pd.DataFrame) -> np.ndarray:
        """Describe each distinct molecule of `pairs` once, and return a row for each pair."""
        codes, molecules = pd.factorize(pairs[self._list_roles()].to_numpy().ravel())
        vectors = self._get_inherited_vectors()
        if missing_molecules := [smiles for smiles in molecules if smiles not in vectors]:
            vectors = vectors | self._compute_vectors(missing_molecules)
        return np.array([vectors[smiles] for smiles in molecules])[codes].reshape(len(pairs), -1)

    def _list_column_names(self) -> list[str]:
        return [f"{role}_{name}" for role in self._list_roles() for name in self.names]

    def _list_roles(self) -> list[str]:
        roles = [self.roles] if isinstance(self.roles, str) else list(self.roles)
        if unknown_roles := [role for role in roles if role not in PAIR_COLUMNS]:
            raise build_unknown_name_error("role", str(unknown_roles[0]), PAIR_COLUMNS)
        return roles

    def _get_inherited_vectors(self) -> dict[str, np.ndarray]:
        """Return what the parent process preloaded."""
        preloaded = _preloaded.get(type(self), {}).get(self._hash_parameters() or "")
        return preloaded.vectors if preloaded and preloaded.pid != os.getpid() else {}

    def _hash_parameters(self) -> str | None:
        """Return None if a parameter, such as a lambda, cannot be hashed."""
        try:
            return str(joblib.hash(self.get_params() | {"roles": None}))
        except pickle.PicklingError, TypeError:
            return None

    def _compute_vectors(self, molecules: Sequence[str]) -> dict[str, np.ndarray]:
        names = list(self.names)
        describe_smiles = partial(self._describe_smiles, len(names))
        if cache := self._open_cache(names):
            vectors = cache.compute_vectors(molecules, describe_smiles)
        else:
            vectors = list(map(describe_smiles, molecules))
        return dict(zip(molecules, vectors, strict=True))

    def _open_cache(self, names: list[str]) -> MoleculeFeatureCache | None:
        cls = type(self)
        # A subclass does not inherit `version`: it must opt in itself.
        if (version := vars(cls).get("version")) is None:
            return None
        if (parameter_hash := self._hash_parameters()) is None:
            return None
        subclasses = [base for base in cls.__mro__ if base not in MoleculeFeaturiser.__mro__]
        # Parameters may be functions, which `parameter_hash` covers only by name.
        code = (cls, self.get_params(deep=False) | {"roles": None})
        return MoleculeFeatureCache(
            {
                "class": f"{cls.__module__}.{cls.__qualname__}",
                "version": version,
                "names": names,
                "parameters": parameter_hash,
                "code": hash_code(code, {subclass.__module__ for subclass in subclasses}),
            }
        )

    def _describe_smiles(self, name_count: int, smiles: str) -> np.ndarray:
        with rdBase.BlockLogs():
            values = self.describe(Chem.MolFromSmiles(smiles))
        if values is None:
            return np.full(name_count, np.nan, self.dtype)
        vector = convert_features(values, self.dtype).ravel()
        if len(vector) != name_count:
            raise InvalidInputError(
                f"{type(self).__name__} has {name_count} names, but describes {smiles} with "
                f"{len(vector)} numbers."
            )
        return vector
