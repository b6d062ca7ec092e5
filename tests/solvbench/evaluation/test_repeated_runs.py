import numpy as np
import pytest
from sklearn.base import BaseEstimator

import solvbench
from solvbench import ModelError, evaluate
from solvbench.tasks import suites
from solvdata import InvalidInputError


class SeedModel(BaseEstimator):
    """Predicts its seed plus the number in a file, and fails for seed 2 while that is 0."""

    def __init__(self, offset_path=None, random_state=None):
        self.offset_path = offset_path
        self.random_state = random_state

    def fit(self, X, y):
        self.offset_ = int(self.offset_path.read_text()) if self.offset_path else 0
        if self.offset_path and (self.random_state, self.offset_) == (2, 0):
            raise MemoryError

    def predict(self, X):
        return np.full(len(X), self.random_state + self.offset_)


def list_run_values(entry):
    return entry.to_frame().drop_duplicates(["run", "predicted"])["predicted"].tolist()


@pytest.mark.parametrize(
    ("options", "expected"), [({"seed": 4, "seeds": 3}, [4, 5, 6]), ({"seeds": [9, 1]}, [9, 1])]
)
@pytest.mark.slow
def test_each_run_has_its_seed(two_fold_task, options, expected):
    calls = []
    entry = evaluate(SeedModel(), two_fold_task, on_fold=lambda: calls.append(1), **options)
    assert [run.seed for run in entry.runs] == list_run_values(entry) == expected
    assert len(calls) == 2 * len(expected)


@pytest.mark.slow
def test_resume_reuses_the_completed_runs(two_fold_task, tmp_path, home):
    (path := tmp_path / "offset").write_text("0")
    with pytest.raises(ModelError, match="MemoryError"):
        evaluate(SeedModel(path), two_fold_task, seeds=3)
    path.write_text("10")
    entry = evaluate(SeedModel(path), two_fold_task, seeds=3, resume=True)
    assert list_run_values(entry) == [0, 1, 12]
    assert not list((home / "checkpoints").iterdir())


@pytest.mark.slow
def test_suite_repeats_every_task(monkeypatch):
    monkeypatch.setitem(suites.SUITES, "small", suites.Suite("small", "", ("freesolv/random",)))
    [entry] = solvbench.evaluate_suite(SeedModel(), "small", seeds=2).values()
    assert list_run_values(entry) == [0, 1]


@pytest.mark.slow
def test_global_generator_differs_between_runs_and_repeats(call_in_folds):
    def draw_number():
        return np.random.rand()  # noqa: NPY002

    values = call_in_folds(draw_number, seeds=2)
    assert len(set(values)) == 2
    assert call_in_folds(draw_number, seeds=2) == values


@pytest.mark.slow
def test_fixed_random_state_draws_a_warning(two_fold_task, caplog):
    evaluate(SeedModel(), two_fold_task, seeds=2)
    assert "equal scores" not in caplog.text
    evaluate(SeedModel(random_state=1), two_fold_task, seeds=2)
    assert "equal scores" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"seeds": 0},
        {"seeds": 101},
        {"seeds": [1, 1]},
        {"seeds": [1, 2], "seed": 3},
        {"seeds": 2, "seed": 2**32 - 1},
    ],
)
def test_invalid_seeds_are_refused(two_fold_task, options):
    with pytest.raises(InvalidInputError, match="seed"):
        evaluate(SeedModel(), two_fold_task, **options)
