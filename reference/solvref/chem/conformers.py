"""Conformers of a molecule, and the check that coordinates match the molecule's bonds."""

from collections.abc import Iterable
from itertools import combinations, permutations

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers, rdMolDescriptors, rdMolTransforms
from rdkit.ForceField.rdForceField import ForceField
from scipy.linalg import block_diag

import solvdata
from solvdata.errors import InvalidInputError

from .ions import standardise_molecule_or_ion

DEFAULT_CONFORMER_COUNT = 10
# Atoms are bonded up to this multiple of the sum of their covalent radii.
_BOND_FACTOR = 1.3
_GEMINAL_BOND_FACTOR = 1.15  # for two neighbours of one atom, which are close without a bond
_MIN_BOND_LENGTH = 0.5  # Å
_MAX_MULTIPLE_BOND_RATIO = 0.95  # relative to a single bond's length; P=S and C=S have 0.92
# RDKit embeds five or six neighbours correctly only with the chiral tag of their polyhedron.
_HYPERVALENT_TAGS = {5: Chem.ChiralType.CHI_TRIGONALBIPYRAMIDAL, 6: Chem.ChiralType.CHI_OCTAHEDRAL}
_LIGAND_ANGLES = {  # by degree; the shape is (degree, degree)
    5: np.radians(90 + block_diag(90 * (1 - np.eye(2)), 30 * (1 - np.eye(3)))),
    6: np.radians(90 + 90 * np.eye(6)[::-1]),
}
# An acyclic bond between two saturated, non-terminal atoms.
_CHAIN_BOND_PATTERN = Chem.MolFromSmarts("[!D1;!$(*!-*)]-!@[!D1;!$(*!-*)]")


class GeometryError(InvalidInputError):
    """A molecule has no valid structure, or a given structure does not match the molecule."""


def molecule(smiles: str) -> Chem.Mol:
    """Parse a molecule, with one atom order for all its SMILES and for both enantiomers.

    Parameters
    ----------
    smiles : str
        A neutral molecule.

    Returns
    -------
    Mol
        With explicit hydrogens, which follow the heavy atoms, and without a conformer.
    """
    return Chem.AddHs(Chem.MolFromSmiles(solvdata.feature_smiles(smiles)))


def parse_molecule_or_ion(smiles: str) -> Chem.Mol:
    """Parse a molecule as `molecule` does, but accept a net charge.

    Parameters
    ----------
    smiles : str
        A neutral molecule or an ion.

    Returns
    -------
    Mol
    """
    with rdBase.BlockLogs():
        return Chem.AddHs(Chem.MolFromSmiles(standardise_molecule_or_ion(smiles)))


def get_atomic_numbers(mol: Chem.Mol) -> np.ndarray:
    """Return the atomic numbers of `mol`, as an array of shape (atom_count,)."""
    return np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])


def generate_conformers(smiles: str, max_count: int = DEFAULT_CONFORMER_COUNT) -> list[np.ndarray]:
    """Generate distinct conformers, sorted by increasing force-field energy.

    The candidates come from ETKDG with a fixed seed, plus the best of those with all-anti chains.
    They are minimised with MMFF94, or with UFF if MMFF94 lacks an atom type or a bond.

    Parameters
    ----------
    smiles : str
        A neutral molecule or an ion.
    max_count : int
        The largest number of conformers to return.

    Returns
    -------
    list of ndarray of shape (atom_count, 3)
        Coordinates in Å, in the order of `parse_molecule_or_ion`. The list is never empty.

    Raises
    ------
    GeometryError
        If no structure has the molecule's bonds and stereochemistry.
    """
    mol = parse_molecule_or_ion(smiles)
    flexibility = rdMolDescriptors.CalcNumRotatableBonds(mol, strict=False)
    flexibility += rdMolDescriptors.CalcNumAliphaticRings(mol)
    for atom in mol.GetAtoms():
        if chiral_tag := _HYPERVALENT_TAGS.get(atom.GetDegree()):
            atom.SetChiralTag(chiral_tag)
            atom.SetUnsignedProp("_chiralPermutation", 1)
    with rdBase.BlockLogs():
        is_embedded = _embed_conformers(mol, min(max_count, 2 + 2 * flexibility))
        if not is_embedded and _embeds_without_stereochemistry(mol):
            raise GeometryError(
                f"{smiles} seems to be a stereoisomer that can't exist: RDKit finds a structure "
                "only without its stereo marks. Check those in its rings."
            )
        minima = [_minimise_conformer(mol, each.GetPositions()) for each in mol.GetConformers()]
        if minima and mol.HasSubstructMatch(_CHAIN_BOND_PATTERN):
            # A few random conformers of a long chain never include its all-anti minimum.
            _, lowest_xyz = min(minima, key=lambda minimum: minimum[0])
            minima.append(_minimise_conformer(mol, _set_anti_torsions(mol, lowest_xyz)))
    # Conformers of equal energy are duplicates or mirror images.
    xyz_by_energy = {
        round(energy, 2): xyz for energy, xyz in minima if not find_changed_bonds(mol, xyz)
    }
    if not xyz_by_energy:
        raise GeometryError(f"RDKit found no structure for {smiles}. Give one with --xyz.")
    return [xyz_by_energy[energy] for energy in sorted(xyz_by_energy)[:max_count]]


