"""Keras's training steps and early stopping, in a loop that is traced once per process.

``keras.Model.fit`` traces each model again and builds a data pipeline for each epoch. For a few
hundred rows, that costs eight times as much as the arithmetic. Here one shared network performs
every fit: it receives the initial weights and optimiser state, and its weights are copied back.
"""

import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from solvref.backend import keras, tf

from .network import SFED_POINT_COUNT, build_network

# Arguments of keras.callbacks.EarlyStopping, in epochs.
PATIENCE = 20
START_FROM_EPOCH = 10
_VALIDATION_BATCH_SIZE = 256
_TRAINER_LOCK = threading.Lock()


def _trace_epoch(network: keras.Model, step: Callable[..., Any]) -> Callable[..., tf.Tensor]:
    """Trace a function of (rows, batch_size) that runs `step` per batch and returns the loss."""

    def run_epoch(rows: tf.Tensor, batch_size: tf.Tensor) -> tf.Tensor:
        def run_batch(start: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            batch = rows[start : start + batch_size]
            return start + batch_size, step((batch[:, :-1], batch[:, -1:]))["loss"]

        network.reset_metrics()
        row_count = tf.shape(rows)[0]
        _, mean_loss = tf.while_loop(
            lambda start, _: start < row_count, run_batch, (0, 0.0), parallel_iterations=1
        )
        return mean_loss

    # No XLA: its convolutions are slower on a CPU, and take seconds to compile.
    signature = tf.TensorSpec((None, SFED_POINT_COUNT + 1)), tf.TensorSpec((), tf.int32)
    return tf.function(run_epoch, autograph=False).get_concrete_function(*signature)


class _Trainer:
    """The shared network, with its traced loops and its optimiser's initial state."""

    def __init__(self) -> None:
        self.network = network = build_network(np.random.RandomState(0))
        self.initial_optimiser_state = [v.numpy() for v in network.optimizer.variables]
        self.train_epoch = _trace_epoch(network, network.train_step)
        self.evaluate_loss = _trace_epoch(network, network.test_step)


_get_trainer = cache(_Trainer)


def train_network(
    network: keras.Model, epochs: Iterable[np.ndarray], validation_rows: np.ndarray, batch_size: int
) -> dict[str, list[float]]:
    """Train a network in place, with early stopping, and restore its best weights.

    Parameters
    ----------
    network : keras.Model
        A network from `build_network`.
    epochs : iterable of float32 ndarray of shape (row_count, 161)
        The training rows in each epoch's order: the standardised SFED, then the label.
    validation_rows : float32 ndarray of shape (validation_row_count, 161)
        The rows for early stopping.
    batch_size : int
        The number of rows per training step.

    Returns
    -------
    dict
        The mean squared errors ``loss`` and ``val_loss`` of each epoch.
    """
    early_stopping = keras.callbacks.EarlyStopping(
        patience=PATIENCE, start_from_epoch=START_FROM_EPOCH, restore_best_weights=True
    )
    history = keras.callbacks.History()
    with _TRAINER_LOCK:
        trainer = _get_trainer()
        shared_network = trainer.network
        shared_network.set_weights(network.get_weights())
        shared_network.optimizer.set_weights(trainer.initial_optimiser_state)
        shared_network.stop_training = False
        callbacks = keras.callbacks.CallbackList([early_stopping, history], model=shared_network)
        callbacks.on_train_begin()
        for epoch, rows in enumerate(epochs):
            loss = trainer.train_epoch(tf.constant(rows), tf.constant(batch_size))
            validation_loss = trainer.evaluate_loss(
                tf.constant(validation_rows), tf.constant(_VALIDATION_BATCH_SIZE)
            )
            callbacks.on_epoch_end(epoch, {"loss": float(loss), "val_loss": float(validation_loss)})
            if shared_network.stop_training:
                break
        callbacks.on_train_end()
        network.set_weights(shared_network.get_weights())
    return history.history
