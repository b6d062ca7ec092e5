"""Reading a user's geometry of a molecule from an XYZ file."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
from rdkit import Chem

from .conformers import (
    GeometryError,
    copy_with_coordinates,
    find_changed_bonds,
    get_atomic_numbers,
    parse_molecule_or_ion,
    perceive_bonds,
)

MAX_BYTES = 1_000_000  # ten times the size of the largest accepted molecule
_MIN_ASPECT_RATIO = 1e-3  # thickness over width; a methyl on a wide planar molecule gives 0.05
_SERIAL_NUMBER_PATTERN = re.compile(r"(?<=[a-z])\d+$")  # of a label such as O1
_EXPONENT_PATTERN = re.compile(r"\*\^|[dD]")  # Mathematica's and Fortran's notations

_PERIODIC_TABLE = Chem.GetPeriodicTable()
_ATOMIC_NUMBER_BY_LABEL = {"d": 1, "t": 1} | {
    label: number
    for number in range(1, 119)
    for label in (_PERIODIC_TABLE.GetElementSymbol(number).lower(), str(number))
}

type _AtomGroups = list[list[int]]  # for each heavy atom, its index and then its hydrogens'


def read_xyz(path: str | os.PathLike[str], smiles: str) -> np.ndarray:
    """Read a molecule's geometry from an XYZ file whose atoms may be in any order.

    Parameters
    ----------
    path : path-like
        A file with one structure, in Å.
    smiles : str
        The molecule or ion. The structure must have its formula, its bonds and any stereochemistry
        that it specifies. A mirror image is accepted and reflected.

    Returns
    -------
    ndarray of shape (atom_count, 3)
        Coordinates in Å, in the order of `solvref.chem.conformers.parse_molecule_or_ion`.

    Raises
    ------
    GeometryError
        If the file is malformed or its structure does not match `smiles`.
    """
    mol = parse_molecule_or_ion(smiles)
    expected_numbers = get_atomic_numbers(mol)
    atomic_numbers, xyz = parse_xyz_file(Path(path))
    if sorted(atomic_numbers) != sorted(expected_numbers):
        raise GeometryError(
            f"{path} holds {_format_formula(atomic_numbers)}, but {smiles} is "
            f"{_format_formula(expected_numbers)}."
        )
    if _is_2d_drawing(mol, xyz):
        raise GeometryError(f"{path} is a flat drawing of {smiles}. Give a structure in 3D.")
    atom_order = _match_connectivity(mol, atomic_numbers, xyz)
    if atom_order is None or find_changed_bonds(mol, xyz[atom_order]):
        raise GeometryError(
            f"{path} has the formula of {smiles} but other bonds: it is an isomer, a proton has "
            "moved, or the three numbers after each element aren't its coordinates in Å."
        )
    for candidate in (xyz[atom_order], xyz[atom_order] * [-1, 1, 1]):
        if (permutation := _match_stereochemistry(mol, candidate)) is not None:
            return candidate[permutation]
    raise GeometryError(f"{path} is another stereoisomer of {smiles}.")


def parse_xyz_file(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Parse an XYZ file, without comparing it with a molecule.

    Extra columns are ignored, and so are trailing lines that hold no atom, as in QM9's files.

    Parameters
    ----------
    path : Path
        A file with one structure.

    Returns
    -------
    atomic_numbers : ndarray of shape (atom_count,)
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å, in the file's order.
    """
    if (size := path.stat().st_size) > MAX_BYTES:
        raise GeometryError(f"An XYZ file may have {MAX_BYTES} bytes at most; {path} has {size}.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").strip().split("\n")
    if not lines[0].strip().isdecimal():
        raise GeometryError(
            f"{path} is not an XYZ file in UTF-8: the first line must be the number of atoms."
        )
    atom_count = int(lines[0])
    records = [(number, line.split()) for number, line in enumerate(lines[2:], 3) if line.strip()]
    if len(records) < atom_count:
        raise GeometryError(
            f"{path} declares {atom_count} atoms, but {len(records)} lines follow its comment line."
        )
    atoms = []
    for line_number, fields in records[:atom_count]:
        if (atom := _parse_atom(fields)) is None:
            raise GeometryError(
                f"{path}, line {line_number}: expected an element and three coordinates, "
                f"got {' '.join(fields)[:80]!r}."
            )
        atoms.append(atom)
    if extra_lines := [number for number, fields in records[atom_count:] if _parse_atom(fields)]:
        raise GeometryError(
            f"{path} declares {atom_count} atoms, but line {extra_lines[0]} has another. "
            "It must hold exactly one structure."
        )
    return np.array([number for number, _ in atoms]), np.array([xyz for _, xyz in atoms])


