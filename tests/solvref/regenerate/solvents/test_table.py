"""Rebuilding the solvent table."""

import json

import numpy as np
import pytest
from rdkit import Chem
from typer.testing import CliRunner

import solvdata
from solvref.cli import app
from solvref.regenerate.solvents import estimators

for package in ("chemicals", "pyscf", "thermo"):
    pytest.importorskip(package, reason="needs the qm extra")


@pytest.mark.slow
def test_stored_table_matches_rebuild():
    result = CliRunner().invoke(app, ["regenerate", "solvents", "--check", "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["changed"]) == (0, [])
    for key in ("estimators", "density_curve"):
        assert report[key] == solvdata.solvents().attrs[key]


@pytest.mark.slow
def test_changed_missing_or_renamed_row_is_reported():
    from solvref.regenerate.solvents.table import find_changed_solvents

    stored = solvdata.solvents()
    modified = stored[stored["name"] != "water"].copy()
    modified.loc[modified["name"] == "hexane", "density"] += 0.001
    modified.loc[modified["name"] == "toluene", "smd_name"] = None
    is_ethanol = modified["name"] == "ethanol"
    modified["density_curve"] = [
        curve + 1e-5 * shift
        for curve, shift in zip(modified["density_curve"], is_ethanol, strict=True)
    ]
    assert sorted(find_changed_solvents(modified, stored)) == [
        "ethanol",
        "hexane",
        "toluene",
        "water",
    ]


def test_smd_names_agree_with_independent_refractive_indices():
    from pyscf.solvent.smd import solvent_db

    table = solvdata.solvents().dropna(subset="smd_name")
    for name, index in zip(table["smd_name"], table["refractive_index"], strict=True):
        # At 293 K or at 298 K: one of the two is sometimes misprinted.
        assert min(abs(index - value) for value in solvent_db[name][:2]) < 0.006, name


@pytest.mark.parametrize("name", ["density", "permittivity"])
def test_leave_one_out_estimate_matches_refit(name):
    table = solvdata.solvents().head(60)
    molecules = [Chem.MolFromSmiles(smiles) for smiles in table["smiles"]]
    estimate = getattr(estimators, f"estimate_{name}")
    measured = table[name].to_numpy(copy=True)
    leave_one_out = estimate(molecules, measured).values[7]
    measured[7] = np.nan
    assert estimate(molecules, measured).values[7] == pytest.approx(leave_one_out)


def test_every_pure_smd_solvent_resolves_by_its_smd_name():
    from pyscf.solvent.smd import solvent_db

    names = [name for name in solvent_db if name and name != "xylene (mixture)"]
    rows = solvdata.solvent_properties(map(solvdata.find_solvent, names))
    assert list(rows["smd_name"]) == names
    assert list(rows["permittivity"]) == [solvent_db[name][5] for name in names]
    assert len(names) == 178
