import numpy as np
import pandas as pd
import pytest

from solvdata.constants import OCTANOL
from solvref.models import Additive, Crippen, Mean

X = pd.DataFrame([("C", "O"), ("C", "CO"), ("CC", "O")], columns=["solute", "solvent"])
LABELS = [1.0, 3.0, -4.0]


def test_mean_predicts_the_mean_label():
    assert Mean().fit(X, [1, 2, 6]).predict(X).tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("solute", "solvent", "expected"),
    [
        ("CC", "CO", -4 + 2),  # methanol adds 2 to the value in water
        ("CC", "CCO", -4 + 2 / 3),  # a third of the rows are in methanol
        ("CCC", "O", 1 - 5 / 3),  # a third of the rows are of ethane, which adds −5
        ("CCC", "CCO", 0),
    ],
)
def test_additive_sums_terms_and_gives_unseen_molecules_the_mean_term(solute, solvent, expected):
    pair = pd.DataFrame({"solute": [solute], "solvent": [solvent]})
    assert Additive(alpha=1e-9).fit(X, LABELS).predict(pair) == pytest.approx([expected], abs=1e-6)


def test_additive_fits_a_separate_term_for_a_transfer():
    rows = pd.DataFrame({"solute": "C", "solvent": "CO", "solvent2": [None, "O"]})
    assert Additive(1e-9).fit(rows, [1, 5]).predict(rows) == pytest.approx([1, 5], abs=1e-6)


def test_crippen_predicts_only_between_octanol_and_water_at_room_temperature():
    rows = pd.DataFrame(
        [
            ("OCCCCCCCC", "O", 298),
            ("O", OCTANOL, None),
            (OCTANOL, "O", 320),
            ("CO", "O", 298),
            (OCTANOL, None, 298),
        ],
        columns=["solvent", "solvent2", "temperature"],
    ).assign(solute="c1ccccc1")
    model = Crippen().fit(rows, [0] * 5)
    expected = -1.36425 * 1.6866  # six aromatic CH, each 0.1581 + 0.1230
    np.testing.assert_allclose(model.predict(rows), [expected, -expected] + [np.nan] * 3)
    assert np.isnan(model.predict(rows[["solute", "solvent"]])).all()


def test_additive_weights_the_terms_of_a_mixture_by_mole_fraction():
    rows = pd.DataFrame(
        [("O", "CO", 0.25), ("OC", "O", 0.75), ("O", "CO", 0.5), ("O", "CO", 1), ("O", None, 0)],
        columns=["solvent", "cosolvent", "cosolvent_fraction"],
    ).assign(solute="C")
    model = Additive(1e-9).fit(rows[1:3], [2, 3])
    assert model.predict(rows) == pytest.approx([2, 2, 3, 5, 1], abs=1e-5)
