import json

import numpy as np
import pytest

import solvref
from solvdata.errors import InvalidInputError

PARACETAMOL = "CC(=O)Nc1ccc(O)cc1"


def test_ranking_matches_predict_and_is_relative_to_ethanol():
    ranking = solvref.screen(PARACETAMOL).set_index("solvent")
    assert ranking["dg"].is_monotonic_increasing
    np.testing.assert_array_equal(ranking["dg"], solvref.predict(PARACETAMOL, ranking.index)["dg"])
    expected = (ranking.at["ethanol", "dg"] - ranking["dg"]) / 1.364
    np.testing.assert_allclose(ranking["log_solubility"], expected, atol=3e-3)
    assert ranking.loc["ethanol", ["log_solubility", "log_solubility_sigma"]].tolist() == [0, 0]
    by_measured_solubility = ["dimethyl sulfoxide", "methanol", "ethyl acetate", "toluene"]
    assert ranking.loc[by_measured_solubility, "dg"].is_monotonic_increasing


@pytest.mark.parametrize(("solute", "message"), [("CC(=O)[O-]", "an ion"), ("PCP", "abbreviation")])
def test_invalid_solute_is_rejected(solute, message):
    with pytest.raises(InvalidInputError, match=message):
        solvref.screen(solute)


@pytest.mark.slow
def test_command_ranks_and_plots_all_solvents(run_solvref, tmp_path):
    rows = json.loads(run_solvref("screen", "CCO", "--all", "--plot", "a.svg", "--json").stdout)
    assert len(rows) > 300 > len(solvref.screen("CCO")) > 40
    assert rows[0]["solvent"] in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_hot_ranking_has_only_liquids_and_no_warning_about_ethanol():
    ranking = solvref.screen(PARACETAMOL, temperature="90 °C").set_index("solvent")
    assert {"water", "toluene"} <= set(ranking.index)
    assert {"ethanol", "acetone"}.isdisjoint(ranking.index)
    assert ranking["warning"].isna()["toluene"]
    expected = solvref.predict(PARACETAMOL, "toluene", "ethanol", temperature=363.15).iloc[0]
    actual = ranking.loc["toluene", ["dg", "log_solubility"]]
    assert actual.tolist() == [expected["dg"], expected["log_p"]]
