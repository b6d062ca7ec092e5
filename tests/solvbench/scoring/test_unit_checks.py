import numpy as np
import pytest

import solvbench
from solvbench.leaderboard.paths import find_default_root, list_entry_files
from solvbench.scoring.runs import extract_runs
from solvbench.scoring.unit_checks import describe_unit_error
from solvdata.datasets import catalog


@pytest.mark.parametrize(
    ("factor", "diagnosis"),
    [
        (4.184, "like kJ/mol:"),
        (-4.184, "like kJ/mol with the wrong sign:"),
        (4184, "like J/mol:"),
        (1000, "like cal/mol:"),
        (0.043364, "like eV:"),
        (0.0015936, "like hartree:"),
        (-1, "have the wrong sign:"),
    ],
)
def test_wrong_unit_or_sign_is_named(task, make_noisy_predictions, factor, diagnosis):
    assert diagnosis in describe_unit_error(
        task, make_noisy_predictions(task)["dg"].to_numpy() * factor
    )


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1, 20), (0, -4), (0, 0), (0, np.nan)])
def test_offset_or_constant_is_not_a_unit_error(task, make_noisy_predictions, factor, offset):
    assert (
        describe_unit_error(task, make_noisy_predictions(task)["dg"].to_numpy() * factor + offset)
        is None
    )


def test_single_outlier_is_not_a_unit_error(task, make_noisy_predictions):
    predicted = make_noisy_predictions(task)["dg"].to_numpy(copy=True)
    predicted[0] = -1e4
    assert describe_unit_error(task, predicted) is None


@pytest.mark.slow
@pytest.mark.labels
@pytest.mark.parametrize("task_name", catalog.TASKS)
def test_no_stored_entry_has_a_conclusive_unit_error(task_name):
    task = solvbench.get_task(task_name)
    for path in list_entry_files(find_default_root() / task_name):
        predicted = extract_runs(solvbench.Entry.load(path), task)[0]
        assert describe_unit_error(task, predicted, conclusive_only=True) is None, path
