import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from solvref.chem.conformers import GeometryError, find_changed_bonds, generate_conformers, molecule
from solvref.chem.xyz import MAX_BYTES, read_xyz

WATER_XYZ = "3\nwater\nH 0.96 0 0\nO 0 0 0\nH -0.24 0.93 0\n"


def write_conformer(path, smiles, seed=0, scale=1.0):
    """Write a conformer with shuffled atoms, and return its coordinates in the original order."""
    symbols = [atom.GetSymbol() for atom in molecule(smiles).GetAtoms()]
    xyz = generate_conformers(smiles, 1)[0] * scale
    order = np.random.default_rng(seed).permutation(len(xyz))
    lines = [f"{symbols[i]} {' '.join(map(str, xyz[i]))}" for i in order]
    path.write_text("\n".join([str(len(xyz)), "", *lines]))
    return xyz


@settings(max_examples=30)
@given(
    st.sampled_from(
        [
            "OCCN",
            "[H][H]",
            "[Ar]",
            "[2H]OC",
            "[NH3+]CC(=O)[O-]",
            "C1C2CC1C2",
            "C/C=C/C=C\\C",
            "C[C@H](O)[C@H](C)O",
            "C[C@H]1CC[C@@H](C)CC1",
            "Cc1ccccc1[N+](=O)[O-]",
        ]
    ),
    st.integers(0, 1000),
)
@pytest.mark.slow
def test_any_atom_order_gives_the_molecules_order(tmp_path, smiles, seed):
    xyz = write_conformer(tmp_path / "a.xyz", smiles, seed)
    parsed_xyz = read_xyz(tmp_path / "a.xyz", smiles)
    assert not find_changed_bonds(molecule(smiles), parsed_xyz)
    np.testing.assert_allclose(np.sort(pdist(parsed_xyz)), np.sort(pdist(xyz)), atol=1e-9)


def test_mirror_image_is_reflected(tmp_path):
    xyz = write_conformer(tmp_path / "a.xyz", "F[C@H](Cl)Br", scale=-1.0)
    parsed_xyz = read_xyz(tmp_path / "a.xyz", "F[C@H](Cl)Br")
    assert np.linalg.det(parsed_xyz[1:4] - parsed_xyz[0]) == pytest.approx(
        -np.linalg.det(xyz[1:4] - xyz[0])
    )


def test_unspecified_stereochemistry_accepts_any_isomer(tmp_path):
    write_conformer(tmp_path / "a.xyz", "Cl/C=C\\Cl")
    assert read_xyz(tmp_path / "a.xyz", "ClC=CCl").shape == (6, 3)


@pytest.mark.parametrize(
    ("file_smiles", "requested_smiles", "message"),
    [
        ("CO", "CCO", "holds CH4O, but CCO is C2H6O"),
        ("COC", "CCO", "other bonds"),
        ("NCC(=O)O", "[NH3+]CC(=O)[O-]", "other bonds"),
        ("CCCCCCCCCCCCCC(C)C", "CCCCCCCCCCCCCCCC", "other bonds"),
        ("Cl/C=C\\Cl", "Cl/C=C/Cl", "another stereoisomer"),
        ("C[C@H](O)[C@H](C)O", "C[C@H](O)[C@@H](C)O", "another stereoisomer"),
        ("C[C@H]1CC[C@@H](C)CC1", "C[C@H]1CC[C@H](C)CC1", "another stereoisomer"),
    ],
)
def test_different_molecule_is_rejected(tmp_path, file_smiles, requested_smiles, message):
    write_conformer(tmp_path / "a.xyz", file_smiles)
    with pytest.raises(GeometryError, match=message):
        read_xyz(tmp_path / "a.xyz", requested_smiles)


def test_2d_drawing_is_rejected_but_a_planar_molecule_is_not(tmp_path):
    atoms = "C 0 0 0\nO 1.43 0 0\nH -1.09 0 0\nH 0 1.09 0\nH 0 -1.09 0\nH 1.9 0.83 0"
    (tmp_path / "a.xyz").write_text(f"6\n\n{atoms}")
    with pytest.raises(GeometryError, match="flat drawing"):
        read_xyz(tmp_path / "a.xyz", "CO")
    write_conformer(tmp_path / "a.xyz", "c1ccccc1")
    assert read_xyz(tmp_path / "a.xyz", "c1ccccc1").shape == (12, 3)


@pytest.mark.parametrize("scale", [1.8897, 0.1, 0.0])
def test_other_units_are_rejected(tmp_path, scale):
    write_conformer(tmp_path / "a.xyz", "CO", scale=scale)
    with pytest.raises(GeometryError, match="coordinates in Å"):
        read_xyz(tmp_path / "a.xyz", "CO")


@pytest.mark.parametrize(
    "content",
    [
        WATER_XYZ.replace("\n", "\r\n").encode("utf-8-sig"),
        WATER_XYZ.replace("water", "1 Å").encode("latin-1"),
        WATER_XYZ.replace(" ", "\t").lower().encode() + b"\n\n",
        WATER_XYZ.replace("0.96", "9.6*^-1").replace("0.93", "0.093D+1").encode(),
        (WATER_XYZ + "1671.4\t3803.6\t3907.7\nO\tO\nInChI=1S/H2O/h1H2\n").encode(),
        WATER_XYZ.replace("O", "O2").replace("H", "H11").encode(),
        WATER_XYZ.replace("O", "8").replace("0.96 0 0", "9.6E-1 0 0 0.42").encode(),
    ],
)
def test_common_format_variants_give_the_same_coordinates(tmp_path, content):
    (tmp_path / "a.xyz").write_bytes(content)
    expected = [[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]]
    np.testing.assert_array_equal(read_xyz(tmp_path / "a.xyz", "O"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "number of atoms"),
        (WATER_XYZ * 2, "exactly one structure"),
        (WATER_XYZ.replace("water\n", ""), "2 lines follow"),
        (WATER_XYZ.replace("0.96", "0,96"), "line 3"),
        (WATER_XYZ.replace("0.93", "nan"), "line 5"),
        (WATER_XYZ.replace("O", "Q"), "line 4"),
        pytest.param(" " * (MAX_BYTES + 1), "bytes at most", id="large"),
    ],
)
def test_malformed_file_error_names_the_cause(tmp_path, content, message):
    (tmp_path / "a.xyz").write_text(content)
    with pytest.raises(GeometryError, match=message):
        read_xyz(tmp_path / "a.xyz", "O")
