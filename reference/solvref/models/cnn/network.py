"""The architecture of Conn et al.'s network."""

import numpy as np

from solvref.backend import keras

SFED_POINT_COUNT = 160


def build_network(rng: np.random.RandomState) -> keras.Sequential:
    """Build and compile the network, with Keras's default weight initialisation.

    Parameters
    ----------
    rng : RandomState
        The source of the initialisers' seeds.

    Returns
    -------
    Sequential
        A model from (row_count, 160) to (row_count, 1).
    """

    def create_initialiser() -> keras.Initializer:
        return keras.initializers.GlorotUniform(int(rng.randint(2**31 - 1)))

    layers = [keras.Input((SFED_POINT_COUNT,)), keras.layers.Reshape((SFED_POINT_COUNT, 1))]
    for _ in range(3):
        layers += [
            keras.layers.Conv1D(
                32, 3, strides=2, activation="relu", kernel_initializer=create_initialiser()
            ),
            keras.layers.MaxPooling1D(2),
            keras.layers.BatchNormalization(),
        ]
    layers.append(keras.layers.Flatten())
    layers += [
        keras.layers.Dense(units, "relu", kernel_initializer=create_initialiser())
        for units in (64, 32, 16)
    ]
    network = keras.Sequential(
        [*layers, keras.layers.Dense(1, kernel_initializer=create_initialiser())]
    )
    network.compile(keras.optimizers.Adam(1e-3), loss="mean_squared_error")
    network.optimizer.build(network.trainable_variables)  # or Keras warns on loading a pickle
    return network
