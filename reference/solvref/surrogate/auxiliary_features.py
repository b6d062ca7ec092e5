"""Counts of what CombiSolv-QM, and so the networks, lack: cis and trans, and further elements."""

from itertools import combinations

import numpy as np
from rdkit import Chem

from .graphs import UNSUPPORTED_ATOM, find_unsupported_elements, parse_molecule

# The features are these, then the number of bonds from an unsupported atom to N or O, and then the
# number of unsupported atoms for each atomic number.
STEREO_FEATURES = ("cis", "trans", "polar cis", "polar trans", "ring cis", "ring trans")
_POLAR_BOND_INDEX = len(STEREO_FEATURES)
_MAX_ATOMIC_NUMBER = 118
AUXILIARY_FEATURE_COUNT = _POLAR_BOND_INDEX + 1 + _MAX_ATOMIC_NUMBER
IS_ELEMENT_FEATURE = np.arange(AUXILIARY_FEATURE_COUNT) > _POLAR_BOND_INDEX

_BOND_CONFIGURATIONS = {
    Chem.BondStereo.STEREOZ: "cis",
    Chem.BondStereo.STEREOCIS: "cis",
    Chem.BondStereo.STEREOE: "trans",
    Chem.BondStereo.STEREOTRANS: "trans",
}
_POLAR_ATOM = Chem.MolFromSmarts("[!#6,$([#6]=,#[!#6]),$([#6]F)]")
_CHIRALITY_SIGNS = {Chem.ChiralType.CHI_TETRAHEDRAL_CW: 1, Chem.ChiralType.CHI_TETRAHEDRAL_CCW: -1}


def compute_auxiliary_features(smiles: str) -> np.ndarray:
    """Count a molecule's cis and trans groups and its atoms of unsupported elements.

    Parameters
    ----------
    smiles : str
        A valid SMILES.

    Returns
    -------
    ndarray of uint8, of shape (AUXILIARY_FEATURE_COUNT,)
        The counts, clipped at 255.
    """
    molecule, counts = parse_molecule(smiles), np.zeros(AUXILIARY_FEATURE_COUNT, int)
    stereo_features = []
    if "/" in smiles or "\\" in smiles:
        stereo_features += _classify_double_bonds(molecule)
    if smiles.count("@") > 1:
        stereo_features += _classify_ring_substituents(molecule)
    for name in stereo_features:
        counts[STEREO_FEATURES.index(name)] += 1
    if find_unsupported_elements(smiles):
        for (index,) in molecule.GetSubstructMatches(UNSUPPORTED_ATOM):
            atom = molecule.GetAtomWithIdx(index)
            neighbour_symbols = [neighbour.GetSymbol() for neighbour in atom.GetNeighbors()]
            counts[_POLAR_BOND_INDEX] += sum(symbol in ("N", "O") for symbol in neighbour_symbols)
            counts[_POLAR_BOND_INDEX + atom.GetAtomicNum()] += 1
    return counts.clip(max=255).astype(np.uint8)


def _classify_double_bonds(molecule: Chem.Mol) -> list[str]:
    """List the features of the double bonds. Cis polar groups add their dipoles; trans cancel."""
    polar_indices = {index for (index,) in molecule.GetSubstructMatches(_POLAR_ATOM)}
    features = []
    for bond in molecule.GetBonds():
        if configuration := _BOND_CONFIGURATIONS.get(bond.GetStereo()):
            features.append(configuration)
            if polar_indices.issuperset(bond.GetStereoAtoms()):
                features.append(f"polar {configuration}")
    return features


def _classify_ring_substituents(molecule: Chem.Mol) -> list[str]:
    """List a feature for each pair of stereocentres in the same ring."""
    features = []
    for ring in molecule.GetRingInfo().AtomRings():
        faces = [
            _get_ring_face(atom, ring[index - 1], ring[(index + 1) % len(ring)])
            for index, atom in enumerate(map(molecule.GetAtomWithIdx, ring))
            if atom.GetChiralTag() in _CHIRALITY_SIGNS
        ]
        face_pairs = combinations(filter(None, faces), 2)
        features += [
            "ring cis" if first == second else "ring trans" for first, second in face_pairs
        ]
    return features


def _get_ring_face(atom: Chem.Atom, previous_index: int, next_index: int) -> int:
    """Return ±1 for the face of the ring with the atom's only substituent, or else 0."""
    neighbour_indices = [bond.GetOtherAtomIdx(atom.GetIdx()) for bond in atom.GetBonds()]
    if len(neighbour_indices) != 3:
        return 0
    ranks = [{previous_index: 0, next_index: 1}.get(index, 2) for index in neighbour_indices]
    inversion_count = sum(first > second for first, second in combinations(ranks, 2))
    return _CHIRALITY_SIGNS[atom.GetChiralTag()] * (-1) ** inversion_count
