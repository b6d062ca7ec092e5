"""rism-net, on stored pairs with synthetic labels."""

import numpy as np
import pandas as pd
import pytest

import solvdata
from solvdata.constants import OCTANOL
from solvdata.errors import ConvergenceError, InvalidInputError
from solvref.featurisers import RismAtoms

pytest.importorskip("scikeras", reason="needs the cnn extra")

from solvref.models import RismNet
from solvref.models.rismnet.groups import INPUT_BLOCKS, LINEAR_TERMS, AtomGroups
from solvref.studies import rismnet as study

pytestmark = pytest.mark.slow

FAST_PARAMETERS = {"members": 4, "width": 16, "random_state": 0}


def compute_linear_labels(rows):
    """Compute labels that the linear path can represent exactly."""
    sums = RismAtoms().set_output(transform="pandas").transform(rows[["solute", "solvent"]])
    return (
        1 + 0.5 * sums["atoms_dispersion"] + 0.6 * sums["atoms_repulsion"] + sums["atoms_coulomb"]
    )


def compute_temperature_shift(temperature):
    """Compute a change of ΔG that is linear in 1/T, with a slope of 0.01 kcal/mol/K at 298 K."""
    return 0.01 * 298.15 * (1 - 298.15 / temperature)


@pytest.fixture(scope="module")
def pairs():
    rows = solvdata.pairs("combisolv")[["solute", "solvent"]]
    return rows[rows["solute"].str.len() < 12].sample(1500, random_state=0)


@pytest.fixture(scope="module")
def model(pairs):
    rows = pd.concat([pairs[:200], pairs[:50].assign(temperature=303.15)])
    shifts = compute_temperature_shift(rows["temperature"].fillna(298.15))
    labels = compute_linear_labels(rows).to_numpy() + shifts.to_numpy()
    return RismNet(epochs=5, **FAST_PARAMETERS).fit(rows, labels)


def test_linear_path_extrapolates_to_new_molecules_and_temperatures(model):
    rows = pd.DataFrame({"solute": ["C" * 16, "c1ccc2cc3ccccc3cc2c1"], "solvent": "O"})
    assert model.predict(rows) == pytest.approx(compute_linear_labels(rows), abs=0.15)
    shifts = model.predict(rows.assign(temperature=350)) - model.predict(rows)
    assert shifts == pytest.approx(compute_temperature_shift(350), abs=0.1)


def test_networks_learn_the_nonlinear_part_and_sigma_is_calibrated(pairs):
    noise = np.random.default_rng(0).normal(0, 0.2, len(pairs))
    y = compute_linear_labels(pairs) + 3 * pairs["solute"].str.count("O") + noise
    is_test = pairs["solute"].isin(pairs["solute"].unique()[::3])
    model = RismNet(epochs=15, **FAST_PARAMETERS | {"members": 8})
    model.fit(pairs[~is_test], y[~is_test])
    predicted, sigma = model.predict(pairs[is_test], return_std=True)
    errors = np.abs(predicted - y[is_test])
    assert errors.median() < 0.25
    assert 0.83 < np.mean(errors < 1.645 * sigma) < 0.97


def test_offset_between_different_pairs_is_not_learnt_as_a_temperature_slope(pairs):
    base_rows, offset_rows = pairs[:150], pairs[150:300].assign(temperature=303.15)
    rows = pd.concat([base_rows, base_rows.assign(temperature=293.15), offset_rows])
    offsets = np.r_[np.zeros(300), np.ones(150)]
    model = RismNet(epochs=5, **FAST_PARAMETERS).fit(rows, compute_linear_labels(rows) + offsets)
    shifts = model.predict(base_rows.assign(temperature=348.15)) - model.predict(base_rows)
    assert np.abs(shifts).mean() < 0.3  # learnt as a slope, the offset would give 9


def test_transfer_is_a_difference_and_an_unsolved_pair_gives_nan(model):
    rows = pd.DataFrame({"solute": ["CCO"] * 4 + ["C[Te]C"], "solvent": [OCTANOL, "O"] * 2 + ["O"]})
    rows["solvent2"] = [None, None, "O", "O", None]
    predicted, sigma = model.predict(rows, return_std=True)
    assert predicted[2:4] == pytest.approx([predicted[0] - predicted[1], 0], abs=1e-9)
    assert np.isnan(predicted).tolist() == np.isnan(sigma).tolist() == [False] * 4 + [True]
    assert np.isnan(model.predict(rows[4:])).all()
    assert np.isnan(model.predict(rows[:1].assign(solvent2="C[Te]C"))).all()


