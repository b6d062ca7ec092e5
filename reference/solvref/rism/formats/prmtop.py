"""A solute from an Amber topology and its coordinates, read with ParmEd."""

from pathlib import Path
from typing import Any

import numpy as np

from solvref.extras import require_packages
from solvref.rism.core.errors import InputError
from solvref.rism.core.molecules import HYDROXYL_CORE, Molecule, Site

from .parsing import FilePath, prefix_errors

# In Å. Thermal motion changes a bond by about 0.1, and a misordered atom by about 1 or more.
MAX_BOND_DEVIATION = 0.5


def read_prmtop(prmtop: FilePath, coordinates: FilePath) -> Molecule:
    """Read all atoms of an Amber topology as one rigid solute. Needs the ``amber`` extra.

    Parameters
    ----------
    prmtop : path-like
        The topology.
    coordinates : path-like
        One structure in any format that ParmEd reads, such as rst7 or PDB, with its atoms in the
        topology's order.

    Returns
    -------
    Molecule
        An atom with a charge and no Lennard-Jones core, such as a hydroxyl hydrogen, has the σ and
        ε of `HYDROXYL_CORE`.

    Raises
    ------
    InputError
        If the files do not match, or the topology has unsupported nonbonded terms.
    """
    require_packages("amber", "parmed")
    from parmed import load_file
    from parmed.amber import AmberParm
    from parmed.exceptions import ParmedError

    # Absolute paths, because ParmEd downloads any name that looks like a URL.
    topology_path, coordinates_path = (
        str(Path(path).resolve(strict=True)) for path in (prmtop, coordinates)
    )
    try:
        topology = AmberParm(topology_path, coordinates_path)
        structure = load_file(coordinates_path, skip_bonds=True)
        has_frames = hasattr(structure, "get_coordinates")
        all_xyz = structure.get_coordinates() if has_frames else structure.coordinates
    except (ParmedError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{prmtop} and {coordinates} are not an Amber topology with its coordinates: {error}"
        ) from None
    with prefix_errors(prmtop):
        _check_nonbonded_terms(topology)
    with prefix_errors(coordinates):
        _check_geometry(topology, np.size(all_xyz) // (3 * len(topology.atoms)))
        return Molecule([_build_site(atom) for atom in topology.atoms])


def _check_nonbonded_terms(topology: Any) -> None:
    if topology.has_NBFIX() or topology.has_1012() or "LENNARD_JONES_CCOEF" in topology.parm_data:
        raise InputError("NBFIX, 10-12 and 12-6-4 terms are not supported.")
    if topology.combining_rule != "lorentz":
        raise InputError(
            f"The combining rule must be Lorentz–Berthelot, not {topology.combining_rule}."
        )


def _check_geometry(topology: Any, frame_count: int) -> None:
    """Detect what ParmEd accepts silently: it takes the first frame, and matches atoms by order."""
    if frame_count > 1:
        raise InputError(f"Expected one structure, but the file has {frame_count} structures.")
    for bond in topology.bonds:
        if abs(bond.measure() - bond.type.req) > MAX_BOND_DEVIATION:
            labels = [f"{atom.name} (atom {atom.idx + 1})" for atom in (bond.atom1, bond.atom2)]
            raise InputError(
                f"{' and '.join(labels)} are {bond.measure():.2f} Å apart, but their bond length "
                f"is {bond.type.req:.2f} Å. The atoms must be in the topology's order, and the "
                "molecule must not be split by periodic boundaries."
            )


def _build_site(atom: Any) -> Site:
    lacks_core = atom.charge and not atom.epsilon
    sigma, epsilon = HYDROXYL_CORE if lacks_core else (atom.sigma, atom.epsilon)
    return Site(atom.name, sigma, epsilon, atom.charge, (atom.xx, atom.xy, atom.xz), atom.mass)
