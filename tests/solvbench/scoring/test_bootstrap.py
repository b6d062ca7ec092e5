import numpy as np
import pytest

from solvbench import score
from solvbench.entries.entry import METRICS
from solvbench.scoring.bootstrap import compute_difference_intervals, compute_intervals


def simulate_rows(rng, cluster_sizes):
    """Errors with a bias of 0.2 and an SDEP of 1, most of which a cluster's rows share."""
    clusters = np.repeat(np.arange(len(cluster_sizes)), cluster_sizes)
    error = (
        0.2 + rng.normal(0, 0.8, len(cluster_sizes))[clusters] + rng.normal(0, 0.6, len(clusters))
    )
    observed = rng.normal(-5, 3, len(clusters))
    return observed, observed + error, clusters


@pytest.mark.parametrize(
    ("cluster_sizes", "true_values"),
    [
        (1 + np.arange(100) % 19, {"bias": 0.2, "rmse": 1.04**0.5, "sdep": 1, "r2": 1 - 1.04 / 9}),
        # The RMSE's interval undercovers in these two cases, as the manual states.
        (np.full(12, 10), {"bias": 0.2}),
        (200 // np.arange(1, 31), {"bias": 0.2}),
    ],
    ids=["many", "few", "dominated"],
)
@pytest.mark.slow
def test_intervals_have_nominal_coverage(cluster_sizes, true_values):
    rng = np.random.default_rng(0)
    trials = [compute_intervals(*simulate_rows(rng, cluster_sizes)) for _ in range(1000)]
    for metric, true_value in true_values.items():
        intervals = [getattr(trial, metric) for trial in trials]
        coverage = np.mean([interval.low <= true_value <= interval.high for interval in intervals])
        assert coverage == pytest.approx(0.95, abs=0.021), metric  # 3 binomial standard errors


def test_intervals_contain_scores_and_ignore_duplicated_rows():
    rows = simulate_rows(np.random.default_rng(1), np.full(40, 3))
    original, scores = compute_intervals(*rows), score(*rows[:2])
    duplicated = compute_intervals(*(np.tile(column, 5) for column in rows))
    for metric in METRICS:
        interval = getattr(original, metric)
        assert interval.low < getattr(scores, metric) < interval.high
        assert getattr(duplicated, metric).model_dump() == pytest.approx(interval.model_dump())


def test_paired_interval_resolves_small_difference():
    observed, first, clusters = simulate_rows(np.random.default_rng(2), np.full(40, 3))
    worse = observed + 1.01 * (first - observed)
    differences = compute_difference_intervals(observed, worse, first, clusters)
    assert all(differences[metric].low > 0 for metric in ("rmse", "mue"))
    zero_differences = compute_difference_intervals(observed, first, first, clusters)
    assert [(interval.low, interval.high) for interval in zero_differences.values()] == [
        (0, 0),
        (0, 0),
    ]


def test_single_cluster_has_no_interval():
    assert compute_intervals(*simulate_rows(np.random.default_rng(3), [5])) is None
