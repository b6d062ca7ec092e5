"""An ensemble of small networks as one Keras model, and its training in one traced loop."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from solvref.backend import keras, tf, use_cpu_device

_BATCHES_PER_EPOCH = 32
_MIN_BATCH_SIZE = 24
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.3
_HUBER_DELTA = 0.5  # kcal/mol
_INPUT_NOISE = 0.3  # the half-width of the uniform noise on the scaled inputs in training
_SLOPE_WEIGHT = 3.0  # differences within a series are more accurate than its mean
_SLOPE_PENALTY = 0.002  # shrinks to the linear path's slope if the labels span few temperatures
_PREDICTION_BATCH_SIZE = 8192  # groups


@keras.saving.register_keras_serializable("solvref")
class Ensemble(keras.Model):
    """Networks that map an atom group to its contribution to ΔG at 298 K and to the slope of ΔG.

    Parameters
    ----------
    feature_count : int
        The number of inputs per group.
    width : int
        The number of units in each of the two hidden layers.
    member_count : int
        The number of networks.
    seed : int
        The seed of the initial weights.

    Attributes
    ----------
    gas_offset : Variable of shape (member_count, 1, 2)
        The constant that is added for a row from the gas.
    """

    def __init__(self, feature_count: int, width: int, member_count: int, seed: int) -> None:
        super().__init__()
        self.arguments = {
            "feature_count": feature_count,
            "width": width,
            "member_count": member_count,
            "seed": seed,
        }
        rng = np.random.default_rng(seed)
        self.kernels, self.biases = [], []
        for input_count, output_count in pairwise([feature_count, width, width]):
            kernel = self._add_zero_weight(member_count, input_count, output_count)
            kernel.assign(rng.normal(0, input_count**-0.5, kernel.shape))
            self.kernels.append(kernel)
            self.biases.append(self._add_zero_weight(member_count, 1, output_count))
        self.output_kernel = self._add_zero_weight(member_count, width, 2)
        self.output_bias = self._add_zero_weight(member_count, 1, 2)
        self.gas_offset = self._add_zero_weight(member_count, 1, 2)
        self.built = True

    def get_config(self) -> dict[str, int]:
        """Return the constructor's arguments, for Keras's serialisation."""
        return dict(self.arguments)

    def _add_zero_weight(self, *shape: int) -> keras.Variable:
        return self.add_weight(shape=shape, initializer="zeros")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        """Compute the outputs, of shape (member_count, group_count, 2).

        Parameters
        ----------
        inputs : Tensor of shape (group_count, feature_count)
            Scaled features.
        """
        hidden = inputs[None]
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            hidden = tf.nn.silu(tf.matmul(hidden, kernel) + bias)
        return (tf.matmul(hidden, self.output_kernel) + self.output_bias) / 2

    def predict_contributions(self, inputs: np.ndarray) -> np.ndarray:
        """Run the networks in batches.

        Parameters
        ----------
        inputs : ndarray of shape (group_count, feature_count)
            Scaled features.

        Returns
        -------
        ndarray of shape (group_count, member_count, 2)
            The contributions to ΔG at 298 K and to its slope, in kcal/mol.
        """
        batches = np.split(inputs, range(0, len(inputs), _PREDICTION_BATCH_SIZE)[1:])
        with use_cpu_device():
            outputs = [self(batch).numpy() for batch in batches]
        return np.concatenate(outputs, axis=1, dtype=float).swapaxes(0, 1)


class _Muon(keras.optimizers.Optimizer):
    """Momentum with an approximately orthogonalised step (K. Jordan and others, 2024).

    Keras's version takes single matrices, while these are stacked: (members, inputs, outputs).
    """

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self.momenta = [self.add_variable_from_reference(variable) for variable in variables]

    def update_step(
        self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor
    ) -> None:
        momentum = self.momenta[self._get_variable_index(variable)]
        self.assign(momentum, 0.9 * momentum + gradient)
        step = tf.math.l2_normalize(0.9 * momentum + gradient, [1, 2], 1e-14)
        for _ in range(3):  # Newton–Schulz iteration, with the authors' coefficients
            gram = tf.matmul(step, step, transpose_a=True)
            step = 3.4445 * step + step @ (2.0315 * gram @ gram - 4.775 * gram)
        self.assign_sub(variable, 0.2 * variable.shape[-1] ** 0.5 * learning_rate * step)


class SeriesTargets(NamedTuple):
    """The training targets of each temperature series. Each array has shape (series_count,).

    Attributes
    ----------
    mean : ndarray
        The mean of the series' labels, in kcal/mol.
    tau_mean : ndarray
        The mean of its temperature coordinate τ.
    trend : ndarray
        The least-squares slope of the labels in τ, times `tau_norm`.
    tau_norm : ndarray
        The Euclidean norm of the deviations of τ from its mean.
    is_from_gas : ndarray
        Whether the series has no ``solvent2``.
    """

    mean: np.ndarray
    tau_mean: np.ndarray
    trend: np.ndarray
    tau_norm: np.ndarray
    is_from_gas: np.ndarray


def train_ensemble(
    ensemble: Ensemble,
    inputs: np.ndarray,
    group_counts: csr_array,
    targets: SeriesTargets,
    training_mask: np.ndarray,
    epochs: int,
    rng: np.random.RandomState,
) -> None:
    """Train all members of an ensemble in place.

    Parameters
    ----------
    ensemble : Ensemble
        The networks.
    inputs : ndarray of shape (group_count, feature_count)
        Scaled features.
    group_counts : csr_array of shape (series_count, group_count)
        The signed number of times that each group occurs in each series.
    targets : SeriesTargets
        The residuals of the linear path.
    training_mask : ndarray of shape (series_count, member_count)
        Whether each member is trained on each series.
    epochs : int
        The number of passes over the series.
    rng : RandomState
        The source of the shuffling and of the input noise.
    """
    series_count = len(training_mask)
    batch_size = min(max(series_count // _BATCHES_PER_EPOCH, _MIN_BATCH_SIZE), series_count)
    step_count = epochs * series_count // batch_size
    order = np.concatenate([rng.permutation(series_count) for _ in range(epochs)])
    order = order[: step_count * batch_size]
    noise_seed = rng.randint(2**31 - 1)
    optimisers = _build_optimisers(ensemble, step_count)

    def run_training(
        features: tf.Tensor,
        group_indices: tf.Tensor,
        multiplicities: tf.Tensor,
        segment_ids: tf.Tensor,
        batch_offsets: tf.Tensor,
        targets_by_step: tf.Tensor,
        mask_by_step: tf.Tensor,
    ) -> None:
        def run_step(step: tf.Tensor) -> list[tf.Tensor]:
            batch = slice(batch_offsets[step], batch_offsets[step + 1])
            batch_inputs = tf.gather(features, group_indices[batch])
            batch_inputs += tf.random.stateless_uniform(
                tf.shape(batch_inputs), [noise_seed, step], -_INPUT_NOISE, _INPUT_NOISE
            )
            with tf.GradientTape() as tape:
                outputs = tf.transpose(ensemble.call(batch_inputs), [1, 0, 2])
                contributions = outputs * multiplicities[batch, None, None]
                sums = tf.math.unsorted_segment_sum(contributions, segment_ids[batch], batch_size)
                batch_targets = SeriesTargets(*tf.unstack(targets_by_step[step, ..., None], axis=1))
                losses = _compute_losses(sums, ensemble.gas_offset, batch_targets)
                loss = tf.reduce_sum(losses * mask_by_step[step]) / batch_size
            gradient_lists = tape.gradient(loss, [variables for _, variables in optimisers])
            for (optimiser, variables), gradients in zip(optimisers, gradient_lists, strict=True):
                optimiser.apply(gradients, variables)
            return [step + 1]

        tf.while_loop(lambda step: step < step_count, run_step, [0], parallel_iterations=1)

    def split_by_step(array: np.ndarray) -> np.ndarray:
        return array[order].reshape(step_count, batch_size, -1).astype(np.float32)

    # The CSR arrays list every step's groups consecutively, so a batch is a slice of them.
    ordered_counts = group_counts[order]
    indices_in_batch = np.arange(len(order), dtype=np.int32) % batch_size
    arrays = [
        inputs,
        ordered_counts.indices,
        ordered_counts.data.astype(np.float32),
        np.repeat(indices_in_batch, np.diff(ordered_counts.indptr)),
        ordered_counts.indptr[::batch_size],
        split_by_step(np.column_stack(targets)),
        split_by_step(training_mask),
    ]
    tensors = [tf.constant(array) for array in arrays]
    # No XLA or bfloat16: they are no faster on a CPU.
    tf.function(run_training, autograph=False).get_concrete_function(*tensors)(*tensors)


def _build_optimisers(
    ensemble: Ensemble, step_count: int
) -> list[tuple[keras.optimizers.Optimizer, list[keras.Variable]]]:
    """Pair Muon with the hidden layers' kernels, and AdamW with all other variables."""
    warmup_steps = step_count // 20
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0,
        step_count - warmup_steps,
        warmup_target=_LEARNING_RATE,
        warmup_steps=max(warmup_steps, 1),
    )
    other_variables = [
        *ensemble.biases,
        ensemble.output_kernel,
        ensemble.output_bias,
        ensemble.gas_offset,
    ]
    optimisers = [
        (_Muon(schedule, weight_decay=_WEIGHT_DECAY), list(ensemble.kernels)),
        (keras.optimizers.AdamW(schedule, _WEIGHT_DECAY, beta_2=0.99), other_variables),
    ]
    for optimiser, variables in optimisers:
        optimiser.build(variables)
    return optimisers


def _compute_losses(
    sums: tf.Tensor, gas_offset: keras.Variable, targets: SeriesTargets
) -> tf.Tensor:
    """Map `sums` (series, members, 2) and `targets` (series, 1) to losses (series, members)."""
    intercept, slope = tf.unstack(sums + targets.is_from_gas[..., None] * gas_offset[:, 0], axis=2)
    # An error of the mean is no evidence about the slope: laboratories differ in both at once.
    mean_errors = intercept + tf.stop_gradient(slope) * targets.tau_mean - targets.mean
    trend_errors = _SLOPE_WEIGHT * (slope * targets.tau_norm - targets.trend)
    penalty = _SLOPE_PENALTY * (_SLOPE_WEIGHT * slope) ** 2 / 2
    return _compute_huber_loss(mean_errors) + _compute_huber_loss(trend_errors) + penalty


def _compute_huber_loss(errors: tf.Tensor) -> tf.Tensor:
    magnitudes = tf.abs(errors)
    clipped = tf.minimum(magnitudes, _HUBER_DELTA)
    return clipped * (magnitudes - clipped / 2)
