"""The stored solvent properties."""

import hashlib

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Descriptors import MolWt

import solvdata

PROPERTIES = ["density", "permittivity", "refractive_index"]
TRAINING_DATA_SETS = ["freesolv", "combisolv", "mnsol", "conn2024", "solvatum", "flexisol"]


def collect_solvents(data_sets):
    return {smiles for name in data_sets for smiles in solvdata.pairs(name)["solvent"]}


def test_data_set_solvents_have_every_property_and_source(table):
    data_sets = [*TRAINING_DATA_SETS, "brown", "brouwer", "koa", "partition"]
    assert set(table.index) >= collect_solvents(data_sets)
    assert table.filter(regex="^(?!smd_name|melting|boiling|cas|chem21)").notna().all(axis=None)


def test_mnsol_solvents_have_unique_smd_names(table):
    names = table.loc[solvdata.pairs("mnsol")["solvent"].unique(), "smd_name"]
    assert names.nunique() == 91


def test_properties_are_in_liquid_range(table):
    assert table["density"].between(0.48, 3.4).all()
    assert table["refractive_index"].between(1.24, 1.75).all()
    # Maxwell: the static permittivity includes the optical one.
    assert (table["permittivity"] > 0.97 * table["refractive_index"] ** 2).all()


def test_melting_and_boiling_points_are_consistent(table):
    points = table[["melting_point", "boiling_point", "critical_temperature"]]
    assert not (points.diff(axis=1) <= 0).any(axis=None)
    # Some collections list a derivative's melting point.
    # Only Brouwer's solvents were measured as hot melts.
    max_temperatures = solvdata.pairs("brouwer").groupby("solvent")["temperature"].max()
    solids = table["melting_point"][table["melting_point"] >= 315]
    is_below_melting_point = ~(solids <= max_temperatures.reindex(solids.index))
    dissolved_cosolvents = {
        f"{name} acid" for name in ("succinic", "glutaric", "adipic", "benzoic")
    }
    assert set(table["name"][solids.index][is_below_melting_point]) == {
        "succinonitrile",
        *dissolved_cosolvents,
    }
    assert not table.loc[solids.index, "density_source"].str.contains("CRC").any()
    assert list(points.loc["CS(C)=O"][:2]) == pytest.approx([291.7, 463], abs=2.5)


def test_number_density_is_per_cubic_angstrom(table):
    mass = np.array([MolWt(Chem.MolFromSmiles(smiles)) for smiles in table.index])
    np.testing.assert_allclose(table["number_density"] * mass * 1.66054, table["density"], 2e-4)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("water", (0.997, 78.4, 1.333)),
        ("heavy water", (1.104, 78.1, 1.328)),
        ("dmso", (1.095, 46.7, 1.477)),
        ("nmp", (1.028, 32.2, 1.468)),
        ("sulfolane", (1.266, 43.4, 1.482)),  # supercooled
        ("N-methylacetamide", (0.955, 185, 1.429)),  # supercooled
        ("butane", (0.573, 1.77, 1.329)),  # a gas
        ("nitrobenzene", (1.198, 34.8, 1.550)),  # SMD's table misprints its index
        ("propylene oxide", (0.824, None, 1.364)),  # the CRC Handbook's density is for 273 K
    ],
)
def test_properties_match_literature(table, name, expected):
    values = table.loc[solvdata.find_solvent(name), PROPERTIES]
    for value, reference, tolerance in zip(values, expected, (0.006, 0.02, 0.004), strict=True):
        assert reference is None or value == pytest.approx(reference, rel=tolerance)


def test_heavy_water_has_number_density_of_water(table):
    assert table.at["[2H]O[2H]", "number_density"] == table.at["O", "number_density"]


@pytest.mark.parametrize(
    ("form", "parent", "density"),
    [
        # The deuterated solvents' densities are those of Cambridge Isotope Laboratories' chart.
        ("DMSO-d6", "dmso", 1.19),
        ("CDCl3", "chloroform", 1.50),
        ("C6D6", "benzene", 0.95),
        ("CD3OD", "methanol", 0.89),
        ("THF-d8", "thf", 0.99),
        ("TFA-d", "tfa", 1.49),
        ("[13CH3]O", "methanol", 0.81),
        ("CC[C@@H](C)O", "2-butanol", 0.80),
        ("[2H][C@](C)(O)CC", "2-butanol", 0.81),
        ("[2H][C@H](C)O", "ethanol", 0.80),
        ("D-limonene", "limonene", 0.84),
        ("O=C1CCC2COC1O2", "cyrene", 1.25),
        ("60-33-3", "linoleic acid", 0.90),
        (r"CCCCC/C=C\C/C=C\CCCCCCCC(=O)O", "linoleic acid", 0.90),
    ],
)
def test_isotopologue_or_enantiomer_inherits_properties(form, parent, density):
    form, parent = solvdata.find_solvent(form), solvdata.find_solvent(parent)
    rows = solvdata.solvent_properties([form, parent])
    inherited = ["name", "number_density", "permittivity", "refractive_index", "smd_name"]
    assert rows.iloc[0][inherited].equals(rows.iloc[1][inherited])
    assert rows["density"].iloc[0] == solvdata.solvent_density(form)
    assert solvdata.solvent_density(form) == pytest.approx(density, abs=0.015)
    number_densities = [solvdata.solvent_number_density(smiles, 320) for smiles in (form, parent)]
    assert number_densities[0] == number_densities[1]


def test_cis_and_trans_isomers_inherit_nothing():
    smiles = ["Cl/C=C/Cl", r"Cl/C=C\Cl", r"C/C=C\CC", "C[C@@H]1CCCC[C@H]1C", "Cl/C=C/Cl"]
    permittivities = solvdata.solvent_properties(smiles)["permittivity"]
    np.testing.assert_array_equal(permittivities, [2.14, 9.2, np.nan, np.nan, 2.14])
    assert solvdata.solvent_properties([]).empty


def test_values_behind_stored_results_are_unchanged(table):
    rows = table.loc[sorted(collect_solvents(TRAINING_DATA_SETS))]
    text = rows[[*PROPERTIES, "number_density", "smd_name"]].to_csv(lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "966929bb292d79c3"
