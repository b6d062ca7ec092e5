"""The model ``rism3d-pc-plus``, and its entry against fresh solves."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import solvbench
import solvdata
from solvbench.leaderboard.paths import build_entry_path, find_default_root
from solvbench.scoring.runs import build_prediction_table
from solvdata.errors import MissingDependencyError
from solvref import rism
from solvref.models import Rism3dPcPlus, rism3d
from solvref.regenerate.entries.recipes import RECIPES
from solvref.rism.molecular import build_liquid, build_molecule_sites

MODEL, TASK = "rism3d-pc-plus", "freesolv/random"
GRID_ERROR = 0.05  # kcal/mol


def predict_pairs(solutes, solvents, labels=0.0):
    X = pd.DataFrame({"solute": solutes, "solvent": solvents})
    return Rism3dPcPlus().fit(X, np.full(len(X), labels)).predict(X)


@cache
def solve_water():
    return rism.solve_solvent(build_liquid("water"))


def compute_pc_plus(solute, **options):
    return rism.solve_3d(solute, solve_water(), **options).free_energy.pc_plus


@cache
def load_entry_rows():
    entry = solvbench.Entry.load(build_entry_path(find_default_root(), TASK, MODEL))
    return build_prediction_table(entry).merge(solvdata.pairs("freesolv")[["pair_id", "solute"]])


@st.composite
def draw_entry_row(draw):
    rows = load_entry_rows()
    return rows.iloc[draw(st.integers(0, len(rows) - 1))]


def test_prediction_is_pc_plus_whatever_the_labels():
    expected = [compute_pc_plus(build_molecule_sites(smiles)) for smiles in ("CO", "C")]
    for labels in (0.0, 100.0):
        np.testing.assert_allclose(predict_pairs(["CO", "C"], "O", labels), expected, atol=1e-3)


def test_model_abstains_on_a_solvent_without_a_density(caplog):
    predictions = predict_pairs("C", ["O", "FC(F)(F)CCCCCCCCCCBr"])
    assert np.isnan(predictions).tolist() == [False, True]
    assert "not in the table of solvents" in caplog.text


def test_missing_dependency_is_an_error_and_no_abstention(monkeypatch):
    def raise_missing_dependency(smiles):
        raise MissingDependencyError("This needs antechamber.")

    monkeypatch.setattr(rism3d, "build_molecule_sites", raise_missing_dependency)
    with pytest.raises(MissingDependencyError):
        predict_pairs(["FC(F)(F)CCCCCCCCCCBr"], "O")


def test_entry_predicts_every_row():
    assert load_entry_rows()["dg"].count() == len(solvdata.pairs("freesolv"))


@pytest.mark.slow
@settings(max_examples=settings.default.max_examples // 2)
@given(draw_entry_row())
def test_entry_matches_a_fresh_solve(row):
    pc_plus = compute_pc_plus(build_molecule_sites(row["solute"]))
    assert row["dg"] == pytest.approx(pc_plus, abs=RECIPES[MODEL].tolerance.prediction)


@pytest.mark.slow
@settings(max_examples=settings.default.max_examples // 10)
@given(draw_entry_row(), st.integers(0, 1000))
def test_entry_matches_a_rotated_solute_on_a_finer_grid(row, seed):
    rotation = Rotation.random(None, np.random.default_rng(seed))
    sites = build_molecule_sites(row["solute"]).sites
    solute = rism.Molecule([replace(s, xyz=rotation.apply(s.xyz).tolist()) for s in sites])
    pc_plus = compute_pc_plus(solute, spacing=0.22, buffer=10, tolerance=3e-4)
    assert row["dg"] == pytest.approx(pc_plus, abs=GRID_ERROR)
