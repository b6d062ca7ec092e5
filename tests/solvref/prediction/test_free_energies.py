import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import solvdata
import solvref
from solvdata.errors import InvalidInputError
from solvref.prediction import batches
from solvref.uncertainty import ApplicabilityDomain


def predict_dg(solute, solvent="water"):
    return solvref.predict(solute, solvent)["dg"].item()


@pytest.mark.slow
def test_training_measurements_are_reproduced():
    predictions = solvref.predict(solvdata.load("freesolv"))
    assert predictions["error"].isna().all()
    assert predictions["in_training"].all()
    assert not predictions["warning"].str.contains("training data", na=False).any()
    assert np.abs(predictions["dg"] - predictions["dg_input"]).mean() < 0.25


@pytest.mark.parametrize(
    "equivalent_pairs",
    [
        [("O=S1(=O)CCCC1", "water"), ("C1CC[S+2](C1)([O-])[O-]", "[H]O[H]")],
        [("C[N+](=O)[O-]", "DMSO"), ("CN(=O)=O", "dimethyl sulfoxide"), ("O=N(=O)C", "CS(C)=O")],
        [("Oc1ccccc1", "methanol"), (" C1=CC=CC=C1[OH:1] ", "CO")],
        [("CC[C@H](N)c1ccccc1F", "O"), ("CC[C@@H](N)c1ccccc1F", "[2H]O[2H]")],
        [("C[C@H](O)c1ccccc1", "O"), ("C[C@H](O)c1ccccc1 |&1:1,r|", "O")],
        [("CC(=O)NC", "formamide"), ("CC(O)=NC", "N=CO")],
    ],
)
@pytest.mark.slow
def test_equivalent_inputs_give_equal_predictions(equivalent_pairs):
    predictions = pd.concat(solvref.predict(*pair) for pair in equivalent_pairs)
    assert predictions[["dg", "sigma"]].nunique(dropna=False).tolist() == [1, 1]
    assert predictions["error"].isna().all()


def test_cis_and_trans_isomers_differ():
    assert predict_dg(r"Cl/C=C\Cl") < predict_dg("Cl/C=C/Cl") - 0.1


def test_imidic_acid_gets_the_prediction_of_its_amide():
    solutes = ["CC(O)=Nc1ccc(O)cc1", "CC(=O)Nc1ccc(O)cc1"]
    predictions = solvref.predict(solutes, "octanol", "water").set_index("solute")
    assert predictions.iloc[0].tolist() == predictions.iloc[1].tolist()
    assert predictions["smiles"].tolist() == [solutes[1]] * 2


def test_measured_hydroxy_tautomer_keeps_its_structure():
    row = solvref.predict("Cc1cc(O)nc(C(C)C)n1", "octanol", "water").iloc[0]
    assert (row["smiles"], row["in_training"]) == ("Cc1cc(O)nc(C(C)C)n1", True)


def test_parent_replaces_a_salt_on_request():
    row = solvref.predict("[Na]OC(=O)c1ccccc1", "water", parent=True).iloc[0]
    assert (row["smiles"], row["dg"]) == ("O=C(O)c1ccccc1", predict_dg("O=C(O)c1ccccc1"))


def test_invalid_rows_do_not_affect_the_others():
    expected_errors = {
        "CC(=O)[O-]": "an ion",
        "[H][H]": None,
        "[Na+].[Cl-]": "a mixture",
        "N#CC#N": None,
        "C[Cd]C": "has Cd",
        "[N]=O": None,
        "": "must be a SMILES",
        "CI": None,
    }
    pairs = pd.DataFrame({"note": "=1", "Solute": list(expected_errors), "solvent": "O"}, [7] * 8)
    predictions = solvref.predict(pairs)
    pd.testing.assert_frame_equal(predictions[pairs.columns], pairs)
    for expected, row in zip(expected_errors.values(), predictions.itertuples(), strict=True):
        assert np.isfinite([row.dg, row.sigma]).all() == (expected is None)
        assert expected in row.error if expected else pd.isna(row.error)


def test_rare_element_is_allowed_only_in_its_training_role():
    assert "has Xe" in solvref.predict("C", "[Xe]")["error"].item()


def test_rare_elements_differ_from_their_substitutes():
    # Measured in water: xenon 1.3 and ethane 1.8 kcal/mol.
    assert predict_dg("[Xe]") == pytest.approx(1.3, abs=0.25)
    assert abs(predict_dg("C[Si](C)(C)O[Si](C)(C)C") - predict_dg("CC(C)(C)OC(C)(C)C")) > 1


