"""The fragments of a molecule, and how often each occurs."""

from collections import Counter
from functools import lru_cache

from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

_CACHE_SIZE = 100_000
_BOND_SYMBOLS = {Chem.BondType.DOUBLE: "=", Chem.BondType.TRIPLE: "#", Chem.BondType.AROMATIC: ":"}


@lru_cache(maxsize=_CACHE_SIZE)
def count_groups(smiles: str) -> Counter[str]:
    """Count the groups of a molecule. The result is cached, and must not be modified.

    Each heavy atom counts at four levels of detail, so that a group that no training molecule has
    still contributes through the coarser ones: as any atom, ``*``; as an element, ``O``; as an atom
    type, which adds its hydrogens, its neighbour count and its kind of ring, ``OH1D1``; and as
    that type with its bonds and neighbours, ``OH1D1(-c)``. Rings count too.

    Parameters
    ----------
    smiles : str
        A canonical SMILES.

    Returns
    -------
    Counter of str
        The number of occurrences of each group.
    """
    molecule = Chem.MolFromSmiles(smiles)
    atoms = list(molecule.GetAtoms())
    ligands: list[list[str]] = [[] for _ in atoms]
    symbols = list(map(_format_ligand, atoms))
    for bond in molecule.GetBonds():
        begin, end = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        bond_symbol = _BOND_SYMBOLS.get(bond.GetBondType(), "-")
        ligands[begin].append(bond_symbol + symbols[end])
        ligands[end].append(bond_symbol + symbols[begin])
    counts = Counter(f"ring {len(ring)}" for ring in molecule.GetRingInfo().AtomRings())
    for atom, atom_ligands in zip(atoms, ligands, strict=True):
        ring_mark = "a" if atom.GetIsAromatic() else "R" if atom.IsInRing() else ""
        atom_type = f"{atom.GetSymbol()}H{atom.GetTotalNumHs()}D{atom.GetDegree()}{ring_mark}"
        group = f"{atom_type}({','.join(sorted(atom_ligands))})"
        counts.update(("*", atom.GetSymbol(), atom_type, group))
    return counts


def _format_ligand(atom: Chem.Atom) -> str:
    """Return the element, in lower case if aromatic, and marked if it is bonded as in C=O."""
    symbol: str = atom.GetSymbol()
    if atom.GetIsAromatic():
        return symbol.lower()
    has_oxo = atom.GetDegree() > 1 and any(
        bond.GetBondType() == Chem.BondType.DOUBLE and bond.GetOtherAtom(atom).GetAtomicNum() == 8
        for bond in atom.GetBonds()
    )
    return f"{symbol}O" if has_oxo else symbol


@lru_cache(maxsize=_CACHE_SIZE)
def count_morgan_environments(smiles: str, radius: int) -> dict[str, int]:
    """Compute an unfolded Morgan fingerprint. The result is cached, and must not be modified.

    Parameters
    ----------
    smiles : str
        A canonical SMILES.
    radius : int
        The largest radius of an atom's environment, in bonds.

    Returns
    -------
    dict of str to int
        The number of occurrences of each environment, by its hash.
    """
    fingerprint = GetMorganGenerator(radius).GetSparseCountFingerprint(Chem.MolFromSmiles(smiles))
    return {str(key): count for key, count in fingerprint.GetNonzeroElements().items()}


@lru_cache(maxsize=_CACHE_SIZE)
def count_heavy_atoms(smiles: str) -> int:
    """Count the heavy atoms of the molecule `smiles`. H₂ counts as 1."""
    return max(1, int(Chem.MolFromSmiles(smiles).GetNumHeavyAtoms()))
