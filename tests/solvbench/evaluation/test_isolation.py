"""Folds share no memory, in each of the three ways in which their processes can start."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest
import sklearn
from sklearn.base import BaseEstimator

from solvbench import ModelError, evaluate
from solvbench.evaluation import isolation, processes
from solvdata import WorkerError

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="folds are forked only on Linux")
MODULE_LABELS = []
SCRIPT_HEADER = """
import multiprocessing, random, joblib, numpy as np, pandas as pd, solvbench
from solvbench.evaluation import isolation

class Model:
    def fit(self, X, y):
        self.value = compute_value()

    def predict(self, X):
        return np.full(len(X), self.value)

def print_predictions(model=Model, **options):
    rows = pd.DataFrame({"solute": ["C", "CN", "CF"], "solvent": "O", "dg": [2.0, -4.0, 0.0]})
    entry = solvbench.evaluate(model, solvbench.Task.from_frame(rows, "unseen-element"), **options)
    print(*set(entry.to_frame()["predicted"]), flush=True)
"""


class StatefulModel(BaseEstimator):
    """Predicts how many fits its class and its module have recorded."""

    class_labels = []  # noqa: RUF012

    def fit(self, X, y):
        self.class_labels.append(y)
        MODULE_LABELS.append(y)

    def predict(self, X):
        return np.full(len(X), len(self.class_labels) + len(MODULE_LABELS))


def get_distinct_predictions(entry):
    return set(entry.to_frame()["predicted"])


def start_script(body, **environment):
    Path("script.py").write_text(SCRIPT_HEADER + textwrap.dedent(body))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "script.py"]
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes)


def run_script(body, **environment):
    with start_script(body, **environment) as process:
        try:
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
    assert process.returncode == 0, stderr
    assert "leaked" not in stderr
    return stdout.split()


def kill_survivors(pids):
    """Wait for the processes to exit; kill and return those that do not."""

    def list_running():
        candidates = (process for process in psutil.process_iter(["status"]) if process.pid in pids)
        return [process for process in candidates if process.info["status"] != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + 20
    while (survivors := list_running()) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in survivors:
        process.kill()
    return survivors


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.slow
def test_folds_share_no_class_or_module_state(task, jobs):
    assert get_distinct_predictions(evaluate(StatefulModel, task, jobs=jobs)) == {2}
    assert StatefulModel.class_labels == MODULE_LABELS == []


@pytest.mark.slow
def test_folds_share_no_state_without_fork(two_fold_task, monkeypatch):
    monkeypatch.setattr(isolation, "PLATFORM_FORKS", False)
    assert get_distinct_predictions(evaluate(StatefulModel, two_fold_task)) == {2}


@needs_fork
@pytest.mark.slow
def test_a_caller_with_a_thread_pool_gets_isolation_and_errors(two_fold_task, call_in_folds):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert not isolation.is_fork_safe()
        assert get_distinct_predictions(evaluate(StatefulModel, two_fold_task)) == {2}
        with pytest.raises(WorkerError, match=r"fold 0 .* signal 9"):
            call_in_folds(lambda: os.kill(os.getpid(), signal.SIGKILL))


def test_an_unpicklable_model_is_refused_without_fork(call_in_folds, monkeypatch):
    monkeypatch.setattr(isolation, "PLATFORM_FORKS", False)
    lock = threading.Lock()
    with pytest.raises(ModelError, match="cannot be pickled"):
        call_in_folds(lambda: lock.locked())


@needs_fork
@pytest.mark.parametrize(
    ("crash", "message"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "signal 9 .*memory"),
        (lambda: os.kill(os.getpid(), signal.SIGTRAP), "signal 5 .*compiled library"),
        (lambda: os._exit(3), "exit code 3"),
    ],
)
@pytest.mark.slow
def test_a_crash_raises_a_model_error(call_in_folds, crash, message):
    with pytest.raises(ModelError, match=f"fold 0 .*{message}"):
        call_in_folds(crash)


@pytest.mark.slow
def test_scikit_learn_settings_reach_a_fold(call_in_folds):
    with sklearn.config_context(working_memory=7):
        assert call_in_folds(lambda: sklearn.get_config()["working_memory"]) == [7, 7]


@needs_fork
@pytest.mark.slow
def test_preload_is_called_once_without_labels(task, tmp_path):
    class PreloadingModel(StatefulModel):
        def preload(self, X):
            with (tmp_path / "log").open("a") as log:
                print(*X.columns, len(X), file=log)
            type(self).preloaded_value = 5

        def predict(self, X):
            return np.full(len(X), self.preloaded_value)

    assert get_distinct_predictions(evaluate(PreloadingModel, task)) == {5}
    assert (tmp_path / "log").read_text() == "solute solvent 642\n"


@needs_fork
@pytest.mark.slow
def test_threads_and_processes_that_a_fold_leaves_running_are_stopped(call_in_folds, monkeypatch):
    monkeypatch.setattr(processes, "EXIT_TIMEOUT", 0.2)

    def start_background_work():
        threading.Thread(target=time.sleep, args=[600], daemon=False).start()
        return subprocess.Popen(["sleep", "600"]).pid / 100

    pids = [round(100 * value) for value in call_in_folds(start_background_work)]
    assert kill_survivors(pids) == []


@needs_fork
@pytest.mark.slow
def test_folds_reproduce_a_script_that_used_openmp_and_a_seed_and_can_use_joblib():
    body = """
    from sklearn.ensemble import HistGradientBoostingRegressor

    def compute_value():
        x = np.arange(400.0)[:, None]
        trees = HistGradientBoostingRegressor(max_iter=3).fit(x, x[:, 0])
        return round(trees.predict(x[:1])[0] + random.random(), 4)

    random.seed(0)
    print(compute_value(), isolation.is_fork_safe())
    random.seed(0)
    print_predictions()

    def compute_value():
        return sum(joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)))

    print_predictions(jobs=2)
    """
    expected, *output = run_script(body, OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive")
    assert output == ["True", expected, "3.0"]


@needs_fork
@pytest.mark.slow
@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
def test_a_script_that_used_tensorflow_does_not_deadlock():
    body = """
    import tensorflow as tf

    def compute_value():
        return float(tf.function(lambda x: tf.reduce_sum(x @ x))(tf.ones((40, 40))))

    print(isolation.is_fork_safe(), compute_value(), isolation.is_fork_safe())
    print_predictions()
    """
    assert run_script(body) == ["True", "64000.0", "False", "64000.0"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "setup",
    [
        "pass",
        "compute_value()",
        "isolation.PLATFORM_FORKS = False; multiprocessing.set_start_method('spawn')",
    ],
    ids=["default", "after the caller's pool", "without fork"],
)
def test_a_model_can_send_its_scripts_functions_to_a_pool(setup):
    body = f"""
    def square(number):
        return number**2

    def compute_value():
        with multiprocessing.Pool(1) as pool:
            return sum(pool.map(square, [1, 2]))

    if __name__ == "__main__":
        {setup}
        print_predictions()
    """
    assert run_script(body) == ["5.0"]


@needs_fork
@pytest.mark.slow
def test_a_caller_may_be_daemonic_or_ignore_sigchld():
    body = """
    import signal

    def compute_value():
        return 1

    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(print_predictions)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print_predictions()
    """
    assert run_script(body) == ["1.0", "1.0"]


@needs_fork
@pytest.mark.slow
def test_folds_and_their_children_exit_when_the_run_is_killed(tmp_path):
    body = """
    import os, subprocess, time

    def compute_value():
        child = subprocess.Popen(["sleep", "600"])
        os.write(1, f"{os.getpid()} {child.pid}\\n".encode())
        time.sleep(600)

    print_predictions(jobs=2)
    """
    with start_script(body, TMPDIR=str(tmp_path)) as process:
        pids = [int(pid) for _ in range(2) for pid in process.stdout.readline().split()]
        process.kill()
        assert kill_survivors(pids) == []
    assert len(pids) == 4
    assert list(tmp_path.glob("solvbench-*")) == []


@needs_fork
@pytest.mark.slow
def test_folds_do_not_share_a_managers_objects():
    Path("shared_list.py").write_text(
        "import multiprocessing\n"
        "class Model:\n"
        "    fits = multiprocessing.get_context('fork').Manager().list()\n"
        "    def fit(self, X, y): self.fits.append(1)\n"
        "    def predict(self, X): return [len(self.fits)] * len(X)\n"
    )
    assert run_script("print_predictions('shared_list.py:Model')") == ["1.0"]