def test_training_uses_stored_transfers_and_solves_no_others(monkeypatch):
    unstored_solute, get_atoms = solvdata.canonical("CCCC(F)C(Br)CO"), RismAtoms.atoms

    def get_stored_atoms(featuriser, pairs):
        assert unstored_solute not in set(pairs["solute"])
        return get_atoms(featuriser, pairs)

    monkeypatch.setattr(RismAtoms, "atoms", get_stored_atoms)
    rows = solvdata.pairs("partition")[["solute", "solvent", "solvent2"]].head(40)
    y = compute_linear_labels(rows) - compute_linear_labels(rows.assign(solvent=rows["solvent2"]))
    all_rows = pd.concat([rows, rows[:1].assign(solute=unstored_solute)])
    model = RismNet(epochs=2, **FAST_PARAMETERS)
    model.preload(all_rows)
    assert model.fit(all_rows, [*y, 99]).predict(rows) == pytest.approx(y, abs=0.3)
    with pytest.raises(InvalidInputError, match="Only 5 of the 6 training rows"):
        model.fit(all_rows[-6:], [0] * 6)


def test_temperature_is_rejected_after_training_at_room_temperature(pairs):
    model = RismNet(epochs=1, **FAST_PARAMETERS)
    model.fit(pairs[:20].assign(temperature=298), compute_linear_labels(pairs[:20]))
    with pytest.raises(InvalidInputError, match=r"temperature.350"):
        model.predict(pairs[:2].assign(temperature=350))


@pytest.mark.parametrize(
    ("solute", "conditions"),
    [
        ("CC(C)=O", {}),
        ("[H][H]", {}),
        ("[2H]O[2H]", {}),
        ("CCO", {"temperature": 330, "solvent2": OCTANOL}),
    ],
)
def test_atom_contributions_sum_to_the_prediction(model, solute, conditions):
    contributions = model.shares(solute, "water", **conditions)
    [dg] = model.predict(pd.DataFrame([{"solute": solute, "solvent": "O", **conditions}]))
    assert contributions.sum() + contributions.attrs["constant"] == pytest.approx(dg, abs=1e-6)
    assert f"ΔG = {dg:.2f}" in model.draw(solute, "water", **conditions).axes[0].get_title()


def test_contributions_are_indexed_by_atom(model):
    first_methyl, _, second_methyl, oxygen = contributions = model.shares("O=C(C)C", "water")
    assert first_methyl == second_methyl
    assert oxygen == contributions.min() < -3


def test_contributions_reject_an_unknown_condition_and_an_unsolved_solute(model):
    with pytest.raises(InvalidInputError, match="Did you mean temperature"):
        model.shares("C", "water", temprature=350)
    with pytest.raises(ConvergenceError):
        model.shares("C[Te]C", "water")


def test_group_includes_its_bonded_hydrogens():
    rows = pd.DataFrame({"solute": ["CC(C)O"], "solvent": "O"})
    groups = AtomGroups.from_rows(rows, INPUT_BLOCKS, LINEAR_TERMS)
    assert groups.features["hydrogens"].tolist() == [3, 1, 1]
    assert groups.counts.toarray().tolist() == [[2, 1, 1]]
    assert groups.features["hydrogens_sigma"].round(1).tolist() == [2.6, 2.5, 0.4]


def test_unknown_input_block_is_rejected(pairs):
    with pytest.raises(InvalidInputError, match="Did you mean solvent"):
        RismNet(inputs=["solvents"]).fit(pairs[:20], compute_linear_labels(pairs[:20]))


def test_ablation_detects_the_value_of_the_linear_path(monkeypatch, pairs):
    rows = pd.concat([pairs[:60], pd.DataFrame({"solute": ["C" * 12], "solvent": "O"})])
    rows = rows.assign(dg=compute_linear_labels(rows)).reset_index(drop=True)

    def build_fast_model(**parameters):
        return RismNet(epochs=1, **FAST_PARAMETERS, **parameters)

    monkeypatch.setattr(study, "_load_development_rows", lambda: rows)
    monkeypatch.setattr(study, "_build_small_model", build_fast_model)
    monkeypatch.setattr(study, "VARIANTS", dict(list(study.VARIANTS.items())[-2:]))
    with_linear_path, without_rism = study.run_ablation()
    for split in ("solutes", "water", "larger"):
        assert with_linear_path[split] < without_rism[split] / 2
