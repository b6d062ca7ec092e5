"""The paper's two stages: a search over architectures, and post-validation of the best."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp, ttest_ind

from .marquardt import TrainingSettings, train_network
from .network import Network, NetworkInputs

SPLIT_FRACTIONS = (0.60, 0.15, 0.25)  # training, validation and test
SIGNIFICANCE_LEVEL = 0.05
MIN_AGREEMENT = 0.8  # the fraction of repeats whose training and test errors must agree


def _split_indices(
    row_count: int, fractions: Sequence[float], rng: np.random.Generator
) -> list[np.ndarray]:
    boundaries = np.cumsum(fractions)[:-1] / np.sum(fractions) * row_count
    return np.split(rng.permutation(row_count), boundaries.round().astype(int))


def search_architectures(
    inputs: NetworkInputs,
    y: np.ndarray,
    architectures: Iterable[tuple[int, str]],
    restarts: int,
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Train each architecture from several random initialisations.

    Parameters
    ----------
    inputs : NetworkInputs
        The training rows.
    y : ndarray of shape (row_count,)
        Their labels.
    architectures : iterable of (int, str)
        The widths and activations to try.
    restarts : int
        The number of initialisations. Each has one validation split, shared by all architectures.
    settings : TrainingSettings
        The loss and the stopping rule.
    rng : Generator
        The source of the splits and the initial weights.

    Returns
    -------
    DataFrame
        Each trial's ``width``, ``activation``, trained ``network`` and validation ``mue``.
    """
    splits = [_split_indices(len(y), SPLIT_FRACTIONS[:2], rng) for _ in range(restarts)]
    trials = []
    for width, activation in architectures:
        for training_indices, validation_indices in splits:
            initial_network = Network.from_random_weights(width, activation, inputs, rng)
            network, mue = train_network(
                initial_network, inputs, y, training_indices, validation_indices, settings
            )
            trials.append((width, activation, network, mue))
    return pd.DataFrame(trials, columns=["width", "activation", "network", "mue"])


def post_validate(
    initial_networks: Sequence[Network],
    inputs: NetworkInputs,
    y: np.ndarray,
    repeats: int,
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> tuple[list[Network], float]:
    """Continue training each network in turn on a new random split, and test for overfitting.

    Parameters
    ----------
    initial_networks : sequence of Network
        The networks to continue from, which are cycled through.
    inputs : NetworkInputs
        The training rows.
    y : ndarray of shape (row_count,)
        Their labels.
    repeats : int
        The number of splits.
    settings : TrainingSettings
        The loss and the stopping rule.
    rng : Generator
        The source of the splits.

    Returns
    -------
    networks : list of Network
        One per repeat.
    agreement : float
        The fraction of them whose training and test errors agree in their mean (Welch's test) and
        in their distribution (Kolmogorov–Smirnov test).
    """
    networks, agreement_count = [], 0
    for initial_network in islice(cycle(initial_networks), repeats):
        training_indices, validation_indices, test_indices = _split_indices(
            len(y), SPLIT_FRACTIONS, rng
        )
        network, _ = train_network(
            initial_network, inputs, y, training_indices, validation_indices, settings
        )
        errors = (network.predict(inputs) - y).astype(float)
        samples = errors[training_indices], errors[test_indices]
        p_value = min(ttest_ind(*samples, equal_var=False).pvalue, ks_2samp(*samples).pvalue)
        networks.append(network)
        agreement_count += bool(p_value > SIGNIFICANCE_LEVEL)
    return networks, agreement_count / repeats
