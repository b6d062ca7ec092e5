import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from solvdata.errors import InvalidInputError
from solvref.models import Abstaining

X = np.array([[0.0, 1], [1, 1], [2, 1], [3, np.nan], [np.inf, 1]])
LABELS = [0, 2, 4, 99, 99]


@parametrize_with_checks([Abstaining(Ridge(1e-3))])
def test_wrapper_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_wrapper_trains_on_complete_rows_and_abstains_on_the_others():
    predicted = Abstaining(Ridge(1e-9)).fit(X, LABELS).predict(X)
    np.testing.assert_allclose(predicted, [0, 2, 4, np.nan, np.nan], atol=1e-6)


def test_too_few_complete_rows_raise():
    with pytest.raises(InvalidInputError, match=r"Only 3 of the 5 .* an SFED; .* needs 4"):
        Abstaining(Ridge(), 4, "an SFED").fit(X, LABELS)
