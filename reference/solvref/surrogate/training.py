"""Training: the solvents' vectors by alternating least squares, then the networks in Keras."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from rdkit import Chem

from solvdata.constants import WATER
from solvref.backend import keras, use_cpu_device

from .graphs import GraphBatch, build_graphs
from .network import build_network, export_network

RANK = 16
EPOCH_COUNT = 80
# Solutes are packed into blocks, so that every batch has the same shape.
BLOCKS_PER_BATCH = 12
ATOMS_PER_BLOCK = 64
MAX_MOLECULES_PER_BLOCK = 10
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
HUBER_DELTA = 0.2  # kcal/mol; the choice of conformers scatters COSMO-RS values
MIN_SOLUTES_PER_SOLVENT = 50
WATER_WEIGHT = 5  # Water is one solvent in 284 here, but the most common in use.


@dataclass(frozen=True)
class FreeEnergyMatrix:
    """A partly observed matrix of solvation free energies.

    Attributes
    ----------
    solutes, solvents : Index
        The SMILES of the rows and of the columns.
    dg : ndarray of shape (solute_count, solvent_count)
        ΔG in kcal/mol, or 0 where there is no value.
    weights : ndarray of shape (solute_count, solvent_count)
        The weights in the loss, which are 0 where there is no value.
    """

    solutes: pd.Index
    solvents: pd.Index
    dg: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_rows(cls, rows: pd.DataFrame) -> Self:
        """Pivot a table, without the solvents that have too few solutes.

        Parameters
        ----------
        rows : DataFrame
            Canonical ``solute`` and ``solvent``, and ``dg`` in kcal/mol.

        Returns
        -------
        FreeEnergyMatrix
        """
        table = rows.pivot_table("dg", "solute", "solvent")
        table = table.dropna(axis="columns", thresh=MIN_SOLUTES_PER_SOLVENT).dropna(how="all")
        weights = table.notna() * np.where(table.columns == WATER, WATER_WEIGHT, 1)
        dg = table.fillna(0).to_numpy(np.float32)
        return cls(table.index, table.columns, dg, weights.to_numpy(np.float32))


def fit_solvent_vectors(matrix: FreeEnergyMatrix) -> np.ndarray:
    """Factorise a matrix into solutes' and solvents' vectors.

    Parameters
    ----------
    matrix : FreeEnergyMatrix

    Returns
    -------
    ndarray of shape (solvent_count, RANK)
        The solvents' vectors. The columns are orthogonal and have a mean square of 1, so a solute's
        vector is in kcal/mol.
    """
    solvents = np.random.default_rng(0).normal(0, 0.1, (len(matrix.solvents), RANK))
    solvents[:, 0] = 1
    for penalty in np.geomspace(30, 0.3, 40):
        solutes = _solve_ridge_regressions(matrix.dg, matrix.weights, solvents, penalty)
        solvents = _solve_ridge_regressions(matrix.dg.T, matrix.weights.T, solutes, penalty)
    basis, triangle = np.linalg.qr(solvents)
    axes = np.linalg.svd(solutes @ triangle.T, full_matrices=False)[2]
    vectors = basis @ axes.T * np.sqrt(len(basis))
    return (vectors * np.sign(vectors.sum(axis=0))).astype(np.float32)


def train_network(
    matrix: FreeEnergyMatrix, solvent_vectors: np.ndarray, seed: int, epoch_count: int = EPOCH_COUNT
) -> bytes:
    """Train one network, whose solute vectors times `solvent_vectors` approximate `matrix`.

    Parameters
    ----------
    matrix : FreeEnergyMatrix
    solvent_vectors : ndarray of shape (solvent_count, RANK)
        They stay fixed.
    seed : int
        The seed of the initial weights and of the batches.
    epoch_count : int
        The number of passes over the solutes.

    Returns
    -------
    bytes
        The serialised ONNX model.
    """
    graphs = [build_graphs([Chem.MolFromSmiles(smiles)]) for smiles in matrix.solutes]
    atom_count = sum(graph.atom_features.shape[1] for graph in graphs)
    step_count = epoch_count * atom_count // (BLOCKS_PER_BATCH * ATOMS_PER_BLOCK)
    with use_cpu_device():
        keras.utils.set_random_seed(seed)
        encoder = build_network(graphs[0].atom_features.shape[2], RANK)
        dg = keras.ops.matmul(encoder.outputs[0], solvent_vectors.T)[..., None]
        model = keras.Model(encoder.inputs, dg)
        schedule = keras.optimizers.schedules.CosineDecay(
            0.0, step_count, warmup_target=LEARNING_RATE, warmup_steps=step_count // 30
        )
        optimiser = keras.optimizers.AdamW(schedule, WEIGHT_DECAY, beta_2=0.99, epsilon=1e-10)
        loss = keras.losses.Huber(HUBER_DELTA)
        model.compile(optimiser, loss, jit_compile=True, steps_per_execution=50)
        batches = _generate_batches(graphs, matrix, np.random.default_rng(seed))
        model.fit(batches, steps_per_epoch=step_count, shuffle=False, verbose=0)
        return export_network(encoder)


def _solve_ridge_regressions(
    targets: np.ndarray, weights: np.ndarray, factors: np.ndarray, penalty: float
) -> np.ndarray:
    """Regress each row of `targets` on `factors`, of shape (column_count, RANK)."""
    outer_products = (factors[:, :, None] * factors[:, None]).reshape(len(factors), -1)
    normal_matrices = (weights @ outer_products).reshape(-1, RANK, RANK) + penalty * np.eye(RANK)
    return np.linalg.solve(normal_matrices, ((weights * targets) @ factors)[:, :, None])[:, :, 0]


def _pack_blocks(atom_counts: Sequence[int], order: np.ndarray) -> list[list[int]]:
    """Pack molecule indices by first fit, among the last `BLOCKS_PER_BATCH` blocks."""
    blocks: list[list[int]] = []
    free_atoms: list[int] = []
    for index in order:
        for block in range(max(0, len(blocks) - BLOCKS_PER_BATCH), len(blocks) + 1):
            if block == len(blocks):
                blocks.append([])
                free_atoms.append(ATOMS_PER_BLOCK)
            has_slot = len(blocks[block]) < MAX_MOLECULES_PER_BLOCK
            if has_slot and atom_counts[index] <= free_atoms[block]:
                break
        blocks[block].append(index)
        free_atoms[block] -= atom_counts[index]
    return blocks


def _generate_batches(
    graphs: Sequence[GraphBatch], matrix: FreeEnergyMatrix, rng: np.random.Generator
) -> Iterator[tuple[Any, ...]]:
    """Yield, without end, the inputs, then ΔG and its weights (blocks, molecules, solvents)."""
    atom_counts = [graph.atom_features.shape[1] for graph in graphs]
    feature_count = graphs[0].atom_features.shape[2]
    while True:
        blocks = _pack_blocks(atom_counts, rng.permutation(len(graphs)))
        features = np.zeros((len(blocks), ATOMS_PER_BLOCK, feature_count), np.float32)
        relations = np.zeros((len(blocks), ATOMS_PER_BLOCK, ATOMS_PER_BLOCK), np.int32)
        membership = np.zeros((len(blocks), MAX_MOLECULES_PER_BLOCK, ATOMS_PER_BLOCK), np.float32)
        solute_indices = np.zeros((len(blocks), MAX_MOLECULES_PER_BLOCK), int)
        for block, indices in enumerate(blocks):
            solute_indices[block, : len(indices)], end = indices, 0
            for slot, index in enumerate(indices):
                atoms = slice(end, end := end + atom_counts[index])
                features[block, atoms], relations[block, atoms, atoms] = graphs[index]
                membership[block, slot, atoms] = 1
        weights = matrix.weights[solute_indices] * membership.any(axis=2, keepdims=True)
        for start in range(0, len(blocks) - BLOCKS_PER_BATCH + 1, BLOCKS_PER_BATCH):
            batch = slice(start, start + BLOCKS_PER_BATCH)
            inputs = features[batch], relations[batch], membership[batch]
            yield inputs, matrix.dg[solute_indices[batch], :, None], weights[batch]
