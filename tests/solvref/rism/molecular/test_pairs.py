import shutil
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import solvdata
from solvdata.errors import MissingDependencyError
from solvref.chem.conformers import copy_with_coordinates, generate_conformers, molecule
from solvref.rism.molecular import compute_features, solve_pair

needs_amber = pytest.mark.skipif(not shutil.which("antechamber"), reason="needs AmberTools")


def solve_gf_in_water(solute, **options):
    return solve_pair(solute, "water", **options).free_energy.gf


@pytest.mark.parametrize(
    ("smiles", "equivalent_smiles"),
    [
        ("O=S1(=O)CCCC1", "C1CC[S+2](C1)([O-])[O-]"),
        ("CS(C)=O", "C[S+](C)[O-]"),
        ("C[N+](=O)[O-]", "CN(=O)=O"),
        ("Oc1ccccc1", " [H]C1=CC=CC=C1[OH:4] "),
        ("O", "[2H]O[2H]"),
    ],
)
def test_equivalent_smiles_give_the_same_free_energies(smiles, equivalent_smiles):
    expected = astuple(solve_pair(smiles, "water").free_energy)
    actual = astuple(solve_pair(equivalent_smiles, "O").free_energy)
    assert actual == pytest.approx(expected, abs=1e-6)


def test_geometric_isomers_differ():
    assert abs(solve_gf_in_water("Cl/C=C/Cl") - solve_gf_in_water(r"Cl/C=C\Cl")) > 0.05


@needs_amber
def test_zwitterion_differs_from_its_neutral_form():
    assert solve_gf_in_water("[NH3+]CC(=O)[O-]") < solve_gf_in_water("NCC(=O)O") - 10


@pytest.mark.parametrize("smiles", ["CC#N", "O=C=O", "[H][H]", "[N]=O", "CI", "[Ar]"])
def test_tabulated_molecules_do_not_need_ambertools(smiles, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert solve_pair(smiles, "dmso").residual < 1e-6


def test_missing_ambertools_raises_with_the_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingDependencyError, match="conda install -c conda-forge ambertools"):
        compute_features(pd.DataFrame({"solute": ["OCC(F)C(C)C#N"], "solvent": ["O"]}))


@needs_amber
def test_missing_tblite_raises_instead_of_abstaining(monkeypatch):
    monkeypatch.setattr("solvref.extras.find_spec", lambda package: None)
    with pytest.raises(MissingDependencyError, match="tblite"):
        compute_features(pd.DataFrame({"solute": ["CCB(C)F"], "solvent": ["O"]}))


def test_xyz_file_replaces_the_geometry(tmp_path):
    free_energies = []
    for index, xyz in enumerate(generate_conformers("ClCCCl")[:2]):
        path = tmp_path / f"{index}.xyz"
        Chem.MolToXYZFile(copy_with_coordinates(molecule("ClCCCl"), xyz), str(path))
        free_energies.append(solve_gf_in_water("ClCCCl", xyz=path))
    anti, gauche = free_energies
    assert anti == pytest.approx(solve_gf_in_water("ClCCCl"), abs=0.01)
    assert abs(anti - gauche) > 0.1


def test_salt_raises_the_free_energy_of_methane():
    options = {"closure": "pse3", "theory": "drism"}
    in_water = solve_pair("C", "water", **options)
    in_brine = solve_pair("C", "water:0.982,NaCl:0.018", **options)
    assert in_brine.free_energy.pse > in_water.free_energy.pse + 0.1


def test_features_solve_missing_pairs_and_give_failures_a_status():
    solutes = ["CCO", "ClC(Cl)=C(Cl)C(Cl)=C(Cl)Cl", "C[Se]C"]
    pairs = pd.DataFrame({"solute": solutes, "solvent": ["O", "CS(C)=O", "O"]}, [7, 7, 2])
    assert solvdata.rism(pairs)["status"].tolist() == ["ok", "not-cached", "not-cached"]
    features = compute_features(pairs)
    assert features["status"].tolist() == ["ok", "ok", "no-sites"]
    assert features.index.tolist() == [7, 7, 2]
    expected = solve_pair(*pairs.iloc[1][["solute", "solvent"]]).sfed.gf
    np.testing.assert_allclose(features.filter(like="sfed").iloc[1], expected, atol=1e-4)
