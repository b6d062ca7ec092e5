"""A network with one hidden layer and a linear skip connection."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

ACTIVATIONS = ("tanh", "logistic")


class NetworkInputs(NamedTuple):
    """The inputs of a `Network`. Each array includes a column of ones, and sets the precision.

    Attributes
    ----------
    hidden : ndarray of shape (row_count, input_count)
        The inputs of the hidden layer.
    linear : ndarray of shape (row_count, linear_input_count)
        The inputs of the skip connection.
    """

    hidden: np.ndarray
    linear: np.ndarray

    def select_rows(self, indices: np.ndarray) -> NetworkInputs:
        """Return the inputs of a subset of the rows.

        Parameters
        ----------
        indices : ndarray of shape (subset_size,)
            The row indices.
        """
        return NetworkInputs(self.hidden[indices], self.linear[indices])


class Jacobian(NamedTuple):
    """The derivatives of the outputs with respect to the weights, in factored form.

    Row n of the Jacobian J is ``[unit_gradients[n] ⊗ inputs[n], output_inputs[n]]``.

    Attributes
    ----------
    unit_gradients : ndarray of shape (row_count, width)
        The derivatives of the output with respect to each hidden unit's pre-activation.
    inputs : ndarray of shape (row_count, input_count)
        The inputs of the hidden layer.
    output_inputs : ndarray of shape (row_count, width + linear_input_count)
        The values that the output layer's weights multiply.
    """

    unit_gradients: np.ndarray
    inputs: np.ndarray
    output_inputs: np.ndarray

    def matvec(self, weights: np.ndarray) -> np.ndarray:
        """Compute J w, of shape (row_count,).

        Parameters
        ----------
        weights : ndarray of shape (weight_count,)
            The vector w.
        """
        hidden_weights, output_weights = np.split(weights, [-self.output_inputs.shape[1]])
        sums = self.inputs @ hidden_weights.reshape(self.unit_gradients.shape[1], -1).T
        hidden_part = np.einsum("nu,nu->n", self.unit_gradients, sums)
        return hidden_part + self.output_inputs @ output_weights

    def rmatvec(self, residuals: np.ndarray) -> np.ndarray:
        """Compute Jᵀ r, of shape (weight_count,).

        Parameters
        ----------
        residuals : ndarray of shape (row_count,)
            The vector r.
        """
        hidden_part = self.unit_gradients.T @ (self.inputs * residuals[:, None])
        return np.concatenate([hidden_part.ravel(), residuals @ self.output_inputs])

    def build_transpose(self) -> np.ndarray:
        """Build Jᵀ, of shape (weight_count, row_count), so that products read contiguous memory."""
        (row_count, width), input_count = self.unit_gradients.shape, self.inputs.shape[1]
        hidden_weight_count = width * input_count
        weight_count = hidden_weight_count + self.output_inputs.shape[1]
        transpose = np.empty((weight_count, row_count), self.unit_gradients.dtype)
        hidden_block = transpose[:hidden_weight_count].reshape(width, input_count, row_count)
        np.multiply(self.unit_gradients.T.copy()[:, None], self.inputs.T.copy(), out=hidden_block)
        transpose[hidden_weight_count:] = self.output_inputs.T
        return transpose


@dataclass(frozen=True, slots=True)
class Network:
    """An immutable network with one output.

    Attributes
    ----------
    width : int
        The number of hidden units.
    activation : {"tanh", "logistic"}
        Their activation function.
    weights : ndarray of shape (weight_count,)
        The flattened (width, input_count) weights of the hidden layer, then the output weights of
        the hidden units, then those of the skip connection.
    """

    width: int
    activation: str
    weights: np.ndarray

    @classmethod
    def from_random_weights(
        cls, width: int, activation: str, inputs: NetworkInputs, rng: np.random.Generator
    ) -> Self:
        """Initialise a network whose units are unsaturated and whose output is near zero.

        Parameters
        ----------
        width : int
            The number of hidden units.
        activation : {"tanh", "logistic"}
            Their activation function.
        inputs : NetworkInputs
            Inputs of unit variance, which set the shapes and the precision.
        rng : Generator
            The source of the weights.
        """
        input_count = inputs.hidden.shape[1]
        gain = 1 if activation == "tanh" else 2
        weights = [
            rng.normal(0, gain / np.sqrt(input_count), width * input_count),
            rng.normal(0, 0.3 * gain / np.sqrt(width), width),
            np.zeros(inputs.linear.shape[1]),
        ]
        return cls(width, activation, np.concatenate(weights).astype(inputs.hidden.dtype))

    def apply_step(self, step: np.ndarray) -> Self:
        """Return a copy with updated weights.

        Parameters
        ----------
        step : ndarray of shape (weight_count,)
            The change of the weights.
        """
        return replace(self, weights=self.weights + step)

    def _compute_hidden_layer(
        self, inputs: NetworkInputs
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the activations (row_count, width), their output weights and the skip weights."""
        hidden_weight_count = self.width * inputs.hidden.shape[1]
        hidden_weights, output_weights, linear_weights = np.split(
            self.weights, [hidden_weight_count, hidden_weight_count + self.width]
        )
        sums = inputs.hidden @ hidden_weights.reshape(self.width, -1).T
        # The logistic function is computed from tanh, which is vectorised and cannot overflow.
        units = np.tanh(sums) if self.activation == "tanh" else 0.5 + 0.5 * np.tanh(0.5 * sums)
        return units, output_weights, linear_weights

    def predict(self, inputs: NetworkInputs) -> np.ndarray:
        """Compute the outputs, of shape (row_count,).

        Parameters
        ----------
        inputs : NetworkInputs
            The inputs of each row.
        """
        units, output_weights, linear_weights = self._compute_hidden_layer(inputs)
        # With five columns, OpenBLAS on AVX-512 can raise this flag though every number is finite.
        with np.errstate(invalid="ignore"):
            return units @ output_weights + inputs.linear @ linear_weights

    def compute_jacobian(self, inputs: NetworkInputs, row_scales: np.ndarray) -> Jacobian:
        """Compute the Jacobian of the outputs with respect to the weights.

        Parameters
        ----------
        inputs : NetworkInputs
            The inputs of each row.
        row_scales : ndarray of shape (row_count,)
            A factor on each row of the Jacobian.
        """
        units, output_weights, _ = self._compute_hidden_layer(inputs)
        derivatives = 1 - units * units if self.activation == "tanh" else units * (1 - units)
        output_inputs = np.hstack([units, inputs.linear]) * row_scales[:, None]
        unit_gradients = derivatives * output_weights * row_scales[:, None]
        return Jacobian(unit_gradients, inputs.hidden, output_inputs)
