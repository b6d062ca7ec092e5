import numpy as np
import pandas as pd
import pytest

import solvbench
from solvdata.constants import OCTANOL
from solvdata.errors import InvalidInputError
from solvref.featurisers import Descriptors, WithConditions
from solvref.models import Additive, Mean, Smd, Transfers
from solvref.models.transfers import orient_transfers


def build_rows(*rows):
    columns = ["solute", "solvent", "solvent2", "temperature"]
    return pd.DataFrame(rows, columns=columns[: len(rows[0])])


def test_transfer_is_the_difference_of_two_free_energies():
    train = build_rows(("C", "O", None), ("C", "CO", ""), ("CC", "O", None), ("CC", "CO", "O"))
    model = Transfers(Additive(1e-9)).fit(train, [1, 3, -4, 99])
    test = build_rows(("CC", "CO", "O"), ("CC", "O", "OC"), ("CC", "O", "O"), ("CC", "O", None))
    assert model.predict(test.set_axis([7, 7, 1, 0])) == pytest.approx([2, -2, 0, -4], abs=1e-6)


def test_training_without_rows_from_the_gas_raises():
    with pytest.raises(InvalidInputError, match="from the gas"):
        Transfers(Additive()).fit(build_rows(("CC", "CO", "O")), [1])


def test_invalid_solvent2_is_reported_with_its_row():
    rows = build_rows(("C", "O", None), ("C", "CO", "xx"))
    with pytest.raises(InvalidInputError, match=r"Row 1\b.*solvent2"):
        Transfers(Mean()).fit(rows[:1], [1]).predict(rows)


@pytest.mark.slow
def test_wrapper_forwards_the_link_and_the_ignored_conditions():
    assert Transfers(Mean()).ignores == ("temperature", "cosolvent", "cosolvent_fraction")
    model = Mean()
    model.link = "https://example.org/mean"
    rows = pd.DataFrame({"solute": ["C" * n for n in range(1, 7)], "solvent": "O", "dg": range(6)})
    entry = solvbench.evaluate(Transfers(model), solvbench.Task.from_frame(rows), name="linked")
    assert entry.model.link == model.link


def test_wrapped_untrained_model_abstains_and_rejects_a_temperature():
    rows = build_rows(("CCO", OCTANOL, "O"), ("C[Se]C", OCTANOL, "O"))
    model = Transfers(Smd()).fit(rows, [0, 0])
    in_octanol, in_water = model.estimator_.predict(build_rows(("CCO", OCTANOL), ("CCO", "O")))
    assert abs(in_octanol - in_water) > 0
    np.testing.assert_allclose(model.predict(rows), [in_octanol - in_water, np.nan])
    with pytest.raises(InvalidInputError, match=r"temperature.350"):
        model.predict(rows.assign(temperature=350))


def test_conditions_become_additional_features():
    rows = build_rows(("C", "CO", None, 350), ("CC", "CO", "CCO", None))
    featuriser = WithConditions(Descriptors(descriptors=["HeavyAtomCount"])).fit(rows)
    assert featuriser.transform(rows).tolist() == [[1, 2, 0, 0, 350], [2, 2, 1, 3, 298.15]]
    assert featuriser.transform(build_rows(("C", "O"))).tolist() == [[1, 1, 0, 0, 298.15]]
    expected_names = ["solvent2", "solvent2__solvent_HeavyAtomCount", "temperature"]
    assert featuriser.get_feature_names_out()[2:].tolist() == expected_names
    with pytest.raises(InvalidInputError, match=r"solvent2.*CCO"):
        featuriser.fit(rows[:1]).transform(rows)


def test_cosolvent_of_a_transfer_is_not_mixed_into_solvent2():
    train = build_rows(("C", "O"), ("C", "CO"), ("C", "CCO"))
    test = build_rows(("C", "O", "CCO")).assign(cosolvent="CO", cosolvent_fraction=0.25)
    assert Transfers(Additive(1e-9)).fit(train, [0, 4, 10]).predict(test) == pytest.approx([1 - 10])


def test_transfer_into_a_mixture_is_neither_reversed_nor_cancelled():
    rows = build_rows(("C", "O", "CCO"), ("C", "O", "O")).assign(
        cosolvent="CO", cosolvent_fraction=0.25
    )
    oriented_rows, signs = orient_transfers(rows)
    assert oriented_rows["solvent2"].tolist() == ["CCO", "O"]
    assert signs.tolist() == [1, 1]
