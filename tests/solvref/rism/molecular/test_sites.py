import shutil

import pytest
from rdkit import Chem

from solvref import rism
from solvref.regenerate import rism_tables
from solvref.rism.molecular import ParameterError, build_molecule_sites, sites
from solvref.shards import Workers

needs_amber = pytest.mark.skipif(not shutil.which("antechamber"), reason="needs AmberTools")


def test_every_tabulated_molecule_has_neutral_sites_with_cores():
    table = sites._read_site_table()
    assert set(table.index) == set(rism_tables.list_tabulated_molecules()["smiles"])
    assert table.groupby("smiles")["charge"].sum().abs().max() < 1e-5
    assert set(table["element"][table["sigma"] == 0]) == {"H"}
    assert min(site.sigma for site in build_molecule_sites("CO").sites) == rism.HYDROXYL_CORE[0]


def test_error_names_the_unsupported_element():
    with pytest.raises(ParameterError, match="has Se; RISM supports H, He"):
        build_molecule_sites("C[Se]C")


@needs_amber
@pytest.mark.parametrize("smiles", ["OCC(F)C(C)C#N", "N#CC#N", "[NH3+]CC(=O)[O-]"])
def test_new_molecule_is_parameterised_once(smiles, monkeypatch):
    expected = build_molecule_sites(smiles)
    assert abs(expected.charge) < 1e-12
    assert max(abs(site.charge) for site in expected.sites) > 0.2
    monkeypatch.setenv("PATH", "")
    other_smiles = Chem.MolToSmiles(Chem.MolFromSmiles(smiles), rootedAtAtom=2)
    assert build_molecule_sites(other_smiles) == expected


@needs_amber
def test_enantiomers_have_the_same_sites():
    assert build_molecule_sites("C[C@H](F)CC#N") == build_molecule_sites("C[C@@H](F)CC#N")


@needs_amber
@pytest.mark.slow
def test_stored_sites_are_reproduced():
    differences = rism_tables.check_sites(["CCO", "CC#N", "Clc1ccccc1"], Workers(), lambda: None)
    assert differences.max() < rism_tables.SITE_TOLERANCE
