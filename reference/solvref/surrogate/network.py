"""The message-passing network, in Keras. Prediction runs its ONNX export and never imports this.

Each atom gets a vector, and the solute's vector is their sum. ΔG is its dot product with the
solvent's vector. COSMO-RS has nearly this form, ∫ p(σ) μ(σ) dσ, and the sum makes ΔG extensive.
"""

from typing import Any

from solvref.backend import keras, tf
from solvref.extras import require_packages

from .graphs import CHANNEL_WEIGHTS

STATE_WIDTH = 96
MESSAGE_WIDTH = 128
HIDDEN_WIDTH = 160
MESSAGE_PASSING_STEPS = 3


class _EdgeWeights(keras.layers.Layer):
    """Maps relations (blocks, atoms, atoms) to weights (blocks, channels, atoms, atoms)."""

    def call(self, relations: Any) -> Any:
        weights = keras.ops.take(CHANNEL_WEIGHTS, relations, axis=0)
        return keras.ops.transpose(weights, (0, 3, 1, 2))


class _MessageAggregation(keras.layers.Layer):
    """Sums messages (blocks, atoms, width), with an equal slice of the width for each channel."""

    def call(self, messages: Any, edge_weights: Any) -> Any:
        ops, channel_count, width = keras.ops, CHANNEL_WEIGHTS.shape[1], messages.shape[-1]
        atom_count = ops.shape(messages)[1]
        by_channel = ops.reshape(messages, (-1, atom_count, channel_count, width // channel_count))
        sums = ops.matmul(edge_weights, ops.transpose(by_channel, (0, 2, 1, 3)))
        return ops.reshape(ops.transpose(sums, (0, 2, 1, 3)), (-1, atom_count, width))

    def compute_output_shape(self, messages_shape: Any) -> Any:
        return messages_shape


def build_network(atom_feature_count: int, rank: int) -> keras.Model:
    """Build an untrained network. It takes blocks of atoms, each with one or more molecules.

    Parameters
    ----------
    atom_feature_count : int
        The number of features of an atom.
    rank : int
        The length of a solute's vector.

    Returns
    -------
    keras.Model
        Its inputs are ``atoms`` (blocks, atoms, features), ``relations`` (blocks, atoms, atoms) and
        the 0/1 matrix ``members`` (blocks, molecules, atoms). Its outputs are each molecule's
        vector, and the concatenated activations of all hidden layers, summed over its atoms.
    """
    layers = keras.layers
    atoms = keras.Input((None, atom_feature_count), name="atoms")
    relations = keras.Input((None, None), dtype="int32", name="relations")
    membership = keras.Input((None, None), name="members")
    initialiser = keras.initializers.RandomNormal(stddev=0.4)
    state = layers.Dense(STATE_WIDTH, kernel_initializer=initialiser)(atoms)
    edge_weights, activations = _EdgeWeights()(relations), []
    for _ in range(MESSAGE_PASSING_STEPS):
        state = layers.RMSNormalization()(state)
        messages = _MessageAggregation()(layers.Dense(MESSAGE_WIDTH)(state), edge_weights)
        activations.append(
            layers.Dense(HIDDEN_WIDTH, "silu")(layers.concatenate([state, messages]))
        )
        state = state + layers.Dense(STATE_WIDTH)(activations[-1])
    activations.append(layers.Dense(HIDDEN_WIDTH, "silu")(state))
    sums = [keras.ops.matmul(membership, activation) for activation in activations]
    vectors = layers.Dense(rank, use_bias=False, kernel_initializer="zeros")(sums[-1])
    outputs = [vectors, keras.ops.concatenate(sums, axis=2)]
    return keras.Model([atoms, relations, membership], outputs)


def export_network(model: keras.Model) -> bytes:
    """Convert a network to ONNX.

    Parameters
    ----------
    model : keras.Model
        A result of `build_network`.

    Returns
    -------
    bytes
        The serialised ONNX model, whose inputs have the same names.
    """
    require_packages("cnn", "tf2onnx")
    import tf2onnx

    signature = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name) for tensor in model.inputs]
    function = tf.function(lambda *inputs: model(list(inputs)), autograph=False)
    return tf2onnx.convert.from_function(function, signature, opset=17)[0].SerializeToString()
