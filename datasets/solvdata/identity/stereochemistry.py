"""Detection of impossible stereoisomers from the molecular graph, without coordinates."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from rdkit import Chem

# The atom counts of the largest bicycles that have only one possible ring junction. One more atom
# allows the most strained known isomers: in,out-bicyclo[4.3.1]decane and
# trans-bicyclo[4.1.0]heptane.
_MAX_BRIDGED_ATOMS = 9
_MAX_FUSED_ATOMS = 6
_MIN_TRANS_RING_SIZE = 8  # cyclooctene; in a smaller ring, RDKit drops the marks

_CUMULENE = Chem.MolFromSmarts("*=[#6]=[#6]=*")
_HANDEDNESS = {Chem.ChiralType.CHI_TETRAHEDRAL_CW: 1, Chem.ChiralType.CHI_TETRAHEDRAL_CCW: -1}


def _compute_handedness(atom: Chem.Atom, bond_indices: list[int]) -> int:
    """Return ±1 for the sense of three bonds, viewed from the fourth substituent; 0 if unmarked."""
    # RDKit's tag refers to the order of atom.GetBonds(), with a hydrogen or a lone pair last.
    rank_by_bond = {bond_index: rank for rank, bond_index in enumerate(bond_indices)}
    ranks = [rank_by_bond.get(bond.GetIdx(), 3) for bond in atom.GetBonds()]
    inversion_count = sum(first > second for first, second in combinations(ranks, 2))
    return _HANDEDNESS.get(atom.GetChiralTag(), 0) * (-1) ** inversion_count


def _find_small_bicycles(mol: Chem.Mol) -> Iterator[tuple[list[int], list[set[int]]]]:
    """Yield each small bicycle's two bridgeheads, and the bond indices of its three bridges."""
    for first, second in combinations(map(set, mol.GetRingInfo().BondRings()), 2):
        if not (shared := first & second):
            continue
        bonds = [mol.GetBondWithIdx(index) for index in first | second]
        degrees = Counter(end for b in bonds for end in (b.GetBeginAtomIdx(), b.GetEndAtomIdx()))
        bridgeheads = [index for index, degree in degrees.items() if degree > 2]
        max_atoms = _MAX_FUSED_ATOMS if len(shared) == 1 else _MAX_BRIDGED_ATOMS
        if len(degrees) <= max_atoms and [degrees[index] for index in bridgeheads] == [3, 3]:
            yield bridgeheads, [shared, first - shared, second - shared]


def find_inverted_bridgeheads(mol: Chem.Mol) -> set[int]:
    """Find the pairs of bridgeheads whose stereo marks point a substituent into a small cage.

    Parameters
    ----------
    mol : rdkit.Chem.Mol
        A sanitised molecule.

    Returns
    -------
    set of int
        The atom indices of both bridgeheads of each such pair; empty for a possible stereoisomer.
    """
    inverted_indices: set[int] = set()
    if sum(atom.GetChiralTag() in _HANDEDNESS for atom in mol.GetAtoms()) < 2:
        return inverted_indices
    for bridgeheads, bridges in _find_small_bicycles(mol):
        parity = 1
        for atom in map(mol.GetAtomWithIdx, bridgeheads):
            atom_bonds = {bond.GetIdx() for bond in atom.GetBonds()}
            parity *= _compute_handedness(atom, [min(atom_bonds & bridge) for bridge in bridges])
        # Viewed from outside the cage, the bridges have opposite senses at the two bridgeheads.
        if parity == 1:
            inverted_indices.update(bridgeheads)
    return inverted_indices


def find_double_bond_error(smiles: str) -> str | None:
    """Detect cis/trans marks that RDKit would drop, and so return another isomer.

    Parameters
    ----------
    smiles : str
        A SMILES that RDKit can parse.

    Returns
    -------
    str or None
        The cause, as a clause that follows the SMILES in a message; None if no mark is dropped.
    """
    if "/" not in smiles and "\\" not in smiles:
        return None
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    for match in mol.GetSubstructMatches(_CUMULENE):
        if all(_get_marked_neighbours(mol.GetAtomWithIdx(end)) for end in (match[0], match[-1])):
            return "marks a cumulene as cis or trans, which solvbench can't distinguish"
    Chem.SetBondStereoFromDirections(mol)
    for ring in map(set, Chem.GetSymmSSSR(mol)):
        for bond in mol.GetBonds() if len(ring) < _MIN_TRANS_RING_SIZE else ():
            ends = (bond.GetBeginAtom(), bond.GetEndAtom())
            if bond.GetStereo() == Chem.BondStereo.STEREONONE or any(
                end.GetIdx() not in ring for end in ends
            ):
                continue
            exocyclic_count = sum(index not in ring for index in bond.GetStereoAtoms())
            is_trans = (bond.GetStereo() == Chem.BondStereo.STEREOTRANS) != (exocyclic_count == 1)
            # A mark on a bond to another double bond may refer to that double bond only.
            neighbours = [atom for end in ends for atom in _get_marked_neighbours(end)]
            if is_trans and not all(map(_has_double_bond, neighbours)):
                return (
                    f"is a stereoisomer that can't exist: a double bond in a ring of {len(ring)} "
                    "atoms can't be trans"
                )
    return None


def _get_marked_neighbours(atom: Chem.Atom) -> list[Chem.Atom]:
    """Return the neighbours of `atom` across a directional bond, a slash in SMILES."""
    return [b.GetOtherAtom(atom) for b in atom.GetBonds() if b.GetBondDir() != Chem.BondDir.NONE]


def _has_double_bond(atom: Chem.Atom) -> bool:
    return any(bond.GetBondType() == Chem.BondType.DOUBLE for bond in atom.GetBonds())
