"""The features of a pair: each of the solute's features times each of the liquid's."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer

from .counts import count_heavy_atoms
from .design import PairDesign

type FragmentCounter = Callable[[str], Mapping[str, int]]

# All coefficients have one penalty, so a feature's value sets how large its term can become. The
# unit is the size of a solute's own term, which is what its fragments leave unexplained.
_SOLUTE_CONSTANT = 3.0
_LIQUID_IDENTITY = 0.15
_LIQUID_INVERSE_SIZE = 2.0
_FRAGMENT_PREFIX = "fragment "


class PairProducts(NamedTuple):
    """The products that are not zero for every pair.

    Attributes
    ----------
    values : sparse array of shape (pair_count, product_count)
    solute_indices, liquid_indices : ndarray of shape (product_count,)
        The indices of each product's two factors among the encoder's features.
    """

    values: sparse.csr_array
    solute_indices: np.ndarray
    liquid_indices: np.ndarray


class PairEncoder:
    """Encodes pairs with the fragments and the molecules that the training pairs have.

    A solute's features are a constant, its identity and its fragments' counts. A liquid's are a
    constant, its identity, the inverse of its size, and its counts scaled to unit length.

    Parameters
    ----------
    count_fragments : callable
        Counts the fragments of a canonical SMILES.
    design : PairDesign
        The training pairs.

    Attributes
    ----------
    shape : tuple of int
        The numbers of the solute's and of the liquid's features.
    is_solute_fragment : ndarray of shape (solute_feature_count,)
        Which of the solute's features are counts.
    """

    def __init__(self, count_fragments: FragmentCounter, design: PairDesign) -> None:
        self._count_fragments = count_fragments
        self._solute_vectoriser = _fit_vectoriser(self._describe_solute, design.solutes)
        self._liquid_vectoriser = _fit_vectoriser(self._describe_liquid, design.liquids)
        solute_names = self._solute_vectoriser.feature_names_
        self.shape = len(solute_names), len(self._liquid_vectoriser.feature_names_)
        self.is_solute_fragment = np.strings.startswith(solute_names, _FRAGMENT_PREFIX)

    def encode(self, design: PairDesign) -> PairProducts:
        """Multiply the features of each pair of `design`."""
        solutes = _vectorise(self._solute_vectoriser, self._describe_solute, design.solutes).tocoo()
        liquids = _vectorise(self._liquid_vectoriser, self._describe_liquid, design.liquids)
        # A row for each stored element of `solutes`.
        products = liquids[solutes.row].multiply(solutes.data[:, None]).tocoo()
        keys = solutes.col.astype(np.int64)[products.row] * self.shape[1] + products.col
        columns, unique_keys = pd.factorize(keys, sort=True)
        coordinates = (solutes.row[products.row], columns.astype(np.int32))
        values = sparse.csr_array(
            (products.data, coordinates), (solutes.shape[0], len(unique_keys))
        )
        return PairProducts(values, *np.divmod(unique_keys, self.shape[1]))

    def _describe_solute(self, smiles: str) -> dict[str, float]:
        counts = self._count_fragments(smiles)
        fragments = {_FRAGMENT_PREFIX + name: float(count) for name, count in counts.items()}
        return {"constant": _SOLUTE_CONSTANT, f"identity {smiles}": 1.0} | fragments

    def _describe_liquid(self, smiles: str) -> dict[str, float]:
        counts = self._count_fragments(smiles)
        norm = math.hypot(*counts.values())
        return {
            "constant": 1.0,
            f"identity {smiles}": _LIQUID_IDENTITY,
            "inverse size": _LIQUID_INVERSE_SIZE / count_heavy_atoms(smiles),
        } | {_FRAGMENT_PREFIX + name: count / norm for name, count in counts.items()}


def _fit_vectoriser(
    describe: Callable[[str], dict[str, float]], molecules: np.ndarray
) -> DictVectorizer:
    vectoriser = DictVectorizer().set_output(transform="default")
    return vectoriser.fit(map(describe, pd.unique(molecules)))


def _vectorise(
    vectoriser: DictVectorizer, describe: Callable[[str], dict[str, float]], molecules: np.ndarray
) -> sparse.csr_array:
    codes, unique_molecules = pd.factorize(molecules)
    return sparse.csr_array(vectoriser.transform(list(map(describe, unique_molecules))))[codes]
