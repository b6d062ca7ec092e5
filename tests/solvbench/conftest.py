import subprocess
import sys

import numpy as np
import pytest

import solvbench


@pytest.fixture
def task():
    return solvbench.get_task("freesolv/random")


@pytest.fixture
def make_noisy_predictions():
    """Return a function that builds a table of a task's labels plus normal errors."""

    def make_predictions(task, sigma=1.0, seed=0):
        table = task.get_test_rows()[["fold", "pair_id", "dg"]]
        errors = np.random.default_rng(seed).normal(0, sigma, len(table))
        return table.assign(dg=table["dg"] + errors)

    return make_predictions


@pytest.fixture
def run_command(tmp_path):
    """Return a function that runs `solvbench` in a subprocess, outside the checkout."""

    def run_solvbench(*arguments, python=()):
        command = [sys.executable, *python, "-m", "solvbench", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run_solvbench
