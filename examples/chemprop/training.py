"""The training schedules, the training loop and batched prediction."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import torch
from network import Architecture, GraphDataset, Network

# On a CPU without bfloat16 instructions, single precision is faster.
USE_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
LARGE_ROW_COUNT = 10_000
# By the name of the label's column.
ARCHITECTURES = {
    "dg": Architecture(),
    "log_s": Architecture(
        output_scale=1.0, solute_width=128, solute_depth=3, solvent_width=64, use_descriptors=True
    ),
}

# Early stopping.
VALIDATION_PART_COUNT = 10
WARM_UP_STEPS = 50
AVERAGING_STEPS = 100  # the time constant of the weights' moving average
VALIDATION_INTERVAL = 100  # steps
STOPPING_STEPS = 500  # Training stops after this many without an improvement.
MIN_IMPROVEMENT = 0.001  # of the validation RMSE, in the label's unit


@dataclass(frozen=True)
class Schedule:
    """The hyperparameters of one training run.

    Attributes
    ----------
    step_count : int
        The number of optimiser steps. With `early_stopping`, reaching it is an error.
    batch_size : int
        The number of rows per step.
    chunk_size : int
        The number of rows of one solute that are shuffled as a unit, and so share its encoding.
    learning_rate : float
        The peak learning rate of the head.
    huber_delta : float
        The error, in the label's unit, above which the loss is linear.
    weight_decay : float
        AdamW's weight decay.
    encoder_rate_factor : float
        The learning rate of the encoders, relative to that of the head.
    early_stopping : bool
        Choose the number of steps on held-out groups of the training rows.
    """

    step_count: int
    batch_size: int
    chunk_size: int
    learning_rate: float
    huber_delta: float
    weight_decay: float = 0.05
    encoder_rate_factor: float = 1.0
    early_stopping: bool = False


PRETRAINING = Schedule(15_000, batch_size=800, chunk_size=64, learning_rate=1.5e-3, huber_delta=1.0)


def find_label(table: pd.DataFrame) -> str:
    """Return the name of the label's column in `table`, which must have exactly one."""
    if len(labels := [name for name in ARCHITECTURES if name in table]) != 1:
        raise ValueError(f"Expected one column of {list(ARCHITECTURES)}; got {list(table)}.")
    return labels[0]


def select_schedule(label: str, row_count: int, is_pretrained: bool) -> Schedule:
    """Select the schedule for a fold.

    Parameters
    ----------
    label : {"dg", "log_s"}
        The quantity to learn.
    row_count : int
        The number of training rows.
    is_pretrained : bool
        Whether training starts from a pretrained network.
    """
    if label == "log_s":
        return Schedule(50_000, 256, 8, learning_rate=1e-3, huber_delta=1.0, early_stopping=True)
    is_large = row_count > LARGE_ROW_COUNT
    batch_size, chunk_size = (256, 8) if is_large else (128, 4)
    if not is_pretrained:
        return Schedule(4000, batch_size, chunk_size, learning_rate=2e-3, huber_delta=0.5)
    return Schedule(
        2000 if is_large else 1200,
        batch_size,
        chunk_size,
        learning_rate=2e-3 if is_large else 6e-4,
        huber_delta=0.2,
        weight_decay=0.0,
        encoder_rate_factor=0.1,
    )


def _generate_batches(
    solute_ids: np.ndarray, schedule: Schedule, seed: int
) -> Iterator[np.ndarray]:
    """Yield batches of row indices indefinitely. Each epoch contains each row once."""
    rng, pending_indices = np.random.default_rng(seed), np.empty(0, int)
    while True:
        order = np.lexsort([rng.random(len(solute_ids)), solute_ids])
        sorted_ids = solute_ids[order]
        ranks_in_solute = np.arange(len(order)) - np.searchsorted(sorted_ids, sorted_ids)
        chunk_ids = np.cumsum(ranks_in_solute % schedule.chunk_size == 0)
        epoch_indices = order[np.argsort(rng.random(chunk_ids[-1] + 1)[chunk_ids], kind="stable")]
        pending_indices = np.concatenate([pending_indices, epoch_indices])
        while len(pending_indices) >= schedule.batch_size:
            batch, pending_indices = np.split(pending_indices, [schedule.batch_size])
            yield batch


