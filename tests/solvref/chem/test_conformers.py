from itertools import product

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdMolTransforms
from scipy.spatial.distance import pdist

import solvdata
from solvdata.datasets.flags import Flag, has_flag
from solvdata.errors import InvalidInputError
from solvref.chem.conformers import (
    GeometryError,
    _minimise_conformer,
    copy_with_coordinates,
    find_changed_bonds,
    generate_conformers,
    molecule,
)


@pytest.mark.parametrize(
    "smiles_variants",
    [
        ["O=S1(=O)CCCC1", "C1CC[S+2](C1)([O-])[O-]"],
        ["Cc1ccccc1O", " OC1=CC=CC=C1C ", "[H][O:4]c1ccccc1C"],
        ["C[C@H](O)CCF", "FCC[C@H](C)O", "C[C@@H](O)CCF"],
    ],
)
def test_equivalent_smiles_give_the_same_coordinates(smiles_variants):
    first, *others = (generate_conformers(smiles, 3) for smiles in smiles_variants)
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize(
    ("smiles", "measured_length"),
    [("N#N", 1.10), ("O=C=O", 1.16), ("S=C=S", 1.55), ("O=S=O", 1.43), ("[N]=O", 1.15)],
)
def test_multiple_bonds_that_mmff_lacks_are_short(smiles, measured_length):
    assert pdist(generate_conformers(smiles)[0]).min() == pytest.approx(measured_length, abs=0.1)


def test_sulfur_hexafluoride_is_an_octahedron():
    distances = np.sort(pdist(generate_conformers("FS(F)(F)(F)(F)F")[0]))
    assert distances[0] == pytest.approx(1.56, abs=0.1)
    np.testing.assert_allclose(distances / distances[0], [1] * 6 + [2**0.5] * 12 + [2] * 3, 1e-3)


def test_distorted_initial_geometry_relaxes_to_the_octahedron():
    # Of two opposite fluorines, one is displaced so that their angle is nearer 90° than 180°.
    ligands = np.vstack([np.eye(3), -np.eye(3)])
    ligands[0] = [0.6, 0.57, 0.57]
    initial_xyz = np.insert(1.6 * ligands, 1, 0, axis=0)
    distances = np.sort(pdist(_minimise_conformer(molecule("FS(F)(F)(F)(F)F"), initial_xyz)[1]))
    np.testing.assert_allclose(distances / distances[0], [1] * 6 + [2**0.5] * 12 + [2] * 3, 1e-3)


def test_long_alkane_is_all_anti():
    conformer = copy_with_coordinates(
        molecule("C" * 12), generate_conformers("C" * 12, 2)[0]
    ).GetConformer()
    torsions = [rdMolTransforms.GetDihedralDeg(conformer, *range(i, i + 4)) for i in range(9)]
    np.testing.assert_allclose(np.abs(torsions), 180, atol=1)


@pytest.mark.parametrize("smiles", ["Cl/C=C/Cl", "Cl/C=C\\Cl", "CC[C@H](C)[C@H](O)CC"])
def test_stereochemistry_is_preserved(smiles):
    for xyz in generate_conformers(smiles):
        structure = copy_with_coordinates(molecule(smiles), xyz)
        Chem.AssignStereochemistryFrom3D(structure)
        assert Chem.MolToSmiles(structure) == Chem.MolToSmiles(molecule(smiles))


@pytest.mark.parametrize("smiles", ["[Ar]", "[H][H]", "N#CC#N", "[NH3+]CC(=O)[O-]", "OCCCCO"])
def test_conformers_respect_max_count_and_have_the_molecules_bonds(smiles):
    conformers = generate_conformers(smiles, 3)
    assert 1 <= len(conformers) <= 3
    assert not any(find_changed_bonds(molecule(smiles), xyz) for xyz in conformers)


def test_proton_transfer_is_listed_as_two_changed_bonds():
    mol, xyz = molecule("C#N"), np.array([[0, 0, 0], [1.16, 0, 0], [2.16, 0, 0]])
    assert find_changed_bonds(mol, xyz) == ["C1-H3 breaks", "N2-H3 forms"]


@pytest.mark.parametrize(
    "cage", ["CC1(C)C2CCC1(C)C(=O)C2", "CC1=CCC2CC1C2(C)C", "CN1C2CCC1CC(=O)C2C", "CC1CC2CC2C1=O"]
)
@pytest.mark.slow
def test_rejected_stereoisomers_are_those_that_cannot_be_embedded(cage):
    outcomes = set()
    isomer = Chem.MolFromSmiles(cage)
    centres = [index for index, _ in Chem.FindMolChiralCenters(isomer, includeUnassigned=True)]
    for tags in product([1, 2], repeat=len(centres)):
        for index, tag in zip(centres, tags, strict=True):
            isomer.GetAtomWithIdx(index).SetChiralTag(Chem.ChiralType.values[tag])
        is_embedded = (
            rdDistGeom.EmbedMolecule(Chem.AddHs(isomer), maxAttempts=30, randomSeed=1) == 0
        )
        assert is_embedded != bool(solvdata.find_inverted_bridgeheads(isomer))
        outcomes.add(is_embedded)
    assert outcomes == {True, False}


@pytest.mark.slow
def test_impossible_stereoisomer_is_not_replaced_by_another(monkeypatch):
    norbornane = "C1C[C@H]2CC[C@H]1C2"
    with pytest.raises(InvalidInputError, match="bridgeheads"):
        generate_conformers(norbornane)
    # An isomer that the graph rules miss is rejected when embedding fails.
    monkeypatch.setattr(solvdata, "feature_smiles", str)
    monkeypatch.setattr(solvdata, "find_inverted_bridgeheads", lambda mol: set())
    with pytest.raises(GeometryError, match="can't exist: RDKit finds a structure only"):
        generate_conformers(norbornane, 1)


def test_mnsols_endosulfan_is_flagged_and_can_be_embedded():
    pairs = solvdata.pairs("mnsol")
    [smiles] = pairs.loc[has_flag(pairs["flags"], Flag.INVERTED_CAGE), "solute"].unique()
    assert not find_changed_bonds(molecule(smiles), generate_conformers(smiles, 1)[0])
