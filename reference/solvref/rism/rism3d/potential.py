"""The solute–solvent potential, split into a short-range and a smooth long-range part.

The short-range part is sampled on a grid. The solvent's linear response to the long-range part is
known in k, so that part is never sampled, and no cutoff truncates the potential.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np
from scipy import fft
from scipy.special import erfc

from solvdata.constants import COULOMB
from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.molecules import Molecule

from . import kernels
from .grid import Grid3D, RadialTable, Spectrum, add_spectrum, resize_spectrum
from .parallel import map_slabs
from .solvent import DEBYE_WIDTH, EWALD_WIDTH, BulkSolvent

COULOMB_CUTOFF = 3.6 * EWALD_WIDTH  # Å; erfc is 4e-7 there
COULOMB_WAVENUMBER = 7.0 / EWALD_WIDTH  # 1/Å; the Gaussian is 5e-6 there
MIN_CUTOFF = 5.0  # Å, of the short-range Lennard-Jones term
CUTOFF_PER_SIGMA = 1.5
SMOOTH_WAVENUMBER = 20.0  # times 1/cutoff: the last mode of the long-range Lennard-Jones term
DEBYE_SPACING = 0.6 * DEBYE_WIDTH  # Å
IMAGE_SAMPLE_SIZE = 12  # atoms
IMAGE_INDICES = np.array([index for index in product((-1, 0, 1), repeat=3) if any(index)])
CHUNK_SIZE = 2**20  # values of a temporary array
PAIR_CHUNK_SIZE = 2**14  # pairs of atoms
DEBYE_TABLE_STEP = 0.005  # Å
RAY_COUNT = 8  # along each angle of an octant


@dataclass(frozen=True, eq=False)
class LongRangeResponse:
    """The solvent's linear response to the long-range potential.

    Attributes
    ----------
    grid : Grid3D
        The box, and the modes of `h`.
    h : ndarray
        The spectrum of the induced h, on `grid`.
    free_energy : float
        The response's own contribution, in kT.
    lennard_jones_integrals : ndarray of shape (site_count,)
        ∫ βu d³r of the long-range Lennard-Jones term, in Å³.
    outer_h, outer_h_squared : ndarray of shape (site_count,)
        The integrals of h and h² outside the box, in Å³.
    """

    grid: Grid3D
    h: Spectrum
    free_energy: float
    lennard_jones_integrals: Array
    outer_h: Array
    outer_h_squared: Array


class SolutePotential:
    """The interactions of a solute's atoms with a solvent's distinct sites, in units of kT.

    Parameters
    ----------
    solute : Molecule
    solvent : BulkSolvent
    """

    def __init__(self, solute: Molecule, solvent: BulkSolvent) -> None:
        self.solvent, self._distances = solvent, solute.distances
        self.positions = np.array([site.xyz for site in solute.sites])
        sigma, epsilon, self.charges, self.masses = np.array(
            [(site.sigma, site.epsilon, site.charge, site.mass) for site in solute.sites]
        ).T
        # Each has the shape (atom_count, site_count).
        self.sigma = (sigma[:, None] + solvent.sigma) / 2
        well_depths = np.sqrt(np.outer(epsilon, solvent.epsilon)) / solvent.kt
        self.coulomb = np.outer(self.charges, solvent.charge) * (COULOMB / solvent.kt)
        self.cutoff = max(MIN_CUTOFF, CUTOFF_PER_SIGMA * self.sigma.max())
        sixth_power = (self.sigma / self.cutoff) ** 6
        # The magnitudes of the r⁻⁶ and r⁻¹² terms at the cutoff.
        self._attraction = 4 * well_depths * sixth_power
        self._repulsion = self._attraction * sixth_power

    def sample_short_range(self, grid: Grid3D) -> Float32Array:
        """Sample the short-range βu on `grid`, as an array of shape (site_count, nx, ny, nz)."""
        potential = np.zeros((len(self.solvent.density), *grid.shape), np.float32)
        positions = self.positions - grid.origin
        terms = [self._repulsion, self._attraction, self.coulomb]
        coefficients = np.stack(terms, axis=2, dtype=np.float32)
        coulomb_cutoff = COULOMB_CUTOFF if self.coulomb.any() else 0.0

        def fill_planes(planes: slice) -> None:
            kernels.add_short_range_potential(
                potential,
                planes.start,
                planes.stop,
                grid.spacing,
                positions,
                coefficients,
                self.cutoff,
                coulomb_cutoff,
            )

        map_slabs(fill_planes, grid.shape[0], potential[:, 0].size)
        return potential

    def compute_long_range(self, grid: Grid3D) -> LongRangeResponse:
        """Compute the solvent's linear response to the long-range potential.

        With that potential βu, the response is ĥ = −χβû, and its free energy is
        Σρ ∫ (βu + ½βu h) d³r.

        Parameters
        ----------
        grid : Grid3D
            The box, and the modes of the result.

        Returns
        -------
        LongRangeResponse
        """
        tables, density = self.solvent.tables, self.solvent.density
        smooth_grid = grid.with_max_wavenumber(SMOOTH_WAVENUMBER / self.cutoff)
        lennard_jones = self._compute_smooth_lennard_jones(smooth_grid)
        integrals = grid.volume * lennard_jones[:, 0, 0, 0].real.astype(float)
        # The periodic images' attraction is nearly uniform over the solute, and is taken out.
        image_potential = self._estimate_image_potential(grid)
        lennard_jones[:, 0, 0, 0] -= image_potential
        lennard_jones_h = -lennard_jones - tables.indirect.multiply(lennard_jones, smooth_grid)

        coulomb_grid = grid.with_max_wavenumber(COULOMB_WAVENUMBER)
        coulomb_h, cloud_h, cloud_h_squared = self._compute_coulomb_response(coulomb_grid)

        h = resize_spectrum(coulomb_h, coulomb_grid, grid)
        add_spectrum(h, grid, lennard_jones_h, smooth_grid)
        # The two cross terms are equal, so the Coulomb response counts in full.
        coupled_h = lennard_jones_h / 2 + resize_spectrum(coulomb_h, coulomb_grid, smooth_grid)
        energies = integrals + smooth_grid.integrate_product(lennard_jones, coupled_h)
        return LongRangeResponse(
            grid=grid,
            h=h,
            free_energy=float(energies @ density) + self._reaction_energy,
            lennard_jones_integrals=integrals,
            outer_h=cloud_h - grid.volume * tables.uniform_response @ image_potential,
            outer_h_squared=cloud_h_squared,
        )

    @cached_property
    def _reaction_energy(self) -> float:
        """The energy of the charges in the solvent's linear response to them, in kT.

        As a sum over pairs of atoms it has no periodic images, so an ion needs no correction.
        """
        compute_energies = self.solvent.tables.compute_reaction_energies
        potentials = [
            compute_energies(distances) @ self.charges
            for distances in np.array_split(
                self._distances, 1 + self._distances.size // PAIR_CHUNK_SIZE
            )
        ]
        return float(np.concatenate(potentials) @ self.charges) / 2

    def _compute_structure_factors(self, weights: Array, grid: Grid3D) -> Spectrum:
        """Transform point sources with `weights` of shape (source_count, atom_count)."""
        offsets = self.positions - grid.origin
        x, y, z = (
            np.exp(-1j * np.outer(k, offsets[:, axis])).astype(np.complex64)
            for axis, k in enumerate(grid.wavenumbers)
        )
        rows = (x * (weights / grid.volume).astype(np.float32)[:, None]).reshape(
            -1, 1, len(offsets)
        )
        factors = np.empty((len(rows) * len(y), len(z)), np.complex64)
        row_count = max(1, CHUNK_SIZE // y.size)
        for start in range(0, len(rows), row_count):
            phases = (rows[start : start + row_count] * y).reshape(-1, len(offsets))
            np.matmul(phases, z.T, out=factors[start * len(y) : (start + row_count) * len(y)])
        return factors.reshape(len(weights), len(x), len(y), len(z))

    def _estimate_image_potential(self, grid: Grid3D) -> Array:
        """Average the neighbouring images' −r⁻⁶ term over a sample of the atoms, for each site."""
        sample = self.positions[:: 1 + len(self.positions) // IMAGE_SAMPLE_SIZE]
        separations = (sample[:, None] - sample)[:, :, None] + IMAGE_INDICES * grid.lengths
        squares = np.square(separations / self.cutoff).sum(axis=3)
        return -self._attraction.sum(axis=0) * (squares**-3).sum(axis=2).mean()

    def _compute_smooth_lennard_jones(self, grid: Grid3D) -> Spectrum:
        """Compute the spectrum of the long-range Lennard-Jones βu, for each site."""
        step, transforms = _transform_softened_powers()
        table = RadialTable(transforms[:, None] * self.cutoff**3, step / self.cutoff)
        return np.concatenate(
            [
                table.multiply(self._compute_structure_factors(weights, grid), grid)
                for weights in np.stack([self._repulsion.T, self._attraction.T], axis=1)
            ]
        )

    def _compute_coulomb_response(self, grid: Grid3D) -> tuple[Spectrum, Array, Array]:
        """Compute the h that the charges induce, and its ∫h and ∫h² outside the box."""
        tables = self.solvent.tables
        charge_density = self._compute_structure_factors(self.charges[None], grid)
        h = tables.charge_response.multiply(charge_density, grid)
        if not tables.kappa:
            return h, np.zeros(len(h)), np.zeros(len(h))
        return h, *self._add_ion_cloud(h, grid)

    def _add_ion_cloud(self, h: Spectrum, grid: Grid3D) -> tuple[Array, Array]:
        """Add the Debye–Hückel tail to `h`. Return ∫h and ∫h² of its part outside the box.

        The cloud may be larger than the box, so it is evaluated without periodic images.
        """
        kappa, amplitudes = self.solvent.tables.kappa, self.solvent.tables.debye_amplitudes
        debye_grid = grid.with_spacing(DEBYE_SPACING)
        tail = self._sample_debye_tail(debye_grid)
        tails = np.multiply.outer(amplitudes, tail).astype(np.float32)
        add_spectrum(h, grid, debye_grid.to_spectrum(tails), debye_grid)
        # Outside, the net charge dominates. Integrate along rays through one octant of the box.
        midpoints = np.arange(0.5, RAY_COUNT) / RAY_COUNT
        z, azimuth = np.meshgrid(midpoints, midpoints * np.pi / 2)
        directions = np.stack([np.cos(azimuth), np.sin(azimuth), z / np.sqrt(1 - z * z)], axis=-1)
        distances = (grid.lengths / 2 / directions).min(axis=-1) / np.sqrt(1 - z * z)
        net_charge = self.charges.sum()
        outer_square = net_charge**2 * np.exp(-2 * kappa * distances).mean() / (8 * np.pi * kappa)
        outer_integral = net_charge / kappa**2 - tail.mean() * grid.volume
        return amplitudes * outer_integral, amplitudes**2 * outer_square

    def _sample_debye_tail(self, grid: Grid3D) -> Array:
        """Sample Σ q e^(−κr)/(4πr), for charges that are smeared over `DEBYE_WIDTH`."""
        kappa = self.solvent.tables.kappa
        step = DEBYE_TABLE_STEP
        r = np.arange(0.5, 2 + np.linalg.norm(grid.lengths) / step) * step
        shift = kappa * DEBYE_WIDTH / 2
        profile = np.exp(-kappa * r) * erfc(shift - r / DEBYE_WIDTH)
        profile -= np.exp(kappa * r) * erfc(shift + r / DEBYE_WIDTH)
        profile *= np.exp(shift**2) / (8 * np.pi * r)
        x, y, z = (
            np.square((axis[:, None] - self.positions[:, i]) / step, dtype=np.float32)
            for i, axis in enumerate(grid.axes)
        )
        transverse = y[:, None] + z
        return np.array(
            [profile[np.sqrt(plane + transverse).astype(np.intp)] @ self.charges for plane in x]
        )


@cache
def _transform_softened_powers() -> tuple[float, Array]:
    """Transform the long-range parts of r⁻¹² and −r⁻⁶. Return the k step and the values.

    Inside the cutoff, r = 1, they are the cubic Taylor polynomials of (1 − x)⁻⁶ and (1 − x)⁻³ in
    x = 1 − r². `compute_softened_powers` in kernels.pyx subtracts the same polynomials.
    """
    point_count, radius = 2**13, 64.0
    r = np.arange(1, point_count) * (radius / point_count)
    x = 1 - r**2
    repulsion = np.where(r < 1, 1 + x * (6 + x * (21 + x * 56)), r**-12)
    attraction = np.where(r < 1, 1 + x * (3 + x * (6 + x * 10)), r**-6)
    weighted = np.stack([repulsion, -attraction], axis=1) * (4 * np.pi * r[0] * r[:, None])
    step = np.pi / radius
    k = step * np.arange(1, 1024)
    values = fft.dst(weighted, 1, axis=0)[: len(k)] / (2 * k[:, None])
    return step, np.vstack([r @ weighted, values])
