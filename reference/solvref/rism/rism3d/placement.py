"""Choosing the box, the spacing and the modes. docs/rism3d.md gives their measured errors."""

import math

import numpy as np
from scipy import fft

from solvref.rism.core.array_types import Array, Float32Array
from solvref.rism.core.closures import ClosureRule
from solvref.rism.core.errors import InputError
from solvref.rism.core.validation import validate_number

from .grid import Grid3D
from .potential import SolutePotential

MAX_VALUE_COUNT = 2**27  # grid points times distinct solvent sites
MIN_SPACING, MAX_SPACING = 0.05, 1.0  # Å
MIN_BUFFER, MAX_BUFFER = 3.0, 200.0  # Å

# From this size on, a solute's grid aims at a relative error instead of an absolute one.
MACROMOLECULE_ATOM_COUNT = 256
TYPICAL_ATOM_COUNT = 20
POLAR_SPACING, APOLAR_SPACING = 0.3, 0.31  # Å, in water, with and without hydrogen bonds
IONIC_CHARGE = 0.75  # e
SHARP_PEAK_FACTOR = 1.3  # how many more modes the peaks around an ion, or under PSE-n, need
MACROMOLECULE_SPACING = 0.33  # Å
WATER_DENSITY = 0.0333  # molecules per Å³; a less dense liquid has longer correlations
WATER_BUFFERS = {4: 6.0, 20: 7.3, 50: 7.9, 2000: 9.5}  # Å, by the solute's number of atoms
ION_BUFFER, ION_BUFFER_IN_SALT = 8.5, 11.5  # Å, the least for a solute with a net charge
PLANAR_BUFFER_INCREASE = 2.0  # Å
WATER_DECAY_LENGTH = 0.75  # Å, of h² at the box's faces
WATER_BOUNDARY_ENERGY = 0.35  # kcal/mol; the free energies' error is up to a tenth of it


def place_grid(
    potential: SolutePotential, closure: ClosureRule, spacing: float | None, buffer: float
) -> tuple[Grid3D, float]:
    """Place the grid on which the closure is sampled.

    Parameters
    ----------
    potential : SolutePotential
    closure : ClosureRule
    spacing : float or None
        In Å, for Amber's grid. None chooses a compact grid that reaches the default accuracy.
    buffer : float
        The least distance from an atom to a face of the box, in Å.

    Returns
    -------
    grid : Grid3D
    max_wavenumber : float
        That of γ's modes, in 1/Å.
    """
    buffer = validate_number("buffer (Å)", buffer, MIN_BUFFER, MAX_BUFFER)
    if spacing is None:
        spacing, max_wavenumber = _choose_resolution(potential, closure)
        grid = _place_compact_grid(potential.positions, spacing, buffer)
    else:
        spacing = validate_number("spacing (Å)", spacing, MIN_SPACING, MAX_SPACING)
        grid = _place_amber_grid(potential.positions, potential.masses, spacing, buffer)
        max_wavenumber = math.inf
    site_count = len(potential.solvent.density)
    if grid.point_count * site_count > MAX_VALUE_COUNT:
        raise InputError(
            f"The grid's points times the solvent's distinct sites must be at most "
            f"{MAX_VALUE_COUNT:,}; got {' × '.join(map(str, grid.shape))} points and {site_count} "
            "sites. Give a larger spacing or a smaller buffer."
        )
    return grid, max_wavenumber


def _choose_resolution(potential: SolutePotential, closure: ClosureRule) -> tuple[float, float]:
    """Choose the spacing in Å and the largest wavenumber of γ in 1/Å, from the steepest wall."""
    atom_count = len(potential.positions)
    sigma = np.maximum(potential.sigma, 1.0)
    # About the slope of βu in 1/Å, where the repulsion stops the approach of two sites.
    slopes = (12 - np.minimum(potential.coulomb, 0) / sigma) / sigma
    max_spacing = APOLAR_SPACING * _compute_dilution(potential) ** 0.18
    spacing = min(max(0.84 * float(slopes.max()) ** (-1 / 3), POLAR_SPACING), max_spacing)
    max_wavenumber = 2.5 / spacing
    if atom_count >= MACROMOLECULE_ATOM_COUNT:
        spacing, max_wavenumber = max(spacing, MACROMOLECULE_SPACING), 1.3 * max_wavenumber
    else:
        # The atoms' sampling errors add in quadrature and fall as the spacing's fourth power. The
        # errors from the omitted modes all have one sign.
        size_factor = max(atom_count / TYPICAL_ATOM_COUNT, 0.5) ** (1 / 8)
        if _is_parallel_to_grid(potential):  # Those errors then add linearly.
            size_factor *= max(size_factor, 1)
        ion_factor = max(np.abs(potential.charges).max(), abs(potential.charges.sum()), 1) ** 0.3
        spacing /= size_factor * ion_factor
        max_wavenumber *= size_factor * max(size_factor, 1) * ion_factor
        if np.abs(potential.charges).max() > IONIC_CHARGE:
            max_wavenumber *= SHARP_PEAK_FACTOR
    if not closure.is_kh:
        spacing, max_wavenumber = (
            spacing / SHARP_PEAK_FACTOR**0.5,
            max_wavenumber * SHARP_PEAK_FACTOR,
        )
    return spacing, max_wavenumber


