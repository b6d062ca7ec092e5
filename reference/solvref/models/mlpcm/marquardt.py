"""Levenberg–Marquardt training with early stopping."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, get_blas_funcs

from .network import Jacobian, Network, NetworkInputs

_MAX_DAMPING = 1e10

# Maps a damping factor to a step, for one Jacobian. The Gram matrix is computed only once.
type StepSolver = Callable[[float], np.ndarray]


@dataclass(frozen=True, slots=True)
class TrainingSettings:
    """The loss Σ ρ(residual) + decay · Σ weight², and the stopping rule.

    ρ(r) = 2h²(√(1 + r²/h²) − 1) is the pseudo-Huber loss: r² for |r| ≪ h, and linear beyond.

    Attributes
    ----------
    decay : float
        The weight decay.
    huber : float
        The scale h, in the unit of the labels.
    n_iter_no_change : int
        Training stops after this many consecutive steps without a lower validation error.
    max_iter : int
        The maximum number of steps.
    """

    decay: float = 0.0
    huber: float = np.inf
    n_iter_no_change: int = 12
    max_iter: int = 100

    def compute_loss(self, residuals: np.ndarray, weights: np.ndarray) -> float:
        """Compute the loss in double precision.

        Parameters
        ----------
        residuals : ndarray of shape (row_count,)
            The labels minus the outputs.
        weights : ndarray of shape (weight_count,)
            The network's weights.
        """
        squares = np.square(residuals, dtype=float)
        row_losses = 2 * squares / (1 + np.sqrt(1 + squares / self.huber**2))
        return float(row_losses.sum() + self.decay * np.square(weights, dtype=float).sum())


def _compute_gram(matrix: np.ndarray) -> np.ndarray:
    """Compute the lower triangle of M Mᵀ in Fortran order, at half the cost of a full product."""
    return get_blas_funcs("syrk", [matrix])(1.0, matrix.T, trans=1, lower=1)


def _solve_shifted(gram: np.ndarray, shift: float, right_hand_side: np.ndarray) -> np.ndarray:
    shifted_gram = gram.copy(order="F")
    shifted_gram[np.diag_indices_from(shifted_gram)] += shift
    factor = cho_factor(shifted_gram, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right_hand_side, check_finite=False)


def build_primal_solver(
    jacobian: Jacobian, residuals: np.ndarray, weights: np.ndarray, decay: float
) -> StepSolver:
    """Build a solver of (JᵀJ + (decay + damping) I) step = Jᵀr − decay · weights.

    Parameters
    ----------
    jacobian : Jacobian
        The matrix J.
    residuals : ndarray of shape (row_count,)
        The vector r.
    weights : ndarray of shape (weight_count,)
        The network's weights.
    decay : float
        The weight decay.

    Returns
    -------
    callable
        Maps the damping to a step of shape (weight_count,).
    """
    gram = _compute_gram(jacobian.build_transpose())
    gradient = jacobian.rmatvec(residuals) - decay * weights
    return lambda damping: _solve_shifted(gram, decay + damping, gradient)


def build_dual_solver(
    jacobian: Jacobian, residuals: np.ndarray, weights: np.ndarray, decay: float
) -> StepSolver:
    """Build a solver of the same step as `build_primal_solver`, from a system over the rows.

    It uses (JᵀJ + μI)⁻¹Jᵀ = Jᵀ(JJᵀ + μI)⁻¹. JJᵀ is computed from the factors of J, since
    (a ⊗ b)·(c ⊗ d) = (a·c)(b·d), so J is never formed.

    Parameters
    ----------
    jacobian, residuals, weights, decay
        See `build_primal_solver`.

    Returns
    -------
    callable
        Maps the damping to a step of shape (weight_count,).
    """
    gram = _compute_gram(jacobian.unit_gradients)
    gram *= _compute_gram(jacobian.inputs)
    gram += _compute_gram(jacobian.output_inputs)
    projected_weights = jacobian.matvec(weights)

    def solve_step(damping: float) -> np.ndarray:
        shrinkage = decay / (decay + damping)
        right_hand_side = residuals + shrinkage * projected_weights
        coefficients = _solve_shifted(gram, decay + damping, right_hand_side)
        return jacobian.rmatvec(coefficients) - shrinkage * weights

    return solve_step


def iterate_steps(
    network: Network, inputs: NetworkInputs, y: np.ndarray, settings: TrainingSettings
) -> Iterator[Network]:
    """Take Levenberg–Marquardt steps until none lowers the loss.

    The damping follows the ratio of the actual to the expected decrease (Nielsen's rule). A step is
    accepted only if the loss falls, so single precision can waste a trial but not spoil the result.

    Parameters
    ----------
    network : Network
        The initial network.
    inputs : NetworkInputs
        The training rows.
    y : ndarray of shape (row_count,)
        Their labels.
    settings : TrainingSettings
        The loss.

    Yields
    ------
    Network
        The network after each accepted step.
    """
    # The dual factorisation costs row_count³/3, and the primal product row_count × weight_count².
    build_solver = build_dual_solver if network.weights.size > 0.7 * len(y) else build_primal_solver
    residuals = y - network.predict(inputs)
    loss = settings.compute_loss(residuals, network.weights)
    damping = 0.01 * len(y)
    while True:
        # Reweighted least squares: the parabola that is tangent to ρ at the current residuals.
        row_scales = (1 + (residuals / settings.huber) ** 2) ** -0.25
        jacobian = network.compute_jacobian(inputs, row_scales)
        scaled_residuals = row_scales * residuals
        solve_step = build_solver(jacobian, scaled_residuals, network.weights, settings.decay)
        gradient = jacobian.rmatvec(scaled_residuals) - settings.decay * network.weights
        damping_growth = 2.0
        while True:
            try:
                step = solve_step(damping)
            except LinAlgError:  # rounding errors exceed the damping
                pass
            else:
                trial = network.apply_step(step)
                residuals = y - trial.predict(inputs)
                if (trial_loss := settings.compute_loss(residuals, trial.weights)) < loss:
                    break
            damping, damping_growth = damping * damping_growth, damping_growth * 2
            if damping > _MAX_DAMPING:
                return
        gain_ratio = min((loss - trial_loss) / abs(float(step @ (gradient + damping * step))), 1.0)
        damping *= max(1 / 3, 1 - (2 * gain_ratio - 1) ** 3)
        network, loss = trial, trial_loss
        yield network


def train_network(
    network: Network,
    inputs: NetworkInputs,
    y: np.ndarray,
    training_indices: np.ndarray,
    validation_indices: np.ndarray,
    settings: TrainingSettings,
) -> tuple[Network, float]:
    """Train a network with early stopping.

    Parameters
    ----------
    network : Network
        The initial network.
    inputs : NetworkInputs
        All rows.
    y : ndarray of shape (row_count,)
        Their labels.
    training_indices, validation_indices : ndarray of int
        The rows to fit, and those for early stopping.
    settings : TrainingSettings
        The loss and the stopping rule.

    Returns
    -------
    network : Network
        The network with the lowest validation error, which may be the initial one.
    mue : float
        Its mean unsigned error on the validation rows.
    """
    validation_inputs = inputs.select_rows(validation_indices)
    validation_labels = y[validation_indices]

    def compute_mue(candidate: Network) -> float:
        return float(np.abs(candidate.predict(validation_inputs) - validation_labels).mean())

    best_network, best_mue, steps_since_best = network, compute_mue(network), 0
    steps = iterate_steps(
        network, inputs.select_rows(training_indices), y[training_indices], settings
    )
    for candidate in islice(steps, settings.max_iter):
        steps_since_best += 1
        if (mue := compute_mue(candidate)) < best_mue:
            best_network, best_mue, steps_since_best = candidate, mue, 0
        elif steps_since_best >= settings.n_iter_no_change:
            break
    return best_network, best_mue
