"""Molecular graphs, the networks' input. Hydrogens are features of their heavy atoms."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem

SUPPORTED_ELEMENTS = ("H", "B", "C", "N", "O", "F", "P", "S", "Cl", "Br", "I")  # CombiSolv-QM's
_ATOMIC_NUMBERS = list(map(Chem.GetPeriodicTable().GetAtomicNumber, SUPPORTED_ELEMENTS))
UNSUPPORTED_ATOM = Chem.MolFromSmarts(f"[{';'.join(f'!#{n}' for n in _ATOMIC_NUMBERS)}]")
# A SMILES without a match has no unsupported atom, and needs no substructure search.
_UNCOMMON_BRACKET_ATOM = re.compile(r"\[(?![CNOnS][@H+\]-])")

# An unsupported atom is replaced by a lighter element of its group, or else by carbon.
_SUBSTITUTE_ATOMIC_NUMBERS = {"As": 15, "Sb": 15, "Se": 16, "Te": 16}
_CARBON_ATOMIC_NUMBER = 6
# A monatomic solute is replaced by a molecule of about the same polarisability.
_MONATOMIC_SUBSTITUTES = {"He": "[H][H]", "Ne": "[H][H]", "Ar": "N#N", "Kr": "C"}
_DEFAULT_MONATOMIC_SUBSTITUTE = "CC"

_RING_SIZES = (3, 4, 5, 6, 7)  # Larger rings count as the last.

# The weight of a message between two atoms, of shape (relation_count, channel_count).
CHANNEL_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0, 0],  # the same atom, over 7 bonds apart, or in different molecules
        [1, 1, 0, 0, 0, 0, 0, 0],  # a single bond
        [1, 0, 1, 0, 0, 0, 0, 0],  # an aromatic bond
        [1, 0, 0, 1, 0, 0, 0, 0],  # a double or triple bond
        [0, 0, 0, 0, 0.7, 0, 0, 0],  # 2 bonds apart
        [0, 0, 0, 0, 0, 0.6, 0, 0],  # 3
        [0, 0, 0, 0, 0, 0, 0.5, 0],  # 4
        [0, 0, 0, 0, 0, 0, 0, 0.5],  # 5
        [0, 0, 0, 0, 0, 0, 0, 0.3],  # 6
        [0, 0, 0, 0, 0, 0, 0, 0.1],  # 7
    ],
    np.float32,
)
_RELATION_BY_DISTANCE = np.array([0, 0, 4, 5, 6, 7, 8, 9, 0], np.int32)
_RELATION_BY_DOUBLED_BOND_ORDER = np.array([0, 0, 1, 2, 3, 3, 3], np.int32)


class GraphBatch(NamedTuple):
    """The graphs of molecules that have the same number of atoms.

    Attributes
    ----------
    atom_features : ndarray of shape (molecule_count, atom_count, feature_count)
        The element, degree, hydrogens, charge, bonds and rings of each atom.
    relations : ndarray of shape (molecule_count, atom_count, atom_count)
        For each pair of atoms, an index into `CHANNEL_WEIGHTS`.
    """

    atom_features: np.ndarray
    relations: np.ndarray


@lru_cache(maxsize=4096)
def parse_molecule(smiles: str) -> Chem.Mol:
    """Parse a SMILES, with a cache.

    Parameters
    ----------
    smiles : str
        A valid SMILES.

    Returns
    -------
    Mol
        An object that all callers share, and that must not be modified.
    """
    return Chem.MolFromSmiles(smiles)


def find_unsupported_elements(smiles: str) -> list[str]:
    """Find the atoms whose element is not in `SUPPORTED_ELEMENTS`.

    Parameters
    ----------
    smiles : str
        A valid SMILES.

    Returns
    -------
    list of str
        The symbol of each such atom.
    """
    if not _UNCOMMON_BRACKET_ATOM.search(smiles):
        return []
    molecule = parse_molecule(smiles)
    matches = molecule.GetSubstructMatches(UNSUPPORTED_ATOM)
    return [molecule.GetAtomWithIdx(index).GetSymbol() for (index,) in matches]


def substitute_unsupported_atoms(smiles: str) -> Chem.Mol:
    """Build the most similar molecule that has only `SUPPORTED_ELEMENTS`.

    Parameters
    ----------
    smiles : str
        A valid SMILES.

    Returns
    -------
    Mol
        The input of `build_graphs`. It must not be modified.
    """
    if not (symbols := find_unsupported_elements(smiles)):
        return parse_molecule(smiles)
    molecule = Chem.Mol(parse_molecule(smiles))
    if molecule.GetNumAtoms(onlyExplicit=False) == 1:
        return parse_molecule(_MONATOMIC_SUBSTITUTES.get(symbols[0], _DEFAULT_MONATOMIC_SUBSTITUTE))
    for (index,) in molecule.GetSubstructMatches(UNSUPPORTED_ATOM):
        atom = molecule.GetAtomWithIdx(index)
        atom.SetNumExplicitHs(atom.GetTotalNumHs())
        atom.SetNoImplicit(True)
        atom.SetAtomicNum(_SUBSTITUTE_ATOMIC_NUMBERS.get(atom.GetSymbol(), _CARBON_ATOMIC_NUMBER))
    molecule.UpdatePropertyCache(strict=False)  # A substitute may exceed its valence.
    return molecule


def build_graphs(molecules: Sequence[Chem.Mol]) -> GraphBatch:
    """Compute the atom features and the relations of molecules.

    Parameters
    ----------
    molecules : sequence of Mol
        One or more molecules, all with the same number of heavy atoms.

    Returns
    -------
    GraphBatch
    """
    shape = len(molecules), molecules[0].GetNumAtoms()
    atomic_numbers, hydrogen_counts, charges = np.array(
        [
            (atom.GetAtomicNum(), atom.GetTotalNumHs(), atom.GetFormalCharge())
            for molecule in molecules
            for atom in map(molecule.GetAtomWithIdx, range(shape[1]))
        ]
    ).T.reshape(3, *shape, 1)
    bond_orders = np.array(
        [Chem.GetAdjacencyMatrix(molecule, useBO=True) for molecule in molecules]
    )
    ring_memberships = [
        (molecule_index, atom_index, min(len(ring), _RING_SIZES[-1]) - _RING_SIZES[0])
        for molecule_index, molecule in enumerate(molecules)
        for ring in molecule.GetRingInfo().AtomRings()
        for atom_index in ring
    ]
    ring_counts = np.zeros((*shape, len(_RING_SIZES)))
    np.add.at(ring_counts, tuple(np.array(ring_memberships, int).reshape(-1, 3).T), 1)
    degrees = np.count_nonzero(bond_orders, axis=2, keepdims=True)
    features = [
        atomic_numbers == _ATOMIC_NUMBERS,
        np.minimum(degrees, 5) == np.arange(6),
        np.minimum(hydrogen_counts, 3) == np.arange(4),
        np.sign(charges) == (-1, 1),
        (bond_orders == 1.5).any(axis=2, keepdims=True),
        *(np.count_nonzero(bond_orders == order, axis=2, keepdims=True) for order in (2, 3)),
        np.minimum(ring_counts, 2),
    ]
    relations = _RELATION_BY_DOUBLED_BOND_ORDER.take((2 * bond_orders).astype(int), mode="clip")
    relations += _RELATION_BY_DISTANCE[_compute_bond_distances(bond_orders > 0)]
    return GraphBatch(np.concatenate(features, axis=2, dtype=np.float32), relations)


def _compute_bond_distances(adjacency: np.ndarray) -> np.ndarray:
    """Count the bonds between all atoms, up to 8. RDKit's full matrix takes ten times as long."""
    identity = np.eye(adjacency.shape[1], dtype=bool)
    step = (adjacency | identity).astype(np.float32)
    is_reached = np.broadcast_to(identity, adjacency.shape)
    distances = np.zeros(adjacency.shape, np.uint8)
    for _ in range(len(_RELATION_BY_DISTANCE) - 1):
        distances += ~is_reached
        is_reached = is_reached.astype(np.float32) @ step > 0
    return distances
