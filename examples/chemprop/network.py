"""Chemprop's modules, connected so that a batch encodes each distinct molecule only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch
from chemprop.data import BatchMolGraph, MolGraph
from chemprop.featurizers import SimpleMoleculeMolGraphFeaturizer, V1RDKit2DFeaturizer
from chemprop.nn import BondMessagePassing
from chemprop.nn.ffn import MLP
from chemprop.utils import make_mol
from descriptastorus.descriptors.rdNormalizedDescriptors import cdfs
from torch import Tensor

FEATURISER = SimpleMoleculeMolGraphFeaturizer()
DESCRIPTOR_FEATURISER = V1RDKit2DFeaturizer()
ROOM_TEMPERATURE = 298.15  # K
# Fixed scales that bring the inputs near 1, the same for every training set.
ATOM_COUNT_SCALE = 10.0
TEMPERATURE_SCALE = 50.0  # K
PADDING_MULTIPLE = 64


@cache
def build_graph(smiles: str) -> MolGraph:
    """Featurise the atoms and bonds of the molecule `smiles`."""
    return FEATURISER(make_mol(smiles))


@cache
def _compute_raw_descriptors(smiles: str) -> np.ndarray:
    return DESCRIPTOR_FEATURISER(make_mol(smiles)).astype(float)


def compute_descriptors(smiles: Sequence[str]) -> np.ndarray:
    """Compute Chemprop's ``v1_rdkit_2d_normalized`` features, less 0.5.

    Chemprop normalises one number at a time, which takes longer than computing them.

    Parameters
    ----------
    smiles : sequence of str
        The molecules.

    Returns
    -------
    ndarray of shape (molecule_count, 200)
        Quantiles of fixed distributions, from −0.5 to 0.5. An undefined descriptor is 0.
    """
    columns = np.transpose(list(map(_compute_raw_descriptors, smiles)))
    names = [name for name, _ in DESCRIPTOR_FEATURISER.generator.columns]
    quantiles = [cdfs[name](column) for name, column in zip(names, columns, strict=True)]
    return np.nan_to_num(np.column_stack(quantiles) - 0.5).astype(np.float32)


def build_padded_batch(graphs: list[MolGraph]) -> BatchMolGraph:
    """Batch graphs, with a dummy graph that rounds up the numbers of atoms and bonds.

    PyTorch compiles a matrix product for each new shape, which takes longer than running it.

    Parameters
    ----------
    graphs : list of MolGraph
        The molecules.

    Returns
    -------
    BatchMolGraph
        The molecules, followed by the dummy graph.
    """
    atom_count = PADDING_MULTIPLE - sum(len(graph.V) for graph in graphs) % PADDING_MULTIPLE
    bond_count = -sum(len(graph.E) for graph in graphs) % PADDING_MULTIPLE
    padding = MolGraph(
        np.zeros((atom_count, FEATURISER.atom_fdim), np.float32),
        np.zeros((bond_count, FEATURISER.bond_fdim), np.float32),
        np.zeros((2, bond_count), int),
        np.arange(bond_count),
    )
    return BatchMolGraph([*graphs, padding])


def _sum_segments(values: Tensor, segment_ids: Tensor, segment_count: int) -> Tensor:
    return values.new_zeros(segment_count, values.shape[1]).index_add_(0, segment_ids, values)


def pass_messages(encoder: BondMessagePassing, batch: BatchMolGraph) -> Tensor:
    """Compute ``encoder(batch)``, with sums whose gradients are several times faster on a CPU.

    Parameters
    ----------
    encoder : BondMessagePassing
        Chemprop's encoder.
    batch : BatchMolGraph
        The molecules.

    Returns
    -------
    Tensor of shape (atom_count, width)
        The embedding of each atom.
    """
    source, target = batch.edge_index
    initial_states = encoder.initialize(batch)
    states = encoder.tau(initial_states)
    for _ in range(1, encoder.depth):
        incoming = _sum_segments(states, target, len(batch.V)).index_select(0, source)
        messages = incoming - states.index_select(0, batch.rev_edge_index)
        states = encoder.update(messages, initial_states)
    return encoder.finalize(_sum_segments(states, target, len(batch.V)), batch.V, None)


class Molecules:
    """Distinct molecules, featurised once.

    Parameters
    ----------
    smiles : sequence of str
        The molecules.
    """

    def __init__(self, smiles: Sequence[str]) -> None:
        self.smiles = smiles
        self.graphs = list(map(build_graph, smiles))

    @cached_property
    def descriptors(self) -> Tensor:
        """The result of `compute_descriptors`, of shape (molecule_count, descriptor_count)."""
        return torch.from_numpy(compute_descriptors(self.smiles))


class GraphDataset:
    """A table of rows, as indices into its distinct molecules.

    Parameters
    ----------
    table : DataFrame
        ``solute`` and ``solvent``, and optionally ``solvent2``, ``temperature`` in K, and
        ``cosolvent`` with ``cosolvent_fraction``.

    Attributes
    ----------
    solutes, solvents : Molecules
        The distinct molecules.
    solute_indices : ndarray of shape (row_count,)
        Indices into `solutes`.
    solvent_indices : ndarray of shape (row_count, column_count)
        Indices into `solvents`, of ``solvent``, any ``solvent2`` and any ``cosolvent``, in that
        order. An empty cell is −1.
    cosolvent_fractions : Tensor of shape (row_count,), or None
        Mole fractions; None if `table` has no ``cosolvent``.
    scaled_temperatures : Tensor of shape (row_count,)
        The differences from `ROOM_TEMPERATURE`, in units of `TEMPERATURE_SCALE`.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.solute_indices, solutes = pd.factorize(table["solute"])
        liquids = table.filter(["solvent", "solvent2", "cosolvent"])
        solvent_indices, solvents = pd.factorize(liquids.to_numpy().ravel())
        self.solvent_indices = solvent_indices.reshape(liquids.shape)
        self.solutes, self.solvents = Molecules(solutes), Molecules(solvents)
        self.cosolvent_fractions = None
        if "cosolvent" in table:
            fractions = table["cosolvent_fraction"].where(table["cosolvent"].notna(), 0.0)
            self.cosolvent_fractions = torch.tensor(fractions.to_numpy()).float()
        temperatures = table.get("temperature", pd.Series(ROOM_TEMPERATURE, table.index))
        scaled_temperatures = (temperatures.to_numpy() - ROOM_TEMPERATURE) / TEMPERATURE_SCALE
        self.scaled_temperatures = torch.tensor(scaled_temperatures).float()


