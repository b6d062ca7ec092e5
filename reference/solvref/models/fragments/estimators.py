"""The group-contribution model and the fingerprint model, which differ only in their fragments."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array, check_scalar

import solvdata
from solvdata.constants import WATER
from solvdata.errors import InvalidInputError
from solvdata.schema import MIXTURE_COLUMNS, MOLECULE_COLUMNS, QUANTITIES, get_conditions
from solvref.featurisers import refuse_conditions
from solvref.models.base import ReferenceModel

from .counts import count_groups, count_morgan_environments
from .design import PairDesign
from .features import FragmentCounter, PairEncoder, PairProducts
from .solver import RowFeatures, solve_ridge

DEFAULT_ALPHAS = (1000.0, 100.0, 10.0, 1.0, 0.1)
_NOISE_VARIANCE = 0.3  # of a row, relative to that of a solute's own term
_VALIDATION_PERIOD = 4  # Every fourth group of solutes is held out to choose alpha.
_SEARCH_TOLERANCE = 1e-2
_FINAL_TOLERANCE = 1e-5


class _FragmentRidge(ReferenceModel):
    """Ridge regression on the products of `PairEncoder`, for each term of `PairDesign`."""

    designed_on = (
        "The relative sizes of its terms were chosen on the training rows of sc3/unseen-solute and "
        "of fold 0 of combisolv/unseen-solute, which other folds and tasks test."
    )
    quantities = tuple(QUANTITIES)
    uses = ("solvent2", "temperature", *MIXTURE_COLUMNS)
    alphas: Sequence[float]

    def _build_counter(self) -> FragmentCounter:
        raise NotImplementedError

    def preload(self, X: pd.DataFrame) -> None:
        """Count each molecule's fragments once, before the folds' processes are forked.

        Parameters
        ----------
        X : DataFrame
            All rows of the task, without labels.
        """
        count_fragments = self._build_counter()
        for _, column in X.filter(MOLECULE_COLUMNS).items():
            for smiles in column.dropna().unique():
                count_fragments(solvdata.canonical(smiles))

    def _fit(self, X: pd.DataFrame, y: ArrayLike) -> None:
        alphas = np.sort(np.ravel(self.alphas).astype(float))[::-1].tolist()
        if not alphas or not all(0 < alpha < np.inf for alpha in alphas):
            raise InvalidInputError(f"alphas must be finite numbers above 0; got {self.alphas!r}.")
        labels = check_array(y, ensure_2d=False, dtype=float, input_name="y").ravel()
        design = PairDesign.from_rows(X)
        encoder = PairEncoder(self._build_counter(), design)
        products = encoder.encode(design)
        problem = _RidgeProblem(design, products, encoder, labels)
        self.alpha_ = problem.select_alpha(alphas)
        blocks = problem.solve(self.alpha_, np.ones(len(labels), bool), _FINAL_TOLERANCE)
        indices = (products.solute_indices, products.liquid_indices)
        self.coefficients_ = {
            name: sparse.csr_array((block, indices), encoder.shape)
            for name, block in zip(
                design.weights, np.split(blocks, len(design.weights)), strict=True
            )
        }
        self.encoder_ = encoder
        self.conditions_ = [condition.name for condition in get_conditions(X)]

    def _predict(self, X: pd.DataFrame) -> np.ndarray:
        refuse_conditions(X, self, self.conditions_)
        design = PairDesign.from_rows(X)
        values, *indices = self.encoder_.encode(design)
        predictions = np.zeros(len(X))
        for name, coefficients in self.coefficients_.items():
            if name in design.weights:
                predictions += design.weights[name] @ (values @ coefficients[*indices])
        return predictions


class _RidgeProblem:
    """The training rows, to be fitted with any penalty on the fragments."""

    def __init__(
        self, design: PairDesign, products: PairProducts, encoder: PairEncoder, labels: np.ndarray
    ) -> None:
        self._design, self._features, self._labels = design, products.values, labels
        self._is_fragment = encoder.is_solute_fragment[products.solute_indices]

    def _select_rows(self, features: sparse.csr_array, mask: np.ndarray) -> RowFeatures:
        return RowFeatures(features, [weights[mask] for weights in self._design.weights.values()])

    def solve(self, alpha: float, mask: np.ndarray, tolerance: float) -> np.ndarray:
        """Return the coefficients that fit the rows of `mask`, one term after another."""
        scales = np.where(self._is_fragment, alpha**-0.5, 1.0)
        matrix = self._select_rows(self._features.multiply(scales).tocsr(), mask)
        coefficients = solve_ridge(matrix, self._labels[mask], _NOISE_VARIANCE, tolerance)
        return np.asarray(coefficients * np.tile(scales, len(matrix.weights)))

    def select_alpha(self, alphas: Sequence[float]) -> float:
        """Try the descending `alphas` until the error on held-out solutes no longer falls."""
        codes, solutes = pd.factorize(self._design.row_solutes)
        groups = solvdata.identify(pd.DataFrame({"solute": solutes, "solvent": WATER}))
        group_indices = pd.factorize(groups["solute_group"], sort=True)[0][codes]
        is_held_out = (group_indices + 1) % _VALIDATION_PERIOD == 0
        if len(alphas) == 1 or not is_held_out.any():
            return alphas[len(alphas) // 2]
        held_out_rows = self._select_rows(self._features, is_held_out)
        best_alpha, best_error = alphas[0], np.inf
        for alpha in alphas:
            predicted = held_out_rows.matvec(self.solve(alpha, ~is_held_out, _SEARCH_TOLERANCE))
            if (error := np.mean((predicted - self._labels[is_held_out]) ** 2)) >= best_error:
                break
            best_alpha, best_error = alpha, error
        return best_alpha


class GroupContribution(_FragmentRidge):
    """A sum over the solute's groups, whose contributions depend on the solvent's groups.

    A molecule of the training rows also has its own term, so that one measurement of a solute
    corrects its predictions in every solvent. Each contribution is linear in 1/T. A transfer is a
    difference of two sums. A mixture is their mean by volume, plus an excess term. A condition that
    no training row had is refused.

    Parameters
    ----------
    alphas : sequence of float
        The candidates for the ridge penalty on the solute's groups. They are tried from the
        largest, until the error on a held-out quarter of the training solutes no longer falls. With
        fewer than four solutes, the middle one is used.

    Attributes
    ----------
    alpha_ : float
        The chosen penalty.
    conditions_ : list of str
        The conditions of the training rows.
    encoder_ : PairEncoder
        The features of the solutes and of the liquids.
    coefficients_ : dict of str to sparse array of shape ``encoder_.shape``
        The coefficients of each term.
    """

    description = (
        "A sum over the solute's groups, with contributions that depend on the solvent's groups, "
        "by ridge regression. The penalty is chosen on held-out training solutes."
    )

    def __init__(self, alphas: Sequence[float] = DEFAULT_ALPHAS) -> None:
        self.alphas = alphas

    def _build_counter(self) -> FragmentCounter:
        return count_groups


class FingerprintRidge(_FragmentRidge):
    """The model of `GroupContribution`, on the counts of unfolded Morgan fingerprints.

    Parameters
    ----------
    radius : int
        The largest radius of an atom's environment, in bonds.
    alphas : sequence of float
        As for `GroupContribution`, which also lists the attributes.
    """

    description = (
        "Ridge regression on products of the solute's and the solvent's Morgan count fingerprints. "
        "The penalty is chosen on held-out training solutes."
    )

    def __init__(self, radius: int = 2, alphas: Sequence[float] = DEFAULT_ALPHAS) -> None:
        self.radius = radius
        self.alphas = alphas

    def _build_counter(self) -> FragmentCounter:
        check_scalar(self.radius, "radius", (int, np.integer), min_val=0)
        return partial(count_morgan_environments, radius=int(self.radius))
