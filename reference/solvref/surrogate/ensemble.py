"""The trained ensemble: its file, and the encoding of molecules in ONNX Runtime."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from solvref.arrays import read_archive, write_archive
from solvref.extras import require_packages

from .auxiliary_features import compute_auxiliary_features
from .graphs import build_graphs, substitute_unsupported_atoms

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
PRETRAINING_DESCRIPTION = (
    "CombiSolv-QM: COSMO-RS values, for most of the tested solutes, solvents and elements too"
)
FEATURE_COUNT = 256
_KERNEL_LENGTH = 8  # of the kernel between solvents, in units of their median distance
_RIDGE_PENALTY = 1e-4
_MOLECULES_PER_CHUNK = 2048
_ATOMS_PER_BATCH = 600  # A batch's activations then fit into the CPU cache.

# The keys of the stored arrays.
_NETWORK_KEY_PREFIX = "network "
_PRINCIPAL_AXES_KEY = "axes"
_COORDINATE_SCALES_KEY = "metric"
_SOLVENT_COORDINATES_KEY = "places"
_SOLVENT_COEFFICIENTS_KEY = "coefficients"


class Encoding(NamedTuple):
    """The surrogate's representation of molecules.

    Attributes
    ----------
    vectors : ndarray of shape (molecule_count, network_count, rank)
        Each network's solute vector, in kcal/mol.
    features : ndarray of shape (molecule_count, FEATURE_COUNT)
        The principal components of the hidden layers, summed over the atoms.
    atom_counts : ndarray of float, of shape (molecule_count,)
        The number of heavy atoms.
    auxiliary_features : ndarray of shape (molecule_count, AUXILIARY_FEATURE_COUNT)
        The results of `compute_auxiliary_features`.
    """

    vectors: np.ndarray
    features: np.ndarray
    atom_counts: np.ndarray
    auxiliary_features: np.ndarray

    @property
    def solute_vectors(self) -> np.ndarray:
        """The mean of `vectors` over the networks. Its dot product with a solvent's is ΔG."""
        return self.vectors.mean(axis=1, dtype=float)

    def take(self, indices: Any) -> Self:
        """Select molecules by `indices`, which is any NumPy index of the first axis."""
        return type(self)(*(array[indices] for array in self))