def _parse_atom(fields: list[str]) -> tuple[int, tuple[float, float, float]] | None:
    coordinates = [_EXPONENT_PATTERN.sub("e", field) for field in fields[1:4]]
    label = _SERIAL_NUMBER_PATTERN.sub("", fields[0].lower())
    try:
        x, y, z = np.asarray_chkfinite(coordinates, dtype=float)
        return _ATOMIC_NUMBER_BY_LABEL[label], (x, y, z)
    except KeyError, ValueError:
        return None


def _is_2d_drawing(mol: Chem.Mol, xyz: np.ndarray) -> bool:
    """Return whether all atoms are coplanar although a carbon has four neighbours."""
    if not any(atom.GetSymbol() == "C" and atom.GetDegree() == 4 for atom in mol.GetAtoms()):
        return False
    _, width, thickness = np.linalg.svd(xyz - xyz.mean(axis=0), compute_uv=False)
    return bool(thickness < _MIN_ASPECT_RATIO * width)


def _format_formula(atomic_numbers: np.ndarray) -> str:
    counts = Counter(_PERIODIC_TABLE.GetElementSymbol(int(number)) for number in atomic_numbers)
    symbols = sorted(counts, key=lambda symbol: (symbol != "C", symbol != "H", symbol))
    terms = (symbol if counts[symbol] == 1 else f"{symbol}{counts[symbol]}" for symbol in symbols)
    return "".join(terms) or "no atoms"


def _build_skeleton(
    atomic_numbers: np.ndarray, adjacency: np.ndarray
) -> tuple[Chem.Mol, _AtomGroups]:
    """Build the graph of the heavy atoms, labelled with their hydrogen counts.

    A failing match of complete molecules would try every permutation of the hydrogens.
    """
    heavy_indices = np.flatnonzero(atomic_numbers > 1).tolist()
    groups = [
        [index, *np.flatnonzero(adjacency[index] & (atomic_numbers == 1)).tolist()]
        for index in heavy_indices
    ]
    graph = Chem.RWMol()
    for group in groups:
        atom = Chem.Atom(int(atomic_numbers[group[0]]))
        atom.SetIsotope(len(group))  # substructure matching compares isotopes
        graph.AddAtom(atom)
    for i, j in np.argwhere(np.triu(adjacency[np.ix_(heavy_indices, heavy_indices)], 1)):
        graph.AddBond(int(i), int(j), Chem.BondType.SINGLE)
    return graph, groups


def _build_reference_skeleton(mol: Chem.Mol) -> tuple[Chem.Mol, _AtomGroups]:
    return _build_skeleton(get_atomic_numbers(mol), Chem.GetAdjacencyMatrix(mol) > 0)


def _expand_match(mol: Chem.Mol, groups: _AtomGroups, match: tuple[int, ...]) -> np.ndarray | None:
    """Extend a match of the heavy atoms of `mol` to all its atoms; None if it is incomplete."""
    _, reference_groups = _build_reference_skeleton(mol)
    if len(match) != len(reference_groups):
        return None
    atom_order = np.arange(mol.GetNumAtoms())
    for reference_group, group_index in zip(reference_groups, match, strict=True):
        atom_order[reference_group] = groups[group_index]
    return atom_order


def _match_connectivity(
    mol: Chem.Mol, atomic_numbers: np.ndarray, xyz: np.ndarray
) -> np.ndarray | None:
    """Return an order of the file's atoms in which every bond of `mol` is present."""
    graph, groups = _build_skeleton(atomic_numbers, perceive_bonds(atomic_numbers, xyz))
    return _expand_match(mol, groups, graph.GetSubstructMatch(_build_reference_skeleton(mol)[0]))


def _match_stereochemistry(mol: Chem.Mol, xyz: np.ndarray) -> np.ndarray | None:
    """Return a permutation of equivalent atoms that gives `xyz` the stereochemistry of `mol`."""
    expected = Chem.Mol(mol)
    for atom in expected.GetAtoms():
        atom.SetIsotope(0)  # coordinates do not distinguish isotopes
    perceived = copy_with_coordinates(expected, xyz)
    Chem.AssignStereochemistryFrom3D(perceived)
    Chem.AssignStereochemistry(expected, cleanIt=True, force=True)
    query = Chem.RemoveAllHs(expected)
    match = Chem.RemoveAllHs(perceived).GetSubstructMatch(query, useChirality=True)
    return _expand_match(mol, _build_reference_skeleton(mol)[1], match)
