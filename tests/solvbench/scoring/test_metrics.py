import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn import metrics

from solvbench import score
from solvbench.scoring.metrics import score_uncertainty
from solvdata.errors import InvalidInputError

ENERGIES = st.floats(-50, 50)
TABLES = st.lists(st.tuples(ENERGIES, ENERGIES), min_size=1, max_size=30).map(np.array)


def test_metrics_match_scikit_learn():
    y, predicted = np.random.default_rng(0).normal(size=(2, 50))
    scores = score(y, predicted)
    assert scores.r2 == pytest.approx(metrics.r2_score(y, predicted))
    assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert scores.mue == pytest.approx(metrics.mean_absolute_error(y, predicted))


@given(TABLES, ENERGIES)
def test_metrics_satisfy_identities(table, shift):
    y, predicted = table.T
    scores, shifted = score(y, predicted), score(y, predicted + shift)
    assert scores.rmse**2 == pytest.approx(scores.bias**2 + scores.sdep**2)
    assert abs(scores.bias) - 1e-9 <= scores.mue <= scores.rmse + 1e-9
    assert shifted.bias == pytest.approx(scores.bias + shift, abs=1e-9)
    assert shifted.sdep == pytest.approx(scores.sdep, abs=1e-9)


def test_r2_is_undefined_for_equal_labels():
    assert score([0.1] * 3, [1, 2, 3]).r2 is None


@pytest.mark.parametrize(
    ("y", "predicted"),
    [
        ([], []),
        ([1, 2], [1]),
        ([1, 2], [[1], [2]]),
        ([1], [np.inf]),
        ([1, 2], np.ma.array([1, 2], mask=[0, 1])),
    ],
)
def test_invalid_input_is_rejected(y, predicted):
    with pytest.raises(InvalidInputError):
        score(y, predicted)


def test_series_are_aligned_by_index():
    observed = pd.Series([1.0, 2.0, 4.0])
    assert score(observed, observed[::-1]).rmse == 0
    with pytest.raises(InvalidInputError, match="different orders"):
        score(observed[::-1], observed)


@pytest.mark.parametrize(("error", "sigma"), [(0.0, 1.0), (1.5, 0.4), (-2.0, 3.0), (0.7, 1e-9)])
def test_crps_equals_its_defining_integral(error, sigma):
    def compute_integrand(x):
        return (stats.norm.cdf(x, error, sigma) - (x > 0)) ** 2

    expected = integrate.quad(compute_integrand, -40, 40, points=[0, error])[0]
    uncertainty = score_uncertainty(np.array([error]), np.array([sigma]))
    assert uncertainty.crps == pytest.approx(expected, abs=1e-6)
