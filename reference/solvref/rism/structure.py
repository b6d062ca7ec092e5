"""The geometry of a solute from SMILES, in the frame of its density maps."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from rdkit import Chem

import solvdata
from solvdata.files import atomic
from solvref.chem.conformers import copy_with_coordinates, molecule
from solvref.chem.xyz import parse_xyz_file

from .core.molecules import Molecule


def restore_handedness(
    solute: Molecule, smiles: str, xyz: str | os.PathLike[str] | None = None
) -> Molecule:
    """Reflect a solute if its sites are the mirror image of the input.

    Both enantiomers share one set of sites, which gives the same free energies for either. A
    density map must show the one that was requested.

    Parameters
    ----------
    solute : Molecule
        The result of `solvref.rism.molecular.pairs.build_solute_sites` for `smiles` and `xyz`.
    smiles : str
        Its stereocentres decide the handedness if there is no `xyz`.
    xyz : path-like, optional
        An XYZ file. The result has exactly its coordinates.

    Returns
    -------
    Molecule
    """
    positions = np.array([site.xyz for site in solute.sites])
    if xyz is not None:
        is_mirrored = sorted(positions.tolist()) != sorted(parse_xyz_file(Path(xyz))[1].tolist())
    else:
        is_mirrored = "@" in smiles and not _has_stereochemistry(positions, smiles)
    if not is_mirrored:
        return solute
    reflected = (positions * [-1, 1, 1]).tolist()
    return Molecule([replace(s, xyz=p) for s, p in zip(solute.sites, reflected, strict=True)])


def _has_stereochemistry(positions: np.ndarray, smiles: str) -> bool:
    perceived = copy_with_coordinates(molecule(smiles), positions)
    Chem.AssignStereochemistryFrom3D(perceived)
    query = Chem.MolFromSmiles(solvdata.canonical(smiles))
    return Chem.RemoveHs(perceived).HasSubstructMatch(query, useChirality=True)


def write_xyz(solute: Molecule, path: str | os.PathLike[str]) -> None:
    """Write a solute's geometry as an XYZ file, atomically.

    Parameters
    ----------
    solute : Molecule
        Each site's name must be its element followed by no further letter, as ``C1`` or ``Na+``.
        A molecule from SMILES has such names.
    path : path-like
        The output file.
    """
    lines = [str(len(solute)), "Coordinates in angstrom"]
    for site in solute.sites:
        element = re.split("[^A-Za-z]", site.name)[0]
        lines.append(f"{element:<2}" + "".join(f" {x:14.8f}" for x in site.xyz))
    with atomic(path) as temporary_path:
        temporary_path.write_text("\n".join(lines) + "\n", encoding="utf-8")
