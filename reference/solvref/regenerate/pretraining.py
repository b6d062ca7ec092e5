"""Training of the surrogate, on all its rows or without a fold's held-out molecules."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

import solvdata
from solvdata.datasets import catalog
from solvdata.schema import PAIR_COLUMNS
from solvref.shards import Workers
from solvref.surrogate import WEIGHTS_PATH, Surrogate
from solvref.surrogate.network import HIDDEN_WIDTH
from solvref.surrogate.training import (
    EPOCH_COUNT,
    FreeEnergyMatrix,
    fit_solvent_vectors,
    train_network,
)

NETWORK_COUNT = 3


def find_held_out_rows(rows: pd.DataFrame, task_name: str, fold: int) -> np.ndarray:
    """Find the rows whose solute or solvent is a molecule that a fold holds out.

    Parameters
    ----------
    rows : DataFrame
        Canonical ``solute`` and ``solvent``.
    task_name : str
        A task that holds out solutes, solvents or an element.
    fold : int
        The fold's number.

    Returns
    -------
    ndarray of bool, of shape (row_count,)
    """
    task_info, molecules = catalog.get_task_info(task_name), solvdata.molecules()
    if task_name.endswith("unseen-element"):
        element = task_info.fold_names[fold]
        is_held_out = molecules["elements"].str.split().map(lambda symbols: element in symbols)
    else:
        test_ids = solvdata.load_folds(task_name).query("fold == @fold and test")["pair_id"]
        pairs = solvdata.pairs(task_info.dataset).set_index("pair_id")
        is_held_out = molecules["group"].isin(pairs.loc[test_ids, f"{task_info.cluster}_group"])
    held_out_smiles = set(molecules["smiles"][is_held_out])
    return rows[list(PAIR_COLUMNS)].isin(held_out_smiles).any(axis=1).to_numpy()


def build_surrogate(
    matrix: FreeEnergyMatrix, solvent_vectors: np.ndarray, networks: Sequence[bytes]
) -> Surrogate:
    """Build an ensemble from trained networks.

    Parameters
    ----------
    matrix : FreeEnergyMatrix
        The data that the networks were trained on.
    solvent_vectors : ndarray of shape (solvent_count, rank)
        The result of `fit_solvent_vectors` for `matrix`.
    networks : sequence of bytes
        The serialised ONNX models.

    Returns
    -------
    Surrogate
    """
    solutes, solvents = list(matrix.solutes), list(matrix.solvents)
    return Surrogate.from_networks(networks, HIDDEN_WIDTH, solutes, solvents, solvent_vectors)


def train_surrogate(
    rows: pd.DataFrame, workers: Workers, network_count: int = NETWORK_COUNT
) -> Surrogate:
    """Train an ensemble.

    Parameters
    ----------
    rows : DataFrame
        Rows of CombiSolv-QM.
    workers : Workers
        Where the networks are trained.
    network_count : int
        The size of the ensemble. The seeds count from 0.

    Returns
    -------
    Surrogate
    """
    matrix = FreeEnergyMatrix.from_rows(rows)
    solvent_vectors = fit_solvent_vectors(matrix)
    seeds = {str(seed): seed for seed in range(network_count)}
    networks = dict(workers.map(partial(train_network, matrix, solvent_vectors), seeds))
    return build_surrogate(matrix, solvent_vectors, [networks[key] for key in seeds])


def regenerate_surrogate(workers: Workers) -> None:
    """Train on ``combisolv-qm-subset`` in `workers`, and replace the package's weights."""
    rows = solvdata.load("combisolv-qm-subset")
    train_surrogate(rows, workers).save(WEIGHTS_PATH, {"rows": len(rows), "epochs": EPOCH_COUNT})