@dataclass(frozen=True)
class Architecture:
    """The hyperparameters of a `Network`.

    Attributes
    ----------
    output_scale : float
        The typical size of a label, in its unit.
    solute_width, solute_depth, solvent_width : int
        The encoders' sizes.
    use_descriptors : bool
        Append `compute_descriptors` to the embedding of each molecule.
    dropout : float
        The probability of dropping a hidden unit of the head.
    """

    output_scale: float = 4.0
    solute_width: int = 300
    solute_depth: int = 4
    solvent_width: int = 128
    use_descriptors: bool = False
    dropout: float = 0.0


class Network(torch.nn.Module):
    """One encoder each for solute and solvent, and a head that also takes the temperature.

    Parameters
    ----------
    architecture : Architecture
        The hyperparameters.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.solute_encoder = BondMessagePassing(
            d_h=architecture.solute_width, depth=architecture.solute_depth
        )
        self.solvent_encoder = BondMessagePassing(d_h=architecture.solvent_width, depth=3)
        input_width = architecture.solute_width + architecture.solvent_width + 1
        if architecture.use_descriptors:
            input_width += 2 * len(DESCRIPTOR_FEATURISER)
        self.head = MLP.build(
            input_width, 1, hidden_dim=300, n_layers=2, dropout=architecture.dropout
        )

    def _encode_molecules(
        self, encoder: BondMessagePassing, molecules: Molecules, indices: np.ndarray, mean: bool
    ) -> Tensor:
        """Return the sum or the mean of the atoms' embeddings, of shape (len(indices), width)."""
        unique_indices, inverse_indices = np.unique(indices, return_inverse=True)
        batch = build_padded_batch([molecules.graphs[index] for index in unique_indices])
        atom_embeddings = pass_messages(encoder, batch) if self.training else encoder(batch)
        sums = _sum_segments(atom_embeddings.float(), batch.batch, len(batch))
        embeddings = sums / (batch.batch.bincount()[:, None] if mean else ATOM_COUNT_SCALE)
        if self.architecture.use_descriptors:  # the last embedding is the dummy graph's
            embeddings = torch.cat([embeddings[:-1], molecules.descriptors[unique_indices]], dim=1)
        embeddings = embeddings.to(atom_embeddings.dtype)
        return embeddings.index_select(0, torch.from_numpy(inverse_indices))

    def forward(self, dataset: GraphDataset, row_indices: np.ndarray) -> Tensor:
        """Predict the label.

        A mixture's embedding is the mean of its components', weighted by mole fraction. A transfer
        from ``solvent2`` is the difference of two predictions.

        Parameters
        ----------
        dataset : GraphDataset
            All rows.
        row_indices : ndarray of shape (batch_size,)
            The rows to predict.

        Returns
        -------
        Tensor of shape (batch_size,)
            Predictions in the label's unit.
        """
        phases = dataset.solvent_indices[row_indices].T  # (column_count, batch_size)
        solute_indices = dataset.solute_indices[row_indices]
        solutes = self._encode_molecules(
            self.solute_encoder, dataset.solutes, solute_indices, mean=False
        )
        solvents = self._encode_molecules(
            self.solvent_encoder, dataset.solvents, phases.clip(0).ravel(), mean=True
        )
        if dataset.cosolvent_fractions is not None:
            first, *others, cosolvents = solvents.split(len(row_indices))
            fractions = dataset.cosolvent_fractions[row_indices, None].to(solvents.dtype)
            solvents, phases = torch.cat([first.lerp(cosolvents, fractions), *others]), phases[:-1]
        temperatures = dataset.scaled_temperatures[row_indices, None].to(solutes.dtype)
        shared_inputs = torch.cat([solutes, temperatures], dim=1)
        hidden = torch.cat([shared_inputs.repeat(len(phases), 1), solvents], dim=1)
        *hidden_layers, output_layer = self.head
        for layer in hidden_layers:
            hidden = layer(hidden)
        with torch.autocast("cpu", enabled=False):  # bfloat16 would round 20 kcal/mol to 0.1
            outputs = output_layer(hidden.float()).view(phases.shape)
            predicted = self.architecture.output_scale * outputs * torch.from_numpy(phases >= 0)
        return predicted[0] - predicted[1:].sum(dim=0)
