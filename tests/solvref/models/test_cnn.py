import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor

import solvbench
import solvdata

pytest.importorskip("scikeras", reason="needs the cnn extra")

from solvref.backend import keras
from solvref.models.cnn import RismCnn, RismCnnPublished, build_cnn_pipeline, training
from solvref.models.cnn.network import build_network

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rows():
    return solvdata.load("freesolv").sample(200, random_state=0)


@pytest.fixture(scope="module")
def sfeds(rows):
    """The standardised SFEDs of `rows`."""
    curves = solvdata.rism(rows).filter(like="sfed_").to_numpy()
    return ((curves - curves.mean(axis=0)) / (curves.std(axis=0) + 1e-9)).astype(np.float32)


def test_architecture_matches_the_paper():
    network = build_network(np.random.RandomState(0))
    block = ["Conv1D", "MaxPooling1D", "BatchNormalization"]
    layer_types = [type(layer).__name__ for layer in network.layers]
    assert layer_types == ["Reshape", *block * 3, "Flatten", *["Dense"] * 4]
    output_shapes = [tuple(layer.output.shape[1:]) for layer in network.layers[1:10:3]]
    assert output_shapes == [(79, 32), (19, 32), (4, 32)]
    assert [layer.units for layer in network.layers[-4:]] == [64, 32, 16, 1]


def test_training_loop_matches_keras_fit_after_an_unrelated_fit(rows, sfeds):
    table = np.column_stack([sfeds, rows["dg"]]).astype(np.float32)
    training_rows, validation_rows = table[:40], table[40:60]  # the last batch is incomplete
    network, reference_network = (build_network(np.random.RandomState(1)) for _ in range(2))
    unrelated_network = build_network(np.random.RandomState(2))
    training.train_network(unrelated_network, [table[60:]], validation_rows, 32)
    history = training.train_network(network, [training_rows] * 2, validation_rows, 16)
    reference_network.compile(keras.optimizers.Adam(1e-3), "mean_squared_error", run_eagerly=True)
    expected_history = reference_network.fit(
        training_rows[:, :-1],
        training_rows[:, -1],
        batch_size=16,
        epochs=2,
        shuffle=False,
        validation_data=(validation_rows[:, :-1], validation_rows[:, -1]),
        verbose=0,
    ).history
    for name in ("loss", "val_loss"):
        np.testing.assert_allclose(history[name], expected_history[name], rtol=1e-3)
    np.testing.assert_allclose(network(sfeds), reference_network(sfeds), atol=1e-2)


def test_training_stops_early_and_restores_the_best_epoch(sfeds):
    table = np.column_stack([sfeds, np.random.default_rng(0).normal(size=200)]).astype("f4")
    network = build_network(np.random.RandomState(0))
    losses = training.train_network(network, [table[:150]] * 200, table[150:], 16)["val_loss"]
    best_epoch = training.START_FROM_EPOCH + np.argmin(losses[training.START_FROM_EPOCH :])
    assert len(losses) == best_epoch + training.PATIENCE + 1 < 200
    errors = np.ravel(network(table[150:, :-1])) - table[150:, -1]
    assert np.mean(errors**2) == pytest.approx(losses[best_epoch], rel=1e-3)


def test_model_learns_and_is_traced_only_once(rows):
    RismCnn(16, epochs=1, random_state=0).fit(rows[:50], rows["dg"][:50])
    model = RismCnn(16, random_state=0).fit(rows[:160], rows["dg"][:160])
    assert training._get_trainer.cache_info().misses == 1
    assert solvbench.score(rows["dg"][160:], model.predict(rows[160:])).r2 > 0.6
    assert is_regressor(build_cnn_pipeline())


def test_search_selects_the_better_batch_size(rows):
    model = RismCnn((16, 32), epochs=2, random_state=0).fit(rows, rows["dg"])
    assert model.batch_size_ == 16  # in two epochs, twice as many steps give a lower error


@pytest.mark.labels
def test_published_model_abstains_outside_the_papers_pairs():
    rows = solvdata.load("conn2024").head(40)
    model = RismCnnPublished(epochs=1, random_state=0).fit(rows, rows["dg"])
    pairs = pd.concat([rows.head(1), solvdata.pairs("freesolv").head(1)])
    assert np.isnan(model.predict(pairs)).tolist() == [False, True]


# Arrow starts its allocator and I/O threads when a table is read, so the process is never
# single-threaded. They are safe to fork; TensorFlow's thread pools are not.
FORK_SCRIPT = """
import os
import psutil, solvbench, solvdata

rows = solvdata.load("freesolv").head(30)
from solvref.featurisers import Sfed
Sfed().preload(rows)
thread_count = psutil.Process().num_threads()

from solvref.models import RismCnn
from tensorflow.python.eager import context

RismCnn().preload(rows)
assert context.context_safe() is None, "importing the model initialised TensorFlow"
assert psutil.Process().num_threads() <= thread_count, "importing the model started threads"

fork_count = 0
def count_fork():
    global fork_count
    fork_count += 1
os.register_at_fork(after_in_parent=count_fork)
task = solvbench.Task.from_frame(rows[["solute", "solvent", "dg"]])
assert solvbench.evaluate(RismCnn(epochs=1), task).coverage == 1
assert fork_count > 0, "the folds were not forked"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="folds are forked only on Linux")
def test_import_starts_no_threads_so_folds_fork_and_train_without_warnings():
    result = subprocess.run(
        [sys.executable, "-c", FORK_SCRIPT], capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
