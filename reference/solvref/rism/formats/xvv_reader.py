"""Reading a solvent's susceptibility from AmberTools' .xvv format, for 3D-RISM."""

import math
import re
from pathlib import Path

import numpy as np

from solvdata.constants import COULOMB, GAS_CONSTANT
from solvref.rism.core.array_types import Array
from solvref.rism.core.errors import InputError
from solvref.rism.rism3d.solvent import MAX_WAVENUMBER, BulkSolvent

from .mdl import SIGMA_PER_HALF_RMIN
from .parsing import FilePath, prefix_errors
from .sections import NAME_WIDTH, parse_sections

MAX_XVV_BYTES = 1_000_000_000
MIN_MAX_WAVENUMBER = 12.0  # 1/Å; the default 3D grids use χ nearly that far
MAX_ASYMMETRY = 1e-4
MIN_EIGENVALUE = -1e-3
_BARE_EXPONENT = re.compile(r"-(?<=\d-)(?=\d{3}\b(?!\.))")  # Fortran writes 1E-100 as 1-100


def read_xvv(path: FilePath) -> BulkSolvent:
    """Read a solvent that ``rism1d`` or `write_xvv` wrote.

    Parameters
    ----------
    path : path-like
        A file of format version 1.

    Returns
    -------
    BulkSolvent
        For `solvref.rism.solve_3d`.
    """
    with Path(path).open(encoding="ascii", errors="replace") as file:
        text = file.read(MAX_XVV_BYTES + 1)
    if len(text) > MAX_XVV_BYTES:
        raise InputError(f"{path} exceeds the limit of {MAX_XVV_BYTES:,} bytes for an .xvv file.")
    with prefix_errors(Path(path)):
        if not re.match(r"\s*%VERSION\s+VERSION_STAMP\s*=\s*V0*1\.", text):
            raise InputError(f"The first line must give version V0001.x; got {text[:50]!r}.")
        return _build_solvent(parse_sections(text))


def _build_solvent(sections: dict[str, list[str]]) -> BulkSolvent:
    def parse_numbers(name: str, count: int) -> Array:
        try:
            text = _BARE_EXPONENT.sub("E-", " ".join(sections.get(name, [])).replace("D", "E"))
            values = np.array(text.split(), dtype=float)
        except ValueError as error:
            raise InputError(f"%FLAG {name} must have only numbers: {error}.") from None
        if (finite_count := np.isfinite(values).sum()) != count or len(values) != count:
            raise InputError(f"%FLAG {name} must have {count} finite numbers; got {finite_count}.")
        return values

    k_count, site_count, species_count = parse_numbers("POINTERS", 3).astype(int).tolist()
    temperature, _, kappa, kt_compressibility, spacing, _ = parse_numbers("THERMO", 6).tolist()
    density = parse_numbers("RHOV", site_count)
    if min(k_count - 16, site_count, temperature, kt_compressibility, spacing, *density) <= 0:
        raise InputError("POINTERS, THERMO and RHOV must be positive, with over 16 wavenumbers.")
    if spacing > math.pi / MIN_MAX_WAVENUMBER:
        raise InputError(
            f"The spacing DR must be at most {math.pi / MIN_MAX_WAVENUMBER:.2f} Å; got {spacing:g}."
        )
    # The file has ω̂ + ρĥ with the first site's ρ, in Fortran's order.
    chi = parse_numbers("XVV", k_count * site_count**2).reshape(site_count, site_count, k_count).T
    chi = chi * np.sqrt(density / density[:, None])
    if (asymmetry := np.abs(chi - chi.mT).max()) > MAX_ASYMMETRY:
        raise InputError(
            f"XVV must be symmetric once scaled by RHOV; it is off by {asymmetry:.1e}."
        )

    # Older files have no RHOSP, so each species' density comes from its first site.
    site_counts = parse_numbers("NVSP", species_count).astype(int)
    multiplicity = parse_numbers("MTV", site_count).astype(np.intp)
    if min(*site_counts, *multiplicity) < 1 or site_counts.sum() != site_count:
        raise InputError(f"MTV and NVSP must be positive, and NVSP must sum to {site_count}.")
    molecule_densities = density / multiplicity
    names = "".join(line.ljust(20 * NAME_WIDTH) for line in sections.get("ATOM_NAME", []))
    kt = GAS_CONSTANT * temperature
    solvent = BulkSolvent(
        site_names=tuple(names[NAME_WIDTH * i :][:NAME_WIDTH].strip() for i in range(site_count)),
        density=density,
        sigma=parse_numbers("RMIN2V", site_count) * SIGMA_PER_HALF_RMIN,
        epsilon=parse_numbers("EPSV", site_count) * kt,
        charge=parse_numbers("QV", site_count) * math.sqrt(kt / COULOMB),
        mass=parse_numbers("MASS", site_count),
        multiplicity=multiplicity,
        species_indices=np.repeat(np.arange(species_count), site_counts),
        molecular_density=float(molecule_densities[np.cumsum(site_counts) - site_counts].sum()),
        temperature=temperature,
        kappa=kappa,
        kt_compressibility=kt_compressibility,
        k=np.arange(k_count) * (np.pi / (k_count * spacing)),
        chi=(chi + chi.mT) / 2,
    )
    _check_solvent(solvent)
    return solvent


def _check_solvent(solvent: BulkSolvent) -> None:
    if not all(solvent.site_names):
        raise InputError(f"%FLAG ATOM_NAME must name every site; got {solvent.site_names}.")
    if min(*solvent.sigma, *solvent.epsilon, solvent.kappa) < 0:
        raise InputError("RMIN2V, EPSV and the inverse Debye length must not be negative.")
    charge_densities = solvent.charge * solvent.density
    if abs(charge_densities.sum()) > 1e-4 * np.abs(charge_densities).sum():
        raise InputError(f"The solvent must be neutral; it has {charge_densities.sum():.2g} e/Å³.")
    if (
        eigenvalue := np.linalg.eigvalsh(solvent.chi[solvent.k < MAX_WAVENUMBER]).min()
    ) < MIN_EIGENVALUE:
        raise InputError(
            f"XVV must be positive semi-definite; it has the eigenvalue {eigenvalue:.2g}."
        )
