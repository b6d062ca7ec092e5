"""What 3D-RISM needs of a solvent: its sites, and its susceptibility as tables in |k|."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy import fft

from solvdata.constants import COULOMB, GAS_CONSTANT
from solvref.rism.core.array_types import Array, IndexArray
from solvref.rism.core.grid import Grid
from solvref.rism.rism1d.solvent import SolvedSolvent

from .grid import RadialTable

EWALD_WIDTH = 1.0  # Å: the a of erf(r/a)/r, the long-range part of 1/r. The kernel assumes 1.
DEBYE_WIDTH = 2.0  # Å: the same for the Debye–Hückel tail
MAX_WAVENUMBER = 24.0  # 1/Å; χ is the identity beyond it
TABLE_STEP = 0.008  # 1/Å; the largest step of the tables
PRECONDITIONER_SHIFT = 0.02  # the preconditioner inverts χ plus this
# A shorter Debye length needs no treatment apart: the periodic images are screened.
MAX_OPEN_KAPPA = 0.2  # 1/Å
# The 1D solver's χ omits the attraction beyond its radius, which is 1% of a volume at 20 Å.
MIN_SOLVENT_RADIUS = 40.0  # Å
DEBYE_FIT_RANGE = 0.35  # 1/Å


@dataclass(frozen=True, eq=False)
class BulkSolvent:
    """A solved solvent's distinct sites and χ(k), from the 1D solver or an .xvv file.

    Attributes
    ----------
    site_names : tuple of str
        One for each distinct site. The arrays of shape (site_count,) have the same order.
    density : ndarray of shape (site_count,)
        Sites per Å³, counting all the equivalent sites of a molecule.
    sigma, epsilon, charge : ndarray of shape (site_count,)
        In Å, kcal/mol and e.
    mass, multiplicity, species_indices : ndarray of shape (site_count,)
        The mass in g/mol, the number of equivalent sites in a molecule, and the molecule's index.
    molecular_density : float
        Molecules and ions per Å³.
    temperature : float
        In K.
    kappa : float
        The inverse Debye length in 1/Å; 0 without ions.
    kt_compressibility : float
        kTκ, where κ is the isothermal compressibility, in Å³.
    k : ndarray of shape (k_count,)
        Equally spaced wavenumbers in 1/Å, from 0 or from half a step.
    chi : ndarray of shape (k_count, site_count, site_count)
        The symmetric form: χᵥᵥ′ = ω̂ᵥᵥ′ + √(ρᵥρᵥ′) ĥᵥᵥ′.
    has_full_attraction : bool
        False if the attraction between the solvent's molecules was reduced to stabilise it.
    """

    site_names: tuple[str, ...]
    density: Array
    sigma: Array
    epsilon: Array
    charge: Array
    mass: Array
    multiplicity: IndexArray
    species_indices: IndexArray
    molecular_density: float
    temperature: float
    kappa: float
    kt_compressibility: float
    k: Array = field(repr=False)
    chi: Array = field(repr=False)
    has_full_attraction: bool = True

    @property
    def kt(self) -> float:
        """The thermal energy in kcal/mol."""
        return GAS_CONSTANT * self.temperature

    @property
    def pressure(self) -> float:
        """The pressure of the 3D-RISM functional in kcal/mol/Å³, which PC and PC+ subtract."""
        return self.kt * float(self.density.sum() + 1 / self.kt_compressibility) / 2

    @cached_property
    def tables(self) -> SolventTables:
        """The interpolation tables, which all solutes share."""
        return SolventTables(self)


_BULK_SOLVENTS = WeakKeyDictionary[SolvedSolvent, BulkSolvent]()


def get_bulk_solvent(solved_solvent: SolvedSolvent) -> BulkSolvent:
    """Convert the 1D solver's solvent, once for as long as it exists.

    Parameters
    ----------
    solved_solvent : SolvedSolvent

    Returns
    -------
    BulkSolvent
    """
    if solved_solvent not in _BULK_SOLVENTS:
        fluid, solution = solved_solvent.solvent, solved_solvent.grid_solution
        if solved_solvent.automatic and solution.grid.radius < MIN_SOLVENT_RADIUS:
            solution = solved_solvent.on_grid(
                Grid(2 * solution.grid.points, 2 * solution.grid.radius)
            ).grid_solution
        sites = solution.system.sites
        # PV is accurate only with the compressibility of this χ, whose potential has no tail.
        direct_sum = solution.build_correlations(has_tail=False).c_integral
        _BULK_SOLVENTS[solved_solvent] = BulkSolvent(
            site_names=tuple(site.name for site in sites.representatives),
            density=fluid.density * sites.weight,
            sigma=sites.sigma,
            epsilon=sites.epsilon,
            charge=sites.charge,
            mass=np.array([site.mass for site in sites.representatives]),
            multiplicity=sites.multiplicity,
            species_indices=sites.species_indices,
            molecular_density=fluid.density,
            temperature=fluid.temperature,
            kappa=solution.system.dielectric.kappa,
            kt_compressibility=1 / (fluid.density * (1 - direct_sum)),
            k=solution.grid.k,
            chi=solution.chi,
            has_full_attraction=fluid.has_full_attraction,
        )
    return _BULK_SOLVENTS[solved_solvent]


class SolventTables:
    """A solvent's responses as functions of |k|, with energies in kT.

    Parameters
    ----------
    solvent : BulkSolvent

    Attributes
    ----------
    indirect : RadialTable
        χ − 1, which gives γ = h − c from c.
    uniform_response : ndarray of shape (site_count, site_count)
        χ at k = 0, which gives h from c.
    symmetric_indirect, preconditioner : RadialTable
        χ − 1, and an approximation of χ⁻¹ − 1, for functions that are multiplied by √ρ.
    charge_response : RadialTable
        The ĥ that the long-range potential of a unit charge induces, less its Debye–Hückel tail.
    debye_amplitudes : ndarray of shape (site_count,)
        That tail is the amplitude times e^(−κr)/(4πr).
    """

    def __init__(self, solvent: BulkSolvent) -> None:
        node_count = int(np.searchsorted(solvent.k, MAX_WAVENUMBER))
        k, chi = solvent.k[:node_count], solvent.chi[:node_count]
        root, identity = np.sqrt(solvent.density), np.eye(len(solvent.density))
        charges = solvent.charge * (COULOMB / solvent.kt)

        # The sum rules make Σqχ/k² finite, but only at the nodes, so interpolate the ratio.
        positive = k > 0
        response = np.zeros(chi.shape[:2])
        response[positive] = (chi @ (charges * root) / root)[positive]
        response[positive] *= -4 * np.pi / k[positive, None] ** 2
        self.kappa = solvent.kappa if solvent.kappa < MAX_OPEN_KAPPA else 0.0
        self.debye_amplitudes = _fit_debye_amplitudes(k[positive], response[positive], self.kappa)
        response -= np.outer(self._compute_debye_tail(k), self.debye_amplitudes)
        if not positive[0]:
            response[0] = np.polyfit(k[1:5] ** 2, response[1:5], 3)[-1]

        step, chi = _refine_even_function(k, chi)
        response = _refine_even_function(k, response)[1]
        k = np.arange(len(chi), dtype=np.float64) * step
        smearing = np.exp(-((k * EWALD_WIDTH / 2) ** 2))
        inverse = np.linalg.inv(chi + PRECONDITIONER_SHIFT * identity)
        self.indirect = RadialTable((chi - identity) * root / root[:, None], step)
        self.uniform_response = chi[0] * root / root[:, None]
        self.symmetric_indirect = RadialTable(chi - identity, step)
        self.preconditioner = RadialTable((1 + PRECONDITIONER_SHIFT) * inverse - identity, step)
        self.charge_response = RadialTable((response * smearing[:, None])[:, :, None], step)

        response += np.outer(self._compute_debye_tail(k), self.debye_amplitudes)
        induced_charge = response @ (solvent.density * charges) * smearing**2
        self._distance_step, self._reaction_energies = _transform_to_distances(induced_charge, step)

    def compute_reaction_energies(self, distances: Array) -> Array:
        """Compute the interaction of unit charges, `distances` Å apart, through that response."""
        x, indices = np.modf(distances / self._distance_step)
        before, at, after, last = (
            self._reaction_energies[np.abs(indices.astype(np.intp) + shift)]
            for shift in range(-1, 3)
        )
        # Lagrange's cubic, in Everett's form.
        curvature = (2 - x) * (before - 2 * at + after) + (1 + x) * (at - 2 * after + last)
        return at + x * (after - at + (x - 1) * curvature / 6)

    def _compute_debye_tail(self, k: Array) -> Array:
        if not self.kappa:
            return np.zeros(len(k))
        return np.exp(k**2 * (EWALD_WIDTH**2 - DEBYE_WIDTH**2) / 4) / (k**2 + self.kappa**2)


def _fit_debye_amplitudes(k: Array, response: Array, kappa: float) -> Array:
    """Fit each site's pole at k² = −κ².

    The neutral molecules' sites have one too. Their polarisation charge nearly cancels the ion
    cloud's, so both must get the same boundary conditions.
    """
    if not kappa:
        return np.zeros(response.shape[1])
    node_count = max(int(np.searchsorted(k, DEBYE_FIT_RANGE)), 5)
    squares = k[:node_count] ** 2
    numerators = response[:node_count] * (squares + kappa**2)[:, None]
    return np.polyfit(squares + kappa**2, numerators, 3)[-1]


def _refine_even_function(k: Array, values: Array) -> tuple[float, Array]:
    """Interpolate by the cosine series. Return the new step, and the values from k = 0."""
    step = float(k[1] - k[0])
    factor = math.ceil(step / TABLE_STEP)
    if k[0] > 0:
        interval_count, coefficients = len(k), fft.dct(values, 2, axis=0, norm="forward")
    elif factor == 1:
        return step, values
    else:
        interval_count, coefficients = len(k) - 1, fft.dct(values, 1, axis=0, norm="forward")
        coefficients[-1] /= 2
    node_count = interval_count * factor + 1
    return step / factor, fft.dct(coefficients, 1, node_count, axis=0, norm="backward")


def _transform_to_distances(values: Array, step: float) -> tuple[float, Array]:
    """Compute (2/π) ∫ f(k) sin(kr)/(kr) dk, by the trapezoidal rule. Return r's step too."""
    interval_count = 2**14
    k = step * np.arange(1, len(values))
    r = np.arange(interval_count) * (np.pi / (interval_count * step))
    sums = np.concatenate(
        [[values[1:].sum()], fft.dst(values[1:] / k, 1, interval_count - 1) / (2 * r[1:])]
    )
    return float(r[1]), (sums + values[0] / 2) * (2 * step / np.pi)