def estimate_buffer(potential: SolutePotential) -> float:
    """Estimate how far the faces must be from the atoms of `potential`, in Å."""
    atom_count, net_charge = len(potential.positions), abs(potential.charges.sum())
    atom_counts, buffers = zip(*WATER_BUFFERS.items(), strict=True)
    buffer = float(np.interp(math.log(atom_count), np.log(atom_counts), buffers))
    if net_charge > 0.1:
        ion_buffer = ION_BUFFER_IN_SALT if potential.solvent.kappa else ION_BUFFER
        if atom_count < MACROMOLECULE_ATOM_COUNT:
            ion_buffer *= max(net_charge, 1) ** 0.3
        buffer = max(buffer, ion_buffer)
    if _is_parallel_to_grid(potential):  # The solvent forms layers, which reach further.
        buffer += PLANAR_BUFFER_INCREASE
    excess_radius = max(float(potential.sigma.max() - potential.solvent.sigma.max()) - 0.5, 0)
    return buffer * _compute_dilution(potential) ** 0.42 + excess_radius


def compute_buffer_increase(potential: SolutePotential, grid: Grid3D, h: Float32Array) -> float:
    """Compute how much wider the buffer must be, in Å, from `h` on a coarse `grid`, or 0.

    The solute's periodic images interact through the correlations that reach the faces, which are
    measured by kT Σρ ∫h² over the outermost 2 Å.
    """
    solvent, dilution = potential.solvent, _compute_dilution(potential)
    squares = np.tensordot(solvent.density, np.square(h), 1) * (grid.volume / grid.point_count)
    boundary_energy = solvent.kt * float(squares.sum() - squares[3:-2, 3:-2, 3:-2].sum())
    allowed_energy = WATER_BOUNDARY_ENERGY / dilution**2
    if len(potential.positions) >= MACROMOLECULE_ATOM_COUNT:
        allowed_energy *= len(potential.positions) / 60
    if boundary_energy <= allowed_energy:
        return 0.0
    return WATER_DECAY_LENGTH * dilution**0.7 * (math.log(boundary_energy / allowed_energy) + 0.5)


def _place_compact_grid(positions: Array, spacing: float, buffer: float) -> Grid3D:
    """Place the smallest box that leaves `buffer` around the atoms; lengths are in Å."""
    lengths = np.ptp(positions, axis=0) + 2 * buffer
    counts = np.rint(lengths / spacing).astype(int).tolist()
    shape = tuple(fft.next_fast_len(count, real=axis == 2) for axis, count in enumerate(counts))
    # With the centre a quarter of a cell off the points, a sphere's leading aliases cancel.
    origin = positions.min(axis=0) - buffer + (0.25 + np.mod(shape, 2) / 2) * lengths / shape
    return Grid3D(shape, lengths, origin)


def _place_amber_grid(positions: Array, masses: Array, spacing: float, buffer: float) -> Grid3D:
    """Place the grid as ``rism3d.snglpnt`` does, around the centre of mass; lengths are in Å."""
    centre = np.average(positions, axis=0, weights=masses if masses.any() else None)
    half_lengths = np.abs(positions - centre).max(axis=0) + buffer
    shape = tuple(_round_up_to_amber_size(2 * length / spacing) for length in half_lengths)
    lengths = spacing * np.array(shape, dtype=float)
    return Grid3D(shape, lengths, centre - lengths / 2)


def _is_parallel_to_grid(potential: SolutePotential) -> bool:
    """Test whether a solute of at least the typical size lies in a plane of the axes."""
    positions = potential.positions
    return len(positions) >= TYPICAL_ATOM_COUNT and np.ptp(positions, axis=0).min() < 0.3


def _compute_dilution(potential: SolutePotential) -> float:
    """Compute the volume per molecule over water's, limited to a large molecule's."""
    return float(np.clip(WATER_DENSITY / potential.solvent.molecular_density, 1, 10))


def _round_up_to_amber_size(minimum: float) -> int:
    """Return the next even number with no prime factor over 7."""
    count = 2 * math.ceil(minimum / 2 - 1e-9)
    while 210 ** count.bit_length() % count:
        count += 2
    return count
