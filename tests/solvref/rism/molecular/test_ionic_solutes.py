"""Ions as solutes, from SMILES."""

import shutil

import numpy as np
import pytest
from rdkit import Chem

from solvdata.constants import BOHR
from solvdata.errors import InvalidInputError
from solvref.chem import conformers
from solvref.chem.ions import standardise_molecule_or_ion
from solvref.chem.spin import count_unpaired_electrons
from solvref.chem.xtb import Gfn2Calculator
from solvref.rism.molecular import ParameterError, amber, build_molecule_sites, solve_pair
from solvref.rism.molecular.pairs import build_solute_sites, try_solve_pair

needs_amber = pytest.mark.skipif(not shutil.which("antechamber"), reason="needs AmberTools")


def embed_ion(smiles):
    xyz = conformers.generate_conformers(smiles)[0]
    return conformers.copy_with_coordinates(conformers.parse_molecule_or_ion(smiles), xyz)


@pytest.mark.parametrize(
    ("expected", "other_form"),
    [
        ("Cc1c[nH+]c[nH]1", "Cc1c[nH]c[nH+]1"),
        ("[O-]c1ccccc1", "O=C1[CH-]C=CC=C1"),
        ("CS(=O)(=O)[O-]", "C[S+2]([O-])([O-])[O-]"),
        ("CNC(N)=[NH2+]", "CN[C+](N)N"),
        ("[N-]=[N+]=[N-]", "N#[N+][N-2]"),
        ("C[C@@H](O)C(=O)[O-]", "[H]O[C@@H](C)C([O-])=[O:3]"),
        ("C/C=C/C(=O)[O-]", "[O-]C(=O)/C=C/C"),
    ],
)
def test_all_forms_of_an_ion_have_one_smiles(expected, other_form):
    assert {standardise_molecule_or_ion(smiles) for smiles in (expected, other_form)} == {expected}


@pytest.mark.parametrize(
    ("smiles", "expected"), [("[NH4+]", 0), ("CC(=O)[O-]", 0), ("[O][O-]", 1), ("O=[O+]", 1)]
)
def test_spin_accounts_for_the_net_charge(smiles, expected):
    assert count_unpaired_electrons(conformers.parse_molecule_or_ion(smiles)) == expected


@needs_amber
def test_antechamber_receives_the_net_charge():
    assert amber.run_am1_bcc(embed_ion("[NH4+]"))[1].sum() == pytest.approx(1, abs=0.01)


def test_xtb_receives_the_net_charge():
    pytest.importorskip("tblite")
    mol = embed_ion("F[B-](F)(F)F")
    xyz = mol.GetConformer().GetPositions() / BOHR
    assert Gfn2Calculator(mol, xyz).compute_charges(xyz).sum() == pytest.approx(-1)


@needs_amber
@pytest.mark.parametrize(
    ("smiles", "net_charge"),
    [
        ("CC(=O)[O-]", -1),
        ("[O-]S(=O)(=O)[O-]", -2),
        pytest.param("CC(C)[NH2+]CC(O)COc1cccc2ccccc12", 1, marks=pytest.mark.slow),
    ],
)
def test_net_charge_is_exact_before_and_after_caching(smiles, net_charge, monkeypatch):
    sites = build_molecule_sites(smiles)
    assert sites.charge == pytest.approx(net_charge, abs=1e-12)
    monkeypatch.setenv("PATH", "")
    assert build_molecule_sites(smiles) == sites


@needs_amber
def test_carboxylate_from_an_xyz_file_has_equivalent_oxygens(tmp_path):
    mol = embed_ion("CC(=O)[O-]")
    Chem.MolToXYZFile(mol, str(tmp_path / "acetate.xyz"))
    acetate = build_solute_sites("[O-]C(C)=O", tmp_path / "acetate.xyz")
    first, second = (site.charge for site in acetate.sites if site.name.startswith("O"))
    assert first == second < -0.7
    np.testing.assert_allclose(acetate.distances, Chem.Get3DDistanceMatrix(mol), atol=1e-5)


def test_monatomic_ion_polarises_water_as_a_dielectric(monkeypatch):
    monkeypatch.setenv("PATH", "")
    solution = solve_pair("[Na+]", "water", theory="drism")
    r, solvent = solution.grid.r, solution.solvent
    charge_density = solvent.density * solution.h[:, 0] @ [site.charge for site in solvent.sites]
    induced_charge = 4 * np.pi * solution.grid.spacing * r**2 @ charge_density
    assert induced_charge == pytest.approx(1 / solvent.permittivity - 1, abs=2e-3)


@pytest.mark.parametrize("smiles", ["[Mg+2]", "[Cl+]", "[H+]"])
def test_unsupported_monatomic_ion_is_rejected(smiles):
    with pytest.raises(ParameterError, match=r"must be one of \[Li\+\]"):
        build_molecule_sites(smiles)


def test_features_and_pcm_geometries_stay_neutral():
    assert "is an ion" in str(try_solve_pair("[Na+]", "O"))
    with pytest.raises(InvalidInputError, match="is an ion"):
        conformers.molecule("[NH4+]")
