"""Ridge regression on rows that are sparse linear combinations of pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from solvdata.errors import ConvergenceError

_MAX_ITERATIONS = 10_000
_PRECONDITIONER_RANK = 1000


class RowFeatures(LinearOperator):
    """The matrix ``[w @ features for w in weights]``, of shape (row_count, coefficient_count).

    Many rows share a pair, so applying the two factors in turn is much faster than their product.

    Parameters
    ----------
    features : sparse array of shape (pair_count, feature_count)
        The features of each pair.
    weights : sequence of sparse arrays of shape (row_count, pair_count)
        For each term, the map from the pairs to the rows. Each term has its own coefficients.
    """

    def __init__(self, features: sparse.csr_array, weights: Sequence[sparse.csr_array]) -> None:
        self.features, self.weights = features, weights
        super().__init__(float, (weights[0].shape[0], len(weights) * features.shape[1]))

    def _matvec(self, coefficients: np.ndarray) -> np.ndarray:
        blocks = zip(self.weights, coefficients.reshape(len(self.weights), -1), strict=True)
        return np.sum([weights @ (self.features @ block) for weights, block in blocks], axis=0)

    def _rmatvec(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([self.features.T @ (weights.T @ values) for weights in self.weights])


def solve_ridge(
    matrix: RowFeatures, labels: np.ndarray, penalty: float, tolerance: float
) -> np.ndarray:
    """Minimise ‖matrix @ x − labels‖² + penalty ‖x‖², by conjugate gradients on the dual problem.

    Parameters
    ----------
    matrix : RowFeatures
        The features of the rows.
    labels : ndarray of shape (row_count,)
        The values to fit.
    penalty : float
        The ridge penalty, above 0.
    tolerance : float
        The largest accepted norm of the residual, relative to that of `labels`.

    Returns
    -------
    ndarray of shape (coefficient_count,)
        The coefficients x.

    Raises
    ------
    ConvergenceError
        If the residual stays above `tolerance`.
    """
    kernel = LinearOperator(
        (len(labels), len(labels)),
        lambda dual: matrix.matvec(matrix.rmatvec(dual)) + penalty * dual,
        dtype=float,
    )
    preconditioner = _build_preconditioner(matrix, penalty)
    dual, status = cg(kernel, labels, rtol=tolerance, maxiter=_MAX_ITERATIONS, M=preconditioner)
    if status:
        raise ConvergenceError(
            f"Ridge regression did not reach a relative residual of {tolerance:g} in "
            f"{_MAX_ITERATIONS} iterations. Use larger alphas."
        )
    return np.asarray(matrix.rmatvec(dual))


def _build_preconditioner(matrix: RowFeatures, penalty: float) -> LinearOperator:
    """Invert the kernel with its largest columns exact and the others reduced to a diagonal."""
    row_count, column_count = matrix.shape
    squares = RowFeatures(matrix.features.power(2), [w.power(2) for w in matrix.weights])
    order = np.argsort(-squares.rmatvec(np.ones(row_count)), kind="stable")
    is_exact = np.isin(np.arange(column_count), order[:_PRECONDITIONER_RANK])
    diagonal = penalty + squares.matvec((~is_exact).astype(float))

    masks = is_exact.reshape(len(matrix.weights), -1)
    columns = sparse.block_diag([matrix.features[:, mask] for mask in masks], format="csr")
    weights = sparse.hstack(matrix.weights, format="csr")
    pair_gram = weights.T @ sparse.diags_array(1 / diagonal) @ weights
    gram = (columns.T @ (pair_gram @ columns)).toarray()
    inverse = linalg.inv(gram + np.eye(len(gram)), assume_a="pos")

    def apply_woodbury_identity(residual: np.ndarray) -> np.ndarray:
        scaled = residual / diagonal
        correction = columns @ (inverse @ (columns.T @ (weights.T @ scaled)))
        return np.asarray(scaled - (weights @ correction) / diagonal)

    return LinearOperator((row_count, row_count), apply_woodbury_identity, dtype=float)