@pytest.mark.parametrize(
    ("solute", "solvent", "expected_warning"),
    [
        ("[NH3+]CC(=O)[O-]", "water", "solute is drawn as a zwitterion"),
        ("C" * 150, "water", "solute is larger"),
        ("S=P1(N=S=N1)N(I)I", "water", "solute is unlike"),
        ("C", "FS(F)(F)(F)(F)N=C=O", "solvent is not in the training data"),
    ],
)
def test_novel_molecule_has_a_warning_and_a_larger_sigma(solute, solvent, expected_warning):
    row = solvref.predict(solute, solvent).iloc[0]
    assert expected_warning in row["warning"]
    assert row["sigma"] > solvref.predict("C", "hexane")["sigma"].item()


@pytest.mark.parametrize(
    ("solute", "solvent", "temperature", "expected_warning"),
    [
        ("NC(Cc1ccccc1)C(=O)O", "water", None, "probably a zwitterion in water"),
        ("CCCCN", "D2O", None, "probably an ion in water"),
        ("OC(=O)c1ccccc1", "water", None, "probably an ion in water"),
        ("CC(=O)CC(c1ccccc1)c1c(O)c2ccccc2oc1=O", "water", None, "probably an ion"),
        ("Cc1cc(NS(=O)(=O)c2ccc(N)cc2)no1", "water", None, "probably an ion"),
        ("CN(C)c1ccncc1", "water", None, "probably an ion"),
        ("CN1CC(=O)NC1=N", "water", None, None),
        ("CCO", "water", "100 °C", None),
        ("OC(=O)c1ccccc1", "toluene", None, None),
        ("CC(=O)Nc1ccc(N)cc1", "water", None, None),
        ("CCO", "acetone", 350, "not a liquid at 350 K: it boils at 329 K"),
        ("CCO", "DMSO", "5 °C", "not a liquid at 278.15 K: it melts at 292 K"),
        ("CCO", "THF", "-78C", "The training data are from"),
    ],
)
def test_warnings_on_charges_and_temperatures(solute, solvent, temperature, expected_warning):
    warning = solvref.predict(solute, solvent, temperature=temperature)["warning"].item()
    assert expected_warning in warning if expected_warning else pd.isna(warning)


def test_log_p_follows_from_the_two_free_energies():
    row = solvref.predict("c1ccccc1", "hexane", "water", temperature=320).iloc[0]
    dg_water = solvref.predict("c1ccccc1", "water", temperature=320)["dg"].item()
    assert row["log_p"] == pytest.approx((dg_water - row["dg"]) / 1.4642, abs=2e-3)
    row = solvref.predict("c1ccccc1", "water", "O").iloc[0]
    assert (row["log_p"], row["log_p_sigma"]) == (0, 0)


@pytest.mark.parametrize(
    ("solute", "measured_log_p"),
    [("c1ccccc1", 2.13), ("OCC1OC(O)C(O)C(O)C1O", -3.0), ("CC(C)Cc1ccc(C(C)C(=O)O)cc1", 3.97)],
)
def test_log_p_is_for_wet_octanol_and_dg_for_dry(solute, measured_log_p):
    forward, reverse = (
        solvref.predict(solute, *solvents).iloc[0]
        for solvents in permutations(["octanol", "water"])
    )
    assert forward["log_p"] == -reverse["log_p"] == pytest.approx(measured_log_p, abs=0.5)
    assert forward["dg"] == predict_dg(solute, "octanol")


@pytest.mark.parametrize(
    ("solvent", "has_density"), [("C1CCCCC1", True), ("O", True), ("CCCCCC(F)(F)F", False)]
)
def test_dh_and_henry_follow_from_dg(solvent, has_density):
    rows = pd.DataFrame({"solute": "CCOCC", "solvent": solvent, "T": [310, 320, 330]})
    below, row, above = solvref.predict(rows).itertuples()
    thermal_energy = 0.0019872 * 320
    expansivity = solvdata.solvent_expansivity(solvent, 320.0) if has_density else 1e-3
    dh = row.dg - 320 * (above.dg - below.dg) / 20 - thermal_energy * (1 - 320 * expansivity)
    assert row.dh == pytest.approx(dh, abs=0.03)
    assert row.henry == pytest.approx(8.3145 * 320 * np.exp(row.dg / thermal_energy), rel=2e-3)


def test_dh_of_a_liquid_in_itself_is_the_enthalpy_of_condensation():
    assert solvref.predict("C1CCCCC1", "cyclohexane")["dh"].item() == pytest.approx(-7.9, abs=0.4)