def _embed_conformers(mol: Chem.Mol, count: int) -> bool:
    """Add up to `count` conformers to `mol`, and return whether there is at least one."""
    settings = rdDistGeom.ETKDGv3()
    settings.randomSeed = 1
    if solvdata.find_inverted_bridgeheads(mol):
        # Only MNSol's endosulfan, which curation flags, reaches this branch. It is embedded as the
        # only feasible cage, and from random coordinates, as for its stored features.
        bridgeheads: list[int] = []
        rdMolDescriptors.CalcNumBridgeheadAtoms(mol, bridgeheads)
        for index in bridgeheads:
            mol.GetAtomWithIdx(index).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    elif rdDistGeom.EmbedMultipleConfs(mol, count, settings):
        return True
    settings.useRandomCoords = True  # slower, but succeeds for long chains and cages
    return bool(rdDistGeom.EmbedMultipleConfs(mol, count, settings))


def _embeds_without_stereochemistry(mol: Chem.Mol) -> bool:
    """Return whether `mol` has stereo marks, and can be embedded once they are removed."""
    unmarked = Chem.Mol(mol)
    Chem.RemoveStereochemistry(unmarked)
    return Chem.MolToSmiles(unmarked) != Chem.MolToSmiles(mol) and _embed_conformers(unmarked, 1)


def copy_with_coordinates(mol: Chem.Mol, xyz: np.ndarray) -> Chem.Mol:
    """Copy a molecule, and replace its conformers by one.

    Parameters
    ----------
    mol : Mol
        The molecule.
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å.

    Returns
    -------
    Mol
    """
    copy = Chem.Mol(mol)
    copy.RemoveAllConformers()
    conformer = Chem.Conformer(len(xyz))
    for index, position in enumerate(xyz.tolist()):
        conformer.SetAtomPosition(index, position)
    copy.AddConformer(conformer)
    return copy


def _set_anti_torsions(mol: Chem.Mol, xyz: np.ndarray) -> np.ndarray:
    """Rotate each bond of a saturated chain so that the longest branches at its ends are anti."""
    path_lengths = Chem.GetDistanceMatrix(mol)

    def find_longest_branch(atom: int, excluded: int) -> int:
        def measure_branch(start: int) -> float:
            return path_lengths[start, path_lengths[start] < path_lengths[atom]].max()

        neighbours = np.flatnonzero(path_lengths[atom] == 1).tolist()
        return max((index for index in neighbours if index != excluded), key=measure_branch)

    extended = copy_with_coordinates(mol, xyz)
    for j, k in mol.GetSubstructMatches(_CHAIN_BOND_PATTERN):
        torsion = (find_longest_branch(j, k), j, k, find_longest_branch(k, j))
        rdMolTransforms.SetDihedralDeg(extended.GetConformer(), *torsion, 180.0)
    return extended.GetConformer().GetPositions()


def _minimise_conformer(mol: Chem.Mol, xyz: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the energy in kcal/mol and the coordinates of the force field's nearest minimum."""
    if len(xyz) == 1:
        return 0.0, xyz
    mol = copy_with_coordinates(mol, xyz)
    if any(atom.GetDegree() in _HYPERVALENT_TAGS for atom in mol.GetAtoms()):
        force_field = _build_restrained_uff(mol)
    elif _has_mmff_parameters(mol):
        properties = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol)
        force_field = rdForceFieldHelpers.MMFFGetMoleculeForceField(mol, properties)
    elif rdForceFieldHelpers.UFFHasAllMoleculeParams(mol):
        force_field = rdForceFieldHelpers.UFFGetMoleculeForceField(mol)
    else:
        return 0.0, xyz
    force_field.Initialize()
    force_field.Minimize(maxIts=2000)
    return force_field.CalcEnergy(), mol.GetConformer().GetPositions()


