import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import solvdata
from solvdata import schema
from solvdata.errors import InvalidInputError
from solvdata.io.columns import standardise_rows

SPELLINGS = [("O", "[OH2]"), ("CCO", "OCC"), ("CC(C)=O", "O=C(C)C"), ("C1CCOC1", "O1CCCC1")]


def create_rows(*mixtures):
    rows = pd.DataFrame(mixtures, columns=["solvent", *schema.MIXTURE_COLUMNS])
    return rows.assign(solute="c1ccccc1").set_axis(range(7, 7 + len(rows)))


@given(st.sampled_from(SPELLINGS), st.sampled_from(SPELLINGS), st.floats(0, 1))
@example(SPELLINGS[0], SPELLINGS[1], 0.5)
@example(SPELLINGS[1], SPELLINGS[2], 0.4999996)
@example(SPELLINGS[0], SPELLINGS[1], 0.1234565)
@example(SPELLINGS[0], SPELLINGS[1], 0.0000005)
@pytest.mark.slow
def test_mixture_has_one_key_whichever_component_is_first(first, second, fraction):
    rows = create_rows((first[0], second[1], fraction), (second[0], first[1], 1 - fraction))
    identified = solvdata.identify(rows)
    assert len(identified.drop_duplicates()) == 1
    assert identified["cosolvent_fraction"].max() <= 0.5
    pd.testing.assert_frame_equal(solvdata.identify(identified), identified)


def test_rounding_is_symmetric_at_every_tie():
    ties = (np.arange(0, 1_000_000, 37) + 0.5) / 1e6
    fractions, complements = (
        schema.COSOLVENT_FRACTION.round_values(pd.Series(values)) for values in (ties, 1 - ties)
    )
    np.testing.assert_allclose(fractions + complements, 1, rtol=0, atol=1e-12)


def test_fraction_of_zero_or_one_is_the_pure_solvent():
    rows = create_rows(
        ("O", "CCO", 0), ("CCO", "O", 1), ("O", "[OH2]", 0.3), ("O", None, None), ("O", " ", 0)
    )
    pure_id = solvdata.identify(rows[["solute", "solvent"]].head(1))["pair_id"].item()
    assert set(solvdata.identify(rows)["pair_id"]) == {pure_id}
    assert standardise_rows(rows.head(2)).to_dict("list") == {
        "solvent": ["O", "O"],
        "solute": ["c1ccccc1"] * 2,
    }


def test_mixture_transfer_and_composition_have_distinct_keys():
    rows = create_rows(("O", "CCO", 0.3), ("O", "CCO", 0.7), ("O", None, 0), ("O", None, 0))
    assert solvdata.identify(rows.assign(solvent2=[None] * 3 + ["CCO"]))["pair_id"].is_unique


def test_user_columns_are_renamed_and_the_major_component_is_the_solvent():
    columns = {"Solute": "C", "Solvent": "CCO", "Co-solvent": "O", "Cosolvent fraction": "0.75"}
    frame = pd.DataFrame([columns | {"logS": -1}] * 2, index=[3, 3])
    rows = standardise_rows(frame, schema.LOG_S)
    expected = {"solvent": "O", "cosolvent": "CCO", "cosolvent_fraction": 0.25, "log_s": -1.0}
    assert rows.to_dict("records") == [{"solute": "C"} | expected] * 2
    pd.testing.assert_frame_equal(standardise_rows(rows, schema.LOG_S), rows)


@pytest.mark.parametrize("convert", [standardise_rows, solvdata.identify])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (create_rows(("O", "CO", 0.1), ("O", "CO", None)), "Row 8: a cosolvent needs its mole"),
        (create_rows(("O", "CO", 0.1)).drop(columns="cosolvent_fraction"), "needs its mole"),
        (create_rows(("O", "", 1.0)), "Row 7: a cosolvent_fraction above 0 needs a cosolvent"),
        (create_rows(("O", "CO", 0.1)).drop(columns="cosolvent"), "needs a cosolvent"),
        (create_rows((None, "CO", 0.9)), "needs a solvent"),
        (create_rows(("O", "CO", 30)), "from 0 to 1; got 30.*not a percentage"),
        (create_rows(("O", "CO", "half")), "a finite number"),
    ],
)
def test_incomplete_or_invalid_mixture_is_rejected(convert, rows, message):
    with pytest.raises(InvalidInputError, match=message):
        convert(rows)


def test_empty_table_of_mixtures_is_accepted():
    assert solvdata.identify(create_rows()).empty


def test_solubility_with_a_second_phase_is_rejected():
    rows = pd.DataFrame({"solute": "C", "solvent": "O", "solvent2": ["", "CO"], "log_s": -1})
    assert len(schema.validate_rows(rows.head(1), schema.LOG_S)) == 1
    with pytest.raises(InvalidInputError, match="Row 1: solvent2 must be empty for log_s"):
        schema.validate_rows(rows, schema.LOG_S)


def test_solvent_split_does_not_train_on_mixtures_with_a_test_solvent():
    pure_solvents = [(smiles, None, 0) for smiles in ("O", "CO", "CCO", "CCCO", "CCCCO")]
    rows = solvdata.identify(create_rows(*pure_solvents, ("O", "CO", 0.8)))
    folds = solvdata.draw_folds(rows, "unseen-solvent").merge(rows)
    water_fold = folds.query("test and solvent == 'O'")["fold"].item()
    assert set(folds.dropna(subset="cosolvent")["fold"]) == set(range(5)) - {water_fold}


@pytest.mark.parametrize("column_name", ["Cosolvent fraction (%)", "cosolvent_fraction (w/w)"])
def test_fraction_in_another_unit_is_rejected(column_name):
    rows = create_rows(("O", "CO", 0.5)).rename(columns={"cosolvent_fraction": column_name})
    with pytest.raises(
        InvalidInputError, match="resembles cosolvent_fraction, which must be a mole"
    ):
        standardise_rows(rows)