def select_validation_rows(groups: pd.Series, seed: int) -> np.ndarray:
    """Hold out a tenth of the groups. Ten consecutive seeds hold out different ones.

    Parameters
    ----------
    groups : Series of shape (row_count,)
        The ``group`` column of ``train.csv``. A group of one row is never held out, since that row
        may be the one measurement that a task gives of a tested solute.
    seed : int
        Selects the tenth.

    Returns
    -------
    ndarray of shape (row_count,)
        True for a validation row.
    """
    row_counts = groups.value_counts().sort_index()
    candidates = row_counts.index[row_counts > 1].to_numpy()
    if len(candidates) < VALIDATION_PART_COUNT:
        raise ValueError(
            f"Early stopping needs {VALIDATION_PART_COUNT} groups of several rows; got "
            f"{len(candidates)}. Set the number of steps with --steps."
        )
    shuffled = np.random.default_rng(seed // VALIDATION_PART_COUNT).permutation(candidates)
    return groups.isin(shuffled[seed % VALIDATION_PART_COUNT :: VALIDATION_PART_COUNT]).to_numpy()


def train_network(
    network: Network, table: pd.DataFrame, schedule: Schedule, seed: int
) -> dict[int, float]:
    """Train a network in place.

    Parameters
    ----------
    network : Network
        A new or pretrained network.
    table : DataFrame
        The training rows with their label, and for early stopping their ``group``.
    schedule : Schedule
        The hyperparameters.
    seed : int
        The seed of the shuffling, and of the validation rows.

    Returns
    -------
    dict of int to float
        The validation RMSE by step; empty without early stopping.
    """
    if schedule.early_stopping:
        return _train_until_converged(network, table, schedule, seed)

    def compute_rate_factor(step: int) -> float:
        """Warm up for 5% of the steps and decay to zero, so that no best epoch is selected."""
        return min(20 * (step + 1) / schedule.step_count, 1 - step / schedule.step_count)

    for _ in _run_steps(network, table, schedule, seed, compute_rate_factor):
        pass
    return {}


def _train_until_converged(
    network: Network, table: pd.DataFrame, schedule: Schedule, seed: int
) -> dict[int, float]:
    """Leave `network` with the moving average of its weights that had the least validation RMSE."""
    is_validation = select_validation_rows(table["group"], seed)
    validation_set = GraphDataset(table[is_validation])
    labels = table.loc[is_validation, find_label(table)].to_numpy()
    average = deepcopy(network).eval().requires_grad_(False)
    history: dict[int, float] = {}
    best_step, best_rmse, best_weights = 0, np.inf, {}
    for step in _run_steps(
        network, table[~is_validation], schedule, seed, lambda i: min((i + 1) / WARM_UP_STEPS, 1)
    ):
        for averaged, current in zip(average.parameters(), network.parameters(), strict=True):
            averaged.lerp_(current.detach(), max(1 / AVERAGING_STEPS, 5 / (step + 5)))
        if step % VALIDATION_INTERVAL:
            continue
        errors = _predict_dataset(average, validation_set) - labels
        history[step] = float(np.sqrt(np.mean(errors**2)))
        if history[step] < best_rmse - MIN_IMPROVEMENT:
            best_step, best_rmse, best_weights = step, history[step], deepcopy(average.state_dict())
        elif step - best_step >= STOPPING_STEPS:
            network.load_state_dict(best_weights)
            return history
    raise RuntimeError(f"The validation RMSE was still falling after {schedule.step_count} steps.")


def _run_steps(
    network: Network,
    table: pd.DataFrame,
    schedule: Schedule,
    seed: int,
    compute_rate_factor: Callable[[int], float],
) -> Iterator[int]:
    """Update `network` on one batch after another, and yield the number of steps so far."""
    dataset, labels = GraphDataset(table), torch.tensor(table[find_label(table)].to_numpy()).float()
    parameter_groups = [
        {
            "params": [*network.solute_encoder.parameters(), *network.solvent_encoder.parameters()],
            "lr": schedule.learning_rate * schedule.encoder_rate_factor,
        },
        {"params": network.head.parameters()},
    ]
    optimiser = torch.optim.AdamW(
        parameter_groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, compute_rate_factor)
    network.train()
    batches = _generate_batches(dataset.solute_indices, schedule, seed)
    for step, batch in enumerate(islice(batches, schedule.step_count), start=1):
        with torch.autocast("cpu", torch.bfloat16, enabled=USE_BFLOAT16):
            predicted = network(dataset, batch)
        optimiser.zero_grad()
        loss = torch.nn.functional.huber_loss(predicted, labels[batch], delta=schedule.huber_delta)
        loss.backward()
        optimiser.step()
        scheduler.step()
        yield step


def predict_rows(network: Network, table: pd.DataFrame) -> np.ndarray:
    """Predict in single precision, with Chemprop's implementation of message passing.

    Parameters
    ----------
    network : Network
        A trained network.
    table : DataFrame
        The rows.

    Returns
    -------
    ndarray of shape (row_count,)
        Predictions in the label's unit.
    """
    return _predict_dataset(network.eval(), GraphDataset(table))


@torch.no_grad()
def _predict_dataset(network: Network, dataset: GraphDataset) -> np.ndarray:
    row_count = len(dataset.solute_indices)
    batches = np.array_split(np.arange(row_count), 1 + row_count // 1000)
    return torch.cat([network(dataset, batch) for batch in batches]).numpy()