def _build_restrained_uff(mol: Chem.Mol) -> ForceField:
    """Build UFF with distance restraints for the ideal polyhedron of each hypervalent atom.

    Neither force field parameterises five or six neighbours, and ETKDG's bond lengths for them are
    wrong by up to 0.2 Å.
    """
    force_field = rdForceFieldHelpers.UFFGetMoleculeForceField(mol)
    radii = _get_covalent_radii(get_atomic_numbers(mol))
    for atom in mol.GetAtoms():
        if (ideal_angles := _LIGAND_ANGLES.get(atom.GetDegree())) is None:
            continue
        centre, ligands = atom.GetIdx(), [ligand.GetIdx() for ligand in atom.GetNeighbors()]
        distances = {(centre, ligand): radii[centre] + radii[ligand] for ligand in ligands}
        ligand_pairs = list(combinations(ligands, 2))
        current_angles = np.array(
            [rdMolTransforms.GetAngleRad(mol.GetConformer(), i, centre, j) for i, j in ligand_pairs]
        )
        target_angles = _assign_ideal_angles(current_angles, ideal_angles, atom.IsInRing())
        for (i, j), angle in zip(ligand_pairs, target_angles, strict=True):
            a, b = distances[centre, i], distances[centre, j]
            distances[i, j] = np.sqrt(a**2 + b**2 - 2 * a * b * np.cos(angle))
        for (i, j), distance in distances.items():
            force_field.AddDistanceConstraint(i, j, distance, distance, 1e4)
    return force_field


def _assign_ideal_angles(angles: np.ndarray, ideal_angles: np.ndarray, in_ring: bool) -> np.ndarray:
    """Return the ideal angle for each pair of ligands, in the order of `combinations`."""
    if in_ring:  # a ring may make the complete polyhedron infeasible
        return ideal_angles.flat[np.abs(ideal_angles.ravel() - angles[:, None]).argmin(axis=1)]
    # Before 2026.09, RDKit's angles are so distorted that rounding each gives no polyhedron.
    assignments = np.array(
        [
            [ideal_angles[pair] for pair in combinations(order, 2)]
            for order in permutations(range(len(ideal_angles)))
        ]
    )
    return assignments[np.square(assignments - angles).sum(axis=1).argmin()]


def _get_covalent_radii(atomic_numbers: Iterable[int]) -> np.ndarray:
    """Return the radii in Å."""
    periodic_table = Chem.GetPeriodicTable()
    return np.array([periodic_table.GetRcovalent(int(number)) for number in atomic_numbers])


def _has_mmff_parameters(mol: Chem.Mol) -> bool:
    """Return whether MMFF94 covers every atom type and every multiple bond.

    For a missing bond, RDKit assumes a single bond's length: 1.46 Å for N₂, 1.41 Å for CO₂.
    """
    properties = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol)
    if properties is None:
        return False
    for bond in mol.GetBonds():
        atoms = (bond.GetBeginAtom(), bond.GetEndAtom())
        _, _, length = properties.GetMMFFBondStretchParams(mol, *(atom.GetIdx() for atom in atoms))
        single_length = _get_covalent_radii(atom.GetAtomicNum() for atom in atoms).sum()
        if bond.GetBondTypeAsDouble() >= 2 and length > _MAX_MULTIPLE_BOND_RATIO * single_length:
            return False
    return True


def perceive_bonds(
    atomic_numbers: np.ndarray, xyz: np.ndarray, factor: np.ndarray | float = _BOND_FACTOR
) -> np.ndarray:
    """Determine which atoms are close enough to be bonded.

    Parameters
    ----------
    atomic_numbers : ndarray of shape (atom_count,)
        The elements.
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å.
    factor : float or ndarray of shape (atom_count, atom_count)
        The longest bond, as a multiple of the sum of the covalent radii.

    Returns
    -------
    ndarray of shape (atom_count, atom_count)
        A Boolean matrix, whose diagonal is True.
    """
    radii = _get_covalent_radii(atomic_numbers)
    return np.linalg.norm(xyz[:, None] - xyz, axis=-1) < factor * (radii[:, None] + radii)


def find_changed_bonds(mol: Chem.Mol, xyz: np.ndarray) -> list[str]:
    """List the bonds that coordinates break or form, relative to a molecule's graph.

    Parameters
    ----------
    mol : Mol
        A molecule with explicit hydrogens.
    xyz : ndarray of shape (atom_count, 3)
        Coordinates in Å.

    Returns
    -------
    list of str
        Descriptions such as ``"O2-H6 breaks"``, with atoms numbered from 1.
    """
    path_lengths = Chem.GetDistanceMatrix(mol)
    expected = path_lengths == 1
    factors = np.where(path_lengths == 2, _GEMINAL_BOND_FACTOR, _BOND_FACTOR)
    perceived = perceive_bonds(get_atomic_numbers(mol), xyz, factors)
    perceived &= ~expected | (np.linalg.norm(xyz[:, None] - xyz, axis=-1) > _MIN_BOND_LENGTH)
    labels = [f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in mol.GetAtoms()]
    return [
        f"{labels[i]}-{labels[j]} {'breaks' if expected[i, j] else 'forms'}"
        for i, j in np.argwhere(np.triu(expected != perceived, 1))
    ]