def test_unit_changes_only_the_energies():
    kcal, kj = (solvref.predict("c1ccccc1", "water", "hexane", unit=u) for u in ("kcal", "kJ/mol"))
    energies = ["dg", "sigma", "dh"]
    np.testing.assert_allclose(kj[energies], 4.184 * kcal[energies], atol=3e-3)
    pd.testing.assert_frame_equal(kj.drop(columns=energies), kcal.drop(columns=energies))
    # Benzene's measured Henry constant in water is about 560 Pa m³/mol.
    assert kcal["henry"].item() == pytest.approx(560, rel=0.2)


def test_stereoisomer_uses_the_measurement_without_stereochemistry():
    solutes = [f"C[C{chirality}H](C(=O)O)c1ccc2cc(OC)ccc2c1" for chirality in ("@", "")]
    isomer, unspecified = solvref.predict(solutes, "octanol", "water").itertuples()
    assert (isomer.log_p, isomer.in_training) == (unspecified.log_p, True)


def test_in_training_marks_the_measured_pairs():
    rows = {"solute": ["CCO", "CCCCCCC(F)(Br)CO", "CCO"], "solvent": ["O", "O", "CCCCCC(F)(F)F"]}
    assert solvref.predict(rows)["in_training"].tolist() == [True, False, False]


def test_solvent_measured_only_in_itself_is_novel():
    predictions = solvref.predict(["CCO", "CC1CCCO1"], "CC1CCCO1")
    assert predictions["in_training"].tolist() == [False, True]
    assert "not in the training data" in predictions["warning"][0]


@pytest.mark.parametrize(
    "max_batches_in_threads",
    [pytest.param(9, id="threads"), pytest.param(0, id="processes", marks=pytest.mark.slow)],
)
def test_batching_changes_neither_values_nor_order(monkeypatch, max_batches_in_threads):
    solutes = ["O", "[Rn]", "CCO", "?", "C" * 100, "[Rn]", "CCO"]
    pairs = pd.DataFrame({"solute": solutes, "solvent": "O", "solvent2": [*"CCCCCC", ""]})
    pairs["unpicklable"] = [re.match("a", "a")] * len(pairs)
    expected, batch_sizes = solvref.predict(pairs), []
    assert expected["dg"][2] == expected["dg"][6] == predict_dg("CCO")
    monkeypatch.setattr(batches, "MAX_SOLUTES_PER_BATCH", 2)
    monkeypatch.setattr(batches, "MAX_ROWS_PER_BATCH", 3)
    monkeypatch.setattr(batches, "MAX_BATCHES_IN_THREADS", max_batches_in_threads)
    predictions = solvref.predict(pairs, jobs=2, progress_callback=batch_sizes.append)
    pd.testing.assert_frame_equal(predictions, expected)
    assert sorted(batch_sizes) == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"jobs": -1}, "jobs must be 1 or more"),
        ({"unit": "eV"}, "Unknown unit"),
        ({"temperature": 600}, "not at 600 K"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        solvref.predict("CCO", "water", **arguments)


class LinearPredictor:
    """A `Predictor` with ΔG = 0.01 T minus the length of each phase's SMILES."""

    domain = ApplicabilityDomain.from_rows(
        pd.DataFrame({"solute": ["CCO"], "solvent": ["O"]}), pretrained_elements=["C", "O"]
    )

    def predict_rows(self, rows):
        lengths = rows[["solvent", "solvent2"]].fillna("").map(len)
        dg = 0.01 * rows["temperature"] - lengths["solvent"] + lengths["solvent2"]
        return pd.DataFrame({"dg": dg, "sigma": 0.5, "dg_derivative": 0.01, "is_novel": False})


def test_predict_uses_the_given_predictor_and_its_domain():
    solutes = ["CCO", "CCCCO", "CCN"]
    predictions = solvref.predict(solutes, "water", temperature=300, predictor=LinearPredictor())
    assert predictions[["dg", "sigma"]][:2].to_numpy().tolist() == [[2, 0.5]] * 2
    assert predictions["in_training"][:2].tolist() == [True, False]
    assert "larger than any" in predictions["warning"][1]
    assert "has N" in predictions["error"][2]


def test_screen_uses_the_given_predictor():
    ranking = solvref.screen("CCO", temperature=300, predictor=LinearPredictor())
    assert ranking["dg"].tolist() == (3 - ranking["solvent_smiles"].str.len()).tolist()
    assert {"water", "toluene"} <= set(ranking["solvent"])
    assert "acetonitrile" not in set(ranking["solvent"])
