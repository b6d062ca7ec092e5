import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvdata.errors import InvalidInputError
from solvref.featurisers import Descriptors, Fingerprints, SolventProperties

SOLVENTS = st.sampled_from(["O", "CO", "OCC", "CCO", "N#CC", "c1ccccc1"])
FRACTIONS = st.integers(0, 20).map(lambda count: count / 20)


def build_rows(*rows):
    table = pd.DataFrame(rows, columns=["solvent", "cosolvent", "cosolvent_fraction"])
    return table.assign(solute="Oc1ccccc1")


TRAINING_ROWS = build_rows(("O", "CO", 0.3))


def test_mixture_has_the_weighted_mean_of_the_features():
    rows = build_rows(("O", "CCO", 0.25), ("O", None, None)).assign(temperature=310)
    featuriser = Descriptors(descriptors=["HeavyAtomCount"]).set_output(transform="pandas")
    assert featuriser.fit_transform(rows).to_dict("list") == {
        "solute_HeavyAtomCount": [7, 7],
        "solvent_HeavyAtomCount": [1.5, 1],
        "temperature": [310, 310],
        "mixing": [0.25 * 0.75, 0],
    }


@given(SOLVENTS, SOLVENTS, FRACTIONS)
@pytest.mark.slow
def test_features_do_not_depend_on_the_order_of_the_components(first, second, fraction):
    rows = build_rows((first, second, fraction), (second, first, 1 - fraction))
    features = Descriptors(descriptors=["MolLogP"]).fit(TRAINING_ROWS).transform(rows)
    np.testing.assert_array_equal(*features)


@pytest.mark.parametrize("featuriser", [Fingerprints(size=64), SolventProperties()], ids=repr)
@pytest.mark.parametrize(("fraction", "pure_solvent"), [(1e-6, "O"), (1 - 1e-6, "CCO")])
def test_features_tend_to_those_of_the_pure_solvent(featuriser, fraction, pure_solvent):
    featuriser.fit(TRAINING_ROWS)
    mixture = featuriser.transform(build_rows(("O", "CCO", fraction)))
    pure = featuriser.transform(pd.DataFrame({"solute": ["Oc1ccccc1"], "solvent": pure_solvent}))
    assert 0 < np.abs(mixture - pure).max() < 1e-4


def test_featuriser_that_was_fitted_on_pure_solvents_rejects_a_mixture():
    featuriser = SolventProperties().fit(build_rows(("O", None, 0)))
    with pytest.raises(InvalidInputError, match=r"Row 0 has cosolvent=CO.*pure solvent"):
        featuriser.transform(TRAINING_ROWS)