class Surrogate:
    """An ensemble of networks for solutes, and a kernel interpolation for solvents.

    Parameters
    ----------
    networks : sequence of bytes
        The networks, as serialised ONNX models.
    parameters : dict of str to ndarray
        The arrays that `from_networks` fits, by their stored keys.
    """

    def __init__(self, networks: Sequence[bytes], parameters: dict[str, np.ndarray]) -> None:
        self.networks, self.parameters = list(networks), parameters
        self._preloaded: tuple[dict[str, int], Encoding] | None = None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.networks, self.parameters)  # Sessions cannot be pickled.

    @classmethod
    def from_networks(
        cls,
        networks: Sequence[bytes],
        hidden_width: int,
        solutes: Sequence[str],
        solvents: Sequence[str],
        solvent_vectors: np.ndarray,
    ) -> Self:
        """Fit the principal components and the solvents' interpolation for trained networks.

        Parameters
        ----------
        networks : sequence of bytes
            The networks, as serialised ONNX models.
        hidden_width : int
            The number of units in each hidden layer.
        solutes, solvents : sequence of str
            The SMILES that the networks were trained with.
        solvent_vectors : ndarray of shape (solvent_count, rank)
            The vectors of `solvents` in that training.

        Returns
        -------
        Surrogate
        """
        surrogate = cls(networks, parameters := {})
        solute_encoding = surrogate._run_networks(solutes)
        # The scaling gives equal weight to each hidden layer, and to molecules of each size.
        hidden = solute_encoding.features / np.sqrt(solute_encoding.atom_counts)[:, None]
        layer_variances = hidden.var(axis=0).reshape(-1, hidden_width).sum(axis=1)
        scale = (layer_variances**-0.5).repeat(hidden_width)
        axes = np.linalg.eigh((hidden * scale).T @ (hidden * scale))[1][:, ::-1][:, :FEATURE_COUNT]
        axes = scale[:, None] * axes * np.sign(axes.sum(axis=0))
        axes /= np.sqrt(np.square(hidden @ axes).sum(axis=1).mean())
        parameters[_PRINCIPAL_AXES_KEY] = axes.astype(np.float32)

        # A liquid's solute vector per atom describes the polarity of its surface.
        encoding = surrogate.encode(solvents)
        vector_spread = np.sqrt(solute_encoding.solute_vectors.std(axis=0))
        feature_scale, vector_scale = (
            1 / compute_median_distance(block / encoding.atom_counts[:, None])
            for block in (encoding.features.astype(float), encoding.solute_vectors / vector_spread)
        )
        scales = np.hstack(
            [np.full(FEATURE_COUNT, feature_scale), vector_scale / vector_spread, 0.5]
        )
        descriptors = _compute_solvent_descriptors(encoding)
        scales /= _KERNEL_LENGTH * compute_median_distance(descriptors * scales)
        coordinates = descriptors * scales
        kernel = np.exp(-compute_distances(coordinates, coordinates))
        kernel += _RIDGE_PENALTY * np.eye(len(kernel))
        parameters[_COORDINATE_SCALES_KEY] = scales
        parameters[_SOLVENT_COORDINATES_KEY] = coordinates
        parameters[_SOLVENT_COEFFICIENTS_KEY] = np.linalg.solve(
            kernel, solvent_vectors.astype(float)
        )
        return surrogate

    def save(self, path: Path, metadata: dict[str, Any]) -> None:
        """Write the ensemble to the ``.npz`` file `path`, with JSON-serialisable `metadata`."""
        network_arrays = {
            f"{_NETWORK_KEY_PREFIX}{index}": np.frombuffer(network, np.uint8)
            for index, network in enumerate(self.networks)
        }
        write_archive(path, network_arrays | self.parameters, metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the ensemble that `save` wrote to `path`."""
        arrays, _ = read_archive(path)
        network_keys = [key for key in arrays if key.startswith(_NETWORK_KEY_PREFIX)]
        return cls([arrays.pop(key).tobytes() for key in network_keys], arrays)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 hash of everything that determines an encoding."""
        parameter_bytes = [self.parameters[key].tobytes() for key in sorted(self.parameters)]
        return hashlib.sha256(b"".join(self.networks + parameter_bytes)).hexdigest()

    @property
    def rank(self) -> int:
        """The length of a solute's or a solvent's vector."""
        return int(self.parameters[_SOLVENT_COEFFICIENTS_KEY].shape[1])

    def preload(self, molecules: Iterable[str]) -> None:
        """Encode molecules now and keep them in memory, which each fold's process inherits.

        Parameters
        ----------
        molecules : iterable of str
            One or more valid SMILES.
        """
        indices = {smiles: index for index, smiles in enumerate(dict.fromkeys(molecules))}
        self._preloaded = indices, self.encode(list(indices))

    def encode(self, molecules: Sequence[str]) -> Encoding:
        """Run the networks on molecules.

        Parameters
        ----------
        molecules : sequence of str
            One or more valid SMILES.

        Returns
        -------
        Encoding

        Raises
        ------
        MissingDependencyError
            If ONNX Runtime is not installed.
        """
        if self._preloaded and self._preloaded[0].keys() >= set(molecules):
            indices, encoding = self._preloaded
            return encoding.take([indices[smiles] for smiles in molecules])
        chunks = []
        for start in range(0, len(molecules), _MOLECULES_PER_CHUNK):
            chunk = self._run_networks(molecules[start : start + _MOLECULES_PER_CHUNK])
            # In double precision, the rounded result does not depend on the chunk's size.
            features = chunk.features @ self.parameters[_PRINCIPAL_AXES_KEY].astype(float)
            chunks.append(chunk._replace(features=features.astype(np.float32)))
        return Encoding(*map(np.concatenate, zip(*chunks, strict=True)))

    def compute_solvent_vectors(self, encoding: Encoding) -> np.ndarray:
        """Interpolate the vectors of solvents between those of CombiSolv-QM's solvents.

        Parameters
        ----------
        encoding : Encoding
            The result of `encode` for the solvents.

        Returns
        -------
        ndarray of shape (solvent_count, rank)
        """
        coordinates = (
            _compute_solvent_descriptors(encoding) * self.parameters[_COORDINATE_SCALES_KEY]
        )
        distances = compute_distances(coordinates, self.parameters[_SOLVENT_COORDINATES_KEY])
        return np.exp(-distances) @ self.parameters[_SOLVENT_COEFFICIENTS_KEY]

    @cached_property
    def _sessions(self) -> list[Any]:
        require_packages(None, "onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # A session without a thread pool still works after the fork that isolates a fold.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return [
            onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            for network in self.networks
        ]

    def _run_networks(self, molecules: Sequence[str]) -> Encoding:
        """Encode `molecules`, with all hidden activations instead of their principal components."""
        structures = list(map(substitute_unsupported_atoms, molecules))
        atom_counts = [structure.GetNumAtoms() for structure in structures]
        indices_by_size = defaultdict(list)
        for index, atom_count in enumerate(atom_counts):
            indices_by_size[atom_count].append(index)
        output_order, outputs = [], []
        for atom_count, indices in indices_by_size.items():
            graphs = build_graphs([structures[index] for index in indices])
            inputs = {  # The keys are the names of the ONNX models' inputs.
                "atoms": graphs.atom_features,
                "relations": graphs.relations,
                "members": np.ones((len(indices), 1, atom_count), np.float32),
            }
            batch_size = max(1, _ATOMS_PER_BATCH // atom_count)
            for start in range(0, len(indices), batch_size):
                batch = {name: array[start : start + batch_size] for name, array in inputs.items()}
                results = zip(
                    *(session.run(None, batch) for session in self._sessions), strict=True
                )
                outputs.append([np.concatenate(arrays, axis=1) for arrays in results])
            output_order += indices
        vectors, hidden = (
            np.vstack(batches)[np.argsort(output_order)] for batches in zip(*outputs, strict=True)
        )
        return Encoding(
            vectors,
            hidden.reshape(len(molecules), -1),
            np.array(atom_counts, float),
            np.array(list(map(compute_auxiliary_features, molecules))),
        )


@cache
def load_pretrained_surrogate() -> Surrogate:
    """Load the ensemble that is distributed with the package, once per process."""
    return Surrogate.load(WEIGHTS_PATH)


def compute_distances(
    points: np.ndarray, other_points: np.ndarray, other_squared_norms: np.ndarray | None = None
) -> np.ndarray:
    """Compute Euclidean distances without SciPy, whose import takes longer than a prediction.

    Parameters
    ----------
    points : ndarray of shape (point_count, dimension_count)
    other_points : ndarray of shape (other_count, dimension_count)
    other_squared_norms : ndarray of shape (other_count,), optional
        The squared norms of `other_points`, if they are already known.

    Returns
    -------
    ndarray of shape (point_count, other_count)
    """
    if other_squared_norms is None:
        other_squared_norms = np.square(other_points).sum(axis=1)
    squares = (-2 * points) @ other_points.T
    squares += np.square(points).sum(axis=1)[:, None]
    squares += other_squared_norms
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def compute_median_distance(points: np.ndarray) -> float:
    """Compute the median Euclidean distance between two different points.

    Parameters
    ----------
    points : ndarray of shape (point_count, dimension_count)

    Returns
    -------
    float
    """
    return float(np.median(compute_distances(points, points)[np.triu_indices(len(points), 1)]))


def _compute_solvent_descriptors(encoding: Encoding) -> np.ndarray:
    """Concatenate the features and the solute vector, both per atom, and ln(atom count)."""
    counts = encoding.atom_counts[:, None]
    return np.hstack([encoding.features / counts, encoding.solute_vectors / counts, np.log(counts)])
