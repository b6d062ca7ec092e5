"""The solute step as Conn et al. ran it, in plain NumPy: MDIIS on 16,384 points."""

import time
from dataclasses import dataclass

import numpy as np
from scipy.fft import dst
from scipy.special import erf

from solvdata.constants import COULOMB
from solvref import rism

GRID = rism.Grid(16384, 20.48)
HISTORY_LENGTH = 16
DAMPING = 0.1
COUPLING_STEPS = 10
TOLERANCE = 1e-5


@dataclass(frozen=True)
class MdiisResult:
    """The result of `solve_solute`.

    Attributes
    ----------
    free_energy : float or None
        The KH free energy in kcal/mol, or None after a timeout.
    iterations : int
        The number of iterations, over all coupling steps.
    """

    free_energy: float | None
    iterations: int


class _Mdiis:
    """The accelerator of Kovalenko, Ten-no and Hirata, J. Comput. Chem. 20, 928 (1999)."""

    def __init__(self, size: int) -> None:
        self._iterates, self._residuals = np.zeros((2, HISTORY_LENGTH, size))
        self._overlaps = np.zeros((HISTORY_LENGTH, HISTORY_LENGTH))
        self._step_count = 0

    def clear_history(self) -> None:
        self._step_count = 0

    def compute_next_iterate(self, iterate: np.ndarray, residual: np.ndarray) -> np.ndarray:
        index = self._step_count % HISTORY_LENGTH
        self._step_count += 1
        length = min(self._step_count, HISTORY_LENGTH)
        self._iterates[index], self._residuals[index] = iterate + DAMPING * residual, residual
        new_overlaps = self._residuals[:length] @ residual
        self._overlaps[index, :length] = self._overlaps[:length, index] = new_overlaps
        overlaps = self._overlaps[:length, :length]
        if new_overlaps[index] > 100 * overlaps.diagonal().min():  # diverging
            self.clear_history()
            return self._iterates[overlaps.diagonal().argmin()].copy()
        weights = np.linalg.solve(overlaps + 1e-12 * np.diag(overlaps.diagonal()), np.ones(length))
        return weights / weights.sum() @ self._iterates[:length]


def solve_solute(
    solute: rism.Molecule, solvent: rism.Fluid, chi: np.ndarray, timeout: float
) -> MdiisResult:
    """Solve the solute-solvent RISM equation with the KH closure on `GRID`.

    Parameters
    ----------
    solute : Molecule
        The solute's sites.
    solvent : Fluid
        The solvent's sites and state.
    chi : ndarray of shape (point_count, solvent_site_count, solvent_site_count)
        The solvent's susceptibility on `GRID`.
    timeout : float
        The limit of CPU time in seconds.

    Returns
    -------
    MdiisResult
        The free energy and the number of iterations.
    """
    deadline = time.process_time() + timeout
    r, k = GRID.r[:, None, None], GRID.k[:, None, None]
    (
        (solute_sigma, solute_epsilon, solute_charge),
        (solvent_sigma, solvent_epsilon, solvent_charge),
    ) = (
        np.array([(site.sigma, site.epsilon, site.charge) for site in sites]).T
        for sites in (solute.sites, solvent.sites)
    )
    # All potentials are in units of kT.
    ratio6 = (np.add.outer(solute_sigma, solvent_sigma) / 2 / r) ** 6
    charge_products = COULOMB * np.outer(solute_charge, solvent_charge) / solvent.kt
    long_range_r = charge_products * erf(r) / r
    long_range_k = charge_products * 4 * np.pi * np.exp(-(k**2) / 4) / k**2
    epsilon = np.sqrt(np.outer(solute_epsilon, solvent_epsilon))
    short_range = 4 * epsilon / solvent.kt * ratio6 * (ratio6 - 1)
    short_range += charge_products / r - long_range_r
    omega = np.sinc(k * solute.distances / np.pi)

    gamma, mdiis, iterations = np.zeros(short_range.shape), _Mdiis(short_range.size), 0
    for coupling in np.arange(1, COUPLING_STEPS + 1) / COUPLING_STEPS:
        mdiis.clear_history()
        rms_change = np.inf
        while rms_change > TOLERANCE:
            if time.process_time() > deadline:
                return MdiisResult(None, iterations)
            exponent = gamma - coupling * short_range
            h = np.expm1(np.minimum(exponent, 0)) + np.maximum(exponent, 0)
            c_k = dst((h - gamma) * r, 4, axis=0) * (2 * np.pi * GRID.spacing / k)
            gamma_k = omega @ (c_k - coupling * long_range_k) @ chi - c_k
            residual = dst(gamma_k * k, 4, axis=0) / (4 * np.pi * GRID.radius * r) - gamma
            next_gamma = mdiis.compute_next_iterate(gamma.ravel(), residual.ravel())
            rms_change = np.sqrt(np.mean((next_gamma - gamma.ravel()) ** 2))
            gamma, iterations = next_gamma.reshape(gamma.shape), iterations + 1
    c = h - gamma - long_range_r
    integral = np.sum(r**2 * (np.minimum(h, 0) ** 2 - 2 * c - c * h)) * GRID.spacing
    return MdiisResult(float(2 * np.pi * solvent.density * solvent.kt * integral), iterations)
