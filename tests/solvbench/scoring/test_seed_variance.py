"""How often two sets of runs of one model are called different. It should be 5% of the time.

`python tests/solvbench/scoring/test_seed_variance.py` prints the table of docs/evaluating.md.
"""

from dataclasses import replace

import numpy as np
import pytest

import solvbench
from solvbench.scoring.bootstrap import (
    ResampledStatistic,
    compute_intervals,
    resample_error_metrics,
    resample_means,
)
from solvbench.scoring.runs import extract_runs

# The standard deviation of the logarithm of a run's error scale, by the row's title in the manual.
SCALE_SDS = {"equally good": 0.0, "2% apart": 0.02, "10% apart": 0.1}
RUN_COUNTS = (2, 3, 5)
TRIAL_COUNT = 4000


def simulate_errors(rng, run_count, scale_sd, cluster_count=100):
    """Simulate runs that share most of each molecule's error, and differ in a factor."""
    clusters = np.arange(cluster_count).repeat(rng.integers(1, 10, cluster_count))
    shared = rng.normal(0, 0.8, cluster_count)[clusters] + rng.normal(0, 0.5, len(clusters))
    run_specific = rng.normal(0, 0.3, (run_count, cluster_count))[:, clusters]
    return (shared + run_specific) * rng.lognormal(0, scale_sd, (run_count, 1)), clusters


def compare_sets(first_errors, second_errors, clusters):
    first, second = (
        resample_error_metrics(np.zeros(len(clusters)), errors, clusters)["rmse"]
        for errors in (first_errors, second_errors)
    )
    return is_significant(first - second)


def is_significant(difference):
    """Test a difference with, and then without, the variance of the seed."""
    differences = [difference, replace(difference, seed_variances=())]
    return [item.compute_interval().determine_outcome() != "tie" for item in differences]


def simulate_rejection_rates(run_count, scale_sd, trial_count):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(trial_count):
        errors, clusters = simulate_errors(rng, 2 * run_count, scale_sd)
        outcomes.append(compare_sets(*np.split(errors, 2), clusters))
    return np.mean(outcomes, axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("scale_sd", [0.0, 0.1])
def test_runs_of_one_model_differ_about_5_percent_of_the_time(scale_sd):
    rate, rate_without_seed = simulate_rejection_rates(3, scale_sd, 500)
    assert 0.015 <= rate <= 0.075  # One standard error is 0.01.
    assert rate_without_seed > 0.4 if scale_sd else rate_without_seed < 0.08


def test_clearly_worse_model_is_detected():
    rng = np.random.default_rng(1)
    for _ in range(20):
        errors, clusters = simulate_errors(rng, 6, 0.02)
        assert compare_sets(errors[:3], 1.3 * errors[3:], clusters)[0]


@pytest.mark.slow
def test_interval_of_a_mean_over_runs_covers_the_expected_rmse():
    rng, scale_sd = np.random.default_rng(2), 0.2
    expected_rmse = np.sqrt(0.8**2 + 0.5**2 + 0.3**2) * np.exp(scale_sd**2 / 2)
    is_covered = []
    for _ in range(300):
        errors, clusters = simulate_errors(rng, 5, scale_sd)
        interval = compute_intervals(np.zeros(len(clusters)), errors, clusters).rmse
        is_covered.append(interval.low <= expected_rmse <= interval.high)
    assert 0.91 <= np.mean(is_covered) <= 0.98


def test_equal_runs_have_the_interval_of_one_run():
    errors, clusters = simulate_errors(np.random.default_rng(3), 1, 0)
    observed = np.linspace(-5, 5, len(clusters))
    single = compute_intervals(observed, observed + errors, clusters)
    repeated = compute_intervals(observed, (observed + errors).repeat(3, axis=0), clusters)
    for name, bounds in single.model_dump().items():
        assert getattr(repeated, name).model_dump() == pytest.approx(bounds)


def test_bounds_stay_within_the_range_of_the_metric():
    errors, clusters = simulate_errors(np.random.default_rng(4), 2, 0)
    observed = np.linspace(-5, 5, len(clusters))
    intervals = compute_intervals(observed, observed + errors * [[0.1], [2]], clusters)
    assert (intervals.rmse.low, intervals.mue.low, intervals.r2.high) == (0, 0, 1)


def train_network_runs(task_name, run_count):
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline

    from solvref.featurisers import Fingerprints

    model = make_pipeline(Fingerprints(size=256), MLPRegressor(hidden_layer_sizes=32, max_iter=30))
    task = solvbench.get_task(task_name)
    predicted = extract_runs(solvbench.evaluate(model, task, seeds=run_count), task)[0]
    return predicted - task.scoring_arrays.observed, task.scoring_arrays.cluster_codes


def print_row(title, rates):
    cells = [f"{rate:.1%}" for rate, _ in rates] + [f"{rates[1][1]:.0%}"]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def print_simulated_rows():
    for title, scale_sd in SCALE_SDS.items():
        print_row(title, [simulate_rejection_rates(n, scale_sd, TRIAL_COUNT) for n in RUN_COUNTS])


def print_network_row():
    errors, clusters = train_network_runs("combisolv/larger-solutes", 30)
    rmses = np.sqrt(resample_means(errors**2, clusters))
    rng = np.random.default_rng(0)

    def compare_random_sets(run_count):
        run_sets = np.split(rng.choice(rmses, 2 * run_count, replace=False), 2)
        first, second = (ResampledStatistic.from_runs(s, np.bincount(clusters)) for s in run_sets)
        return is_significant(first - second)

    rates = [np.mean([compare_random_sets(n) for _ in range(TRIAL_COUNT)], 0) for n in RUN_COUNTS]
    print_row(f"a network, RMSE {rmses[:, 0].mean():.2f} ± {rmses[:, 0].std(ddof=1):.2f}", rates)


if __name__ == "__main__":
    print_simulated_rows()
    print_network_row()
