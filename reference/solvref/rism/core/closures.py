"""The closures, which give h from the exponent Ξ = γ − βu at each distance.

All have h = e^Ξ − 1 where Ξ ≤ 0. Above that, KH has h = Ξ, PSE-n has the first n terms of the
exponential's series, and HNC has them all. The compiled loop is in pointwise.pyx.
"""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from . import pointwise
from .array_types import Array, Float32Array
from .errors import InputError
from .validation import validate_number

type Closure = str | float
"""A closure: "kh", "hnc", "pse1" and up, or the threshold C above which HNC is linearised."""

MAX_ORDER = 99


class ClosureValues(NamedTuple):
    """The result of `ClosureRule.evaluate`. The arrays have the shape of γ.

    Attributes
    ----------
    h : ndarray
        The total correlation function.
    weighted_c : ndarray
        The short-ranged c = h − γ, multiplied by the weights.
    depletion : ndarray of float32
        D = 1 − ∂h/∂γ.
    local_objective : float
        The closure's term of Newton's objective Φ: Σ weight² (c − ½h²Θ(−h)).
    """

    h: Array
    weighted_c: Array
    depletion: Float32Array
    local_objective: float


@dataclass(frozen=True)
class ClosureRule:
    """A closure as a truncated series of e^Ξ − 1 with a linear continuation.

    Parameters
    ----------
    threshold : float
        The Ξ above which h is a line of slope 1: 0 for KH, and infinite for HNC and PSE-n.
    order : float
        The number of terms of the series where Ξ > 0; infinite except for PSE-n.
    """

    threshold: float
    order: float = math.inf

    @classmethod
    def parse(cls, closure: Closure) -> Self:
        """Build the rule for a closure's name or threshold.

        Parameters
        ----------
        closure : str or float
            ``"kh"``, ``"hnc"`` or ``"pse<n>"`` in any letter case, or a threshold C ≥ 0.

        Returns
        -------
        ClosureRule
        """
        if not isinstance(closure, str):
            return cls(validate_number("closure", closure, 0, math.inf))
        name = closure.strip().lower()
        if re.fullmatch(r"\d+\.?\d*", name):
            return cls(float(name))
        if name in ("kh", "hnc"):
            return cls(0.0 if name == "kh" else math.inf)
        if (match := re.fullmatch(r"pse-?(\d{1,4})", name)) and 1 <= int(match[1]) <= MAX_ORDER:
            order = int(match[1])
            return cls(0.0 if order == 1 else math.inf, order)
        raise InputError(
            f"closure must be 'kh', 'hnc', 'pse1' to 'pse{MAX_ORDER}' or the threshold C, "
            f"not {closure!r}."
        )

    @property
    def name(self) -> Closure:
        """The normalised name or threshold, which `parse` turns into this rule."""
        if self.is_pse:
            return f"pse{self.order}"
        return {0: "kh", math.inf: "hnc"}.get(self.threshold, self.threshold)

    @property
    def is_pse(self) -> bool:
        """Whether the closure is PSE-n."""
        return self.order < math.inf

    @property
    def is_kh(self) -> bool:
        """Whether the closure is KH or, equivalently, PSE-1."""
        return self.threshold == 0

    def evaluate(self, gamma: Array, potential: Array, weights: Array) -> ClosureValues:
        """Compute h and the quantities that a Newton step needs.

        Parameters
        ----------
        gamma : ndarray
            The short-ranged γ = h − c.
        potential : ndarray
            The short-ranged βu, of the same shape.
        weights : ndarray
            The square roots of the quadrature weights, of the same shape.

        Returns
        -------
        ClosureValues
        """
        h, weighted_c = np.empty(gamma.shape), np.empty(gamma.shape)
        depletion = np.empty(gamma.shape, np.float32)
        local_objective = pointwise.apply_closure(
            gamma.ravel(),
            potential.ravel(),
            weights.ravel(),
            self.threshold,
            self.order,
            h.ravel(),
            weighted_c.ravel(),
            depletion.ravel(),
        )
        return ClosureValues(h, weighted_c, depletion, local_objective)

    def compute_h(self, gamma: Array, potential: Array) -> Array:
        """Compute the total correlation function.

        Parameters
        ----------
        gamma, potential : ndarray
            The short-ranged γ and βu, of one shape.

        Returns
        -------
        ndarray
            h, of that shape.
        """
        return self.evaluate(gamma, potential, np.ones(gamma.shape)).h

    def compute_hnc_deviation(self, exponent: Array) -> Array:
        """Compute ∫ g dΞ from 0 to Ξ, less h: the term that this closure subtracts from HNC's.

        Parameters
        ----------
        exponent : ndarray
            Ξ = γ − βu.

        Returns
        -------
        ndarray
            The term in the free energy's integrand, of the shape of `exponent`.
        """
        if self.is_pse:
            return np.maximum(exponent, 0) ** (self.order + 1) / math.gamma(self.order + 2)
        excess = np.maximum(exponent - self.threshold, 0)
        return excess * (np.expm1(np.minimum(exponent, self.threshold)) + excess / 2)


KH = ClosureRule(0.0)
