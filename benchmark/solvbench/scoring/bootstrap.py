"""Confidence intervals over the choice of molecules and over the seed.

Rows that share a molecule have correlated errors, so whole clusters are resampled. Every metric is
a function of a few sums over rows, which makes a resample a weighted sum over clusters.

Runs are too few to resample, and they are crossed with the clusters: the variance between runs and
the bootstrap's variance both contain the interaction of the two. `_add_seed_variance` counts it
once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from solvbench.entries.entry import Interval, Intervals

RESAMPLE_COUNT = 2000
_BLOCK_SIZE = 100  # resamples per draw, which bounds the memory
_RESAMPLES = slice(1, 1 + RESAMPLE_COUNT)
_ROUNDING_TOLERANCE = 1e-12


class SeedVariance(NamedTuple):
    """The variance that the seed adds to a mean over runs.

    Attributes
    ----------
    total : float
        The sample variance between the runs, divided by their number.
    interaction : float
        The part of the bootstrap's variance that comes from runs that differ on single clusters.
    degrees_of_freedom : int
        The number of runs, minus 1.
    """

    total: float
    interaction: float
    degrees_of_freedom: int


@dataclass(frozen=True, eq=False)
class ResampledStatistic:
    """A statistic of one or more sets of runs. Subtracting two of them pairs their resamples.

    Attributes
    ----------
    values : ndarray of shape (1 + RESAMPLE_COUNT + cluster_count,)
        Its value in the sample, in each resample, and without each cluster.
    seed_variances : tuple of SeedVariance
        One item for each independent set of two or more runs.
    cluster_weights : ndarray of shape (cluster_count,)
        The relative size of each cluster.
    """

    values: np.ndarray
    seed_variances: tuple[SeedVariance, ...]
    cluster_weights: np.ndarray

    @classmethod
    def from_runs(cls, run_values: np.ndarray, cluster_weights: np.ndarray) -> Self:
        """Average a statistic over runs.

        Parameters
        ----------
        run_values : ndarray of shape (run_count, 1 + RESAMPLE_COUNT + cluster_count)
            Each run's statistic, in the layout of `values`.
        cluster_weights : ndarray of shape (cluster_count,)
            The relative size of each cluster.

        Returns
        -------
        ResampledStatistic
        """
        return cls(run_values.mean(axis=0), estimate_seed_variances([run_values]), cluster_weights)

    def __sub__(self, other: Self) -> Self:
        differences = self.values - other.values
        # BLAS may round equal sums differently, and equal predictions must differ by exactly 0.
        differences[np.abs(differences) <= _ROUNDING_TOLERANCE * np.abs(self.values)] = 0
        # Equal values are the same runs, and not two independent sets of them.
        is_same = not np.nan_to_num(differences).any()
        seed_variances = () if is_same else self.seed_variances + other.seed_variances
        return type(self)(differences, seed_variances, self.cluster_weights)

    def compute_interval(
        self, *, correct_skew: bool = False, limits: tuple[float, float] = (-np.inf, np.inf)
    ) -> Interval:
        """Compute the 95% interval.

        Plain percentiles are too narrow where clusters are few, or a few hold most rows, so
        Student's t at Kish's effective number of clusters replaces 1.96 (Hesterberg's expanded
        percentiles).

        Parameters
        ----------
        correct_skew : bool
            Apply Efron's BCa correction, which a function of squared errors needs.
        limits : tuple of float
            The lowest and the highest value that the statistic can have.

        Returns
        -------
        Interval
        """
        estimate, weights = self.values[0], self.cluster_weights.astype(float)
        resampled, jackknife = (
            values[np.isfinite(values)] for values in np.split(self.values[1:], [RESAMPLE_COUNT])
        )
        effective_count = max(weights.sum() ** 2 / (weights**2).sum(), 2)
        expansion = np.sqrt(effective_count / (effective_count - 1))
        z = expansion * special.stdtrit(effective_count - 1, [0.025, 0.975])
        if correct_skew:
            z = _apply_bca_correction(z, estimate, resampled, jackknife)
        bounds = np.interp(special.ndtr(z), np.linspace(0, 1, len(resampled)), np.sort(resampled))
        if self.seed_variances:
            distances = _add_seed_variance(
                bounds - estimate, resampled.var(), effective_count, self.seed_variances
            )
            bounds = np.clip(estimate + distances * [-1, 1], *limits)
        return Interval(low=float(bounds[0]), high=float(bounds[1]))


def compute_intervals(
    observed: np.ndarray, predicted: np.ndarray, clusters: ArrayLike
) -> Intervals | None:
    """Compute the 95% interval of each metric's mean over runs.

    Parameters
    ----------
    observed : ndarray of shape (row_count,)
        Finite labels.
    predicted : ndarray of shape (row_count,) or (run_count, row_count)
        Finite predictions, in the same unit.
    clusters : array-like of shape (row_count,)
        The cluster of each row.

    Returns
    -------
    Intervals or None
        None if there is only one cluster.
    """
    cluster_codes = _encode_clusters(clusters)
    if cluster_codes.max() == 0:
        return None
    errors = np.atleast_2d(predicted) - observed
    centred_labels = observed - observed.mean()
    columns = np.vstack([errors, errors**2, abs(errors), centred_labels, centred_labels**2])
    means = resample_means(columns, cluster_codes)
    bias, mse, mue = np.split(means[:-2], 3)
    label_variance = means[-1] - means[-2] ** 2
    r2 = 1 - mse / np.where(label_variance > 1e-12, label_variance, np.nan)
    cluster_sizes = np.bincount(cluster_codes)

    def compute_interval(
        run_values: np.ndarray, limits: tuple[float, float] = (0, np.inf), correct_skew: bool = True
    ) -> Interval:
        statistic = ResampledStatistic.from_runs(run_values, cluster_sizes)
        return statistic.compute_interval(correct_skew=correct_skew, limits=limits)

    return Intervals(
        r2=compute_interval(r2, (-np.inf, 1)) if np.isfinite(r2[0, 0]) else None,
        rmse=compute_interval(np.sqrt(mse)),
        bias=compute_interval(bias, (-np.inf, np.inf), correct_skew=False),
        sdep=compute_interval(np.sqrt(np.maximum(mse - bias**2, 0))),
        mue=compute_interval(mue),
    )


def compute_difference_intervals(
    observed: np.ndarray, first: np.ndarray, second: np.ndarray, clusters: ArrayLike
) -> dict[str, Interval] | None:
    """Compute paired 95% intervals of the first model's metrics minus the second's.

    Parameters
    ----------
    observed : ndarray of shape (row_count,)
        The labels.
    first, second : ndarray of shape (row_count,) or (run_count, row_count)
        The two models' finite predictions, in the labels' unit. Their run counts may differ.
    clusters : array-like of shape (row_count,)
        The cluster of each row.

    Returns
    -------
    dict of str to Interval, or None
        The intervals of ``"rmse"`` and ``"mue"``; None if there is only one cluster.
    """
    first_metrics = resample_error_metrics(observed, first, clusters)
    second_metrics = resample_error_metrics(observed, second, clusters)
    if not (first_metrics and second_metrics):
        return None
    return {
        name: (first_metrics[name] - second_metrics[name]).compute_interval()
        for name in first_metrics
    }


def resample_error_metrics(
    observed: np.ndarray, predicted: np.ndarray, clusters: ArrayLike
) -> dict[str, ResampledStatistic] | None:
    """Resample one model's RMSE and MUE, once for all comparisons on the same rows.

    Parameters
    ----------
    observed, predicted, clusters
        As for `compute_intervals`.

    Returns
    -------
    dict of str to ResampledStatistic, or None
        ``"rmse"`` and ``"mue"``; None if there is only one cluster.
    """
    cluster_codes = _encode_clusters(clusters)
    if cluster_codes.max() == 0:
        return None
    errors = np.abs(np.atleast_2d(predicted) - observed)
    mse, mue = np.split(resample_means(np.vstack([errors**2, errors]), cluster_codes), 2)
    return {
        name: ResampledStatistic.from_runs(run_values, np.bincount(cluster_codes))
        for name, run_values in {"rmse": np.sqrt(mse), "mue": mue}.items()
    }


def resample_means(
    columns: np.ndarray, cluster_codes: np.ndarray, cluster_count: int = 0
) -> np.ndarray:
    """Compute each column's mean in the sample, in each resample, and without each cluster.

    Parameters
    ----------
    columns : ndarray of shape (column_count, row_count)
        The values of each row.
    cluster_codes : ndarray of int, of shape (row_count,)
        The cluster of each row, from 0.
    cluster_count : int
        The number of clusters to draw from, if some have no row here. Calls with the same count
        use the same resamples.

    Returns
    -------
    ndarray of shape (column_count, 1 + RESAMPLE_COUNT + cluster_count)
        NaN where no row is left.
    """
    cluster_sizes = np.bincount(cluster_codes, minlength=cluster_count)
    cluster_sums = np.array([np.bincount(cluster_codes, row, cluster_count) for row in columns])
    totals = cluster_sums.sum(axis=1, keepdims=True)
    sums_and_sizes = np.column_stack([*cluster_sums, cluster_sizes])
    blocks = _draw_cluster_counts(len(cluster_sizes))
    resampled = np.vstack([counts.astype(float) @ sums_and_sizes for counts in blocks]).T
    with np.errstate(invalid="ignore"):
        jackknife_means = (totals - cluster_sums) / (cluster_sizes.sum() - cluster_sizes)
        resampled_means = resampled[:-1] / resampled[-1]
    return np.hstack([totals / cluster_sizes.sum(), resampled_means, jackknife_means])


def estimate_seed_variances(run_sets: Sequence[np.ndarray]) -> tuple[SeedVariance, ...]:
    """Estimate the variance of the mean of each set of runs.

    Parameters
    ----------
    run_sets : sequence of ndarray of shape (run_count, 1 + RESAMPLE_COUNT + cluster_count)
        Each run's statistic, in the layout of `resample_means`.

    Returns
    -------
    tuple of SeedVariance
        Without the sets of one run, or of equal runs.
    """
    variances = []
    for run_values in run_sets:
        run_count, estimates = len(run_values), run_values[:, 0]
        if np.ptp(estimates) > _ROUNDING_TOLERANCE:
            deviations = (run_values - run_values.mean(axis=0))[:, _RESAMPLES]
            interaction = np.nanvar(deviations, axis=1).mean() / (run_count - 1)
            total = estimates.var(ddof=1) / run_count
            variances.append(SeedVariance(total, interaction, run_count - 1))
    return tuple(variances)


def _add_seed_variance(
    distances: np.ndarray,
    bootstrap_variance: float,
    effective_cluster_count: float,
    seed_variances: Sequence[SeedVariance],
) -> np.ndarray:
    """Extend the two `distances` from an estimate to its bootstrap bounds, to cover the seed.

    The variance is that between runs, plus the part of the bootstrap's that all runs share. Each
    has its own degrees of freedom, which Satterthwaite's formula combines. The shared part keeps
    the asymmetry of the bootstrap's bounds.
    """
    totals, interactions, seed_degrees = np.array(seed_variances).T
    shared_variance = max(bootstrap_variance - interactions.sum(), 0)
    shared_fraction = shared_variance / bootstrap_variance if shared_variance else 0
    cluster_degrees = effective_cluster_count - 1
    variances = np.append(totals, shared_variance * effective_cluster_count / cluster_degrees)
    degrees = variances.sum() ** 2 / np.sum(variances**2 / np.append(seed_degrees, cluster_degrees))
    combined_t, cluster_t = special.stdtrit([degrees, cluster_degrees], 0.975)
    added_square = combined_t**2 * variances.sum() - cluster_t**2 * variances[-1]
    return np.sqrt(np.maximum(shared_fraction * distances**2 + added_square, 0))


def _encode_clusters(clusters: ArrayLike) -> np.ndarray:
    return np.unique(np.asarray(clusters), return_inverse=True)[1]


@lru_cache(maxsize=32)  # All entries of a task use the same resamples.
def _draw_cluster_counts(cluster_count: int) -> list[np.ndarray]:
    """Draw each cluster's multiplicity, in blocks of shape (_BLOCK_SIZE, cluster_count).

    A multiplicity is approximately Poisson with mean 1, so it fits in a byte.
    """
    # NumPy freezes RandomState's stream, unlike Generator's, so any release can verify an entry.
    random_state = np.random.RandomState(0)
    shape = _BLOCK_SIZE, cluster_count
    offsets = cluster_count * np.arange(_BLOCK_SIZE)[:, None]
    blocks = []
    for _ in range(RESAMPLE_COUNT // _BLOCK_SIZE):
        indices = random_state.randint(cluster_count, size=shape, dtype=np.int32) + offsets
        counts = np.bincount(indices.ravel(), minlength=_BLOCK_SIZE * cluster_count)
        blocks.append(counts.astype(np.uint8).reshape(shape))
    return blocks


def _apply_bca_correction(
    z: np.ndarray, estimate: float, resampled: np.ndarray, jackknife: np.ndarray
) -> np.ndarray:
    """Correct the normal quantiles `z` for bias and skew (Efron's BCa).

    Squared errors need this. For a signed statistic it adds more noise than it removes.
    """
    # Ties count half, within a tolerance, so that rounding errors cannot move the interval.
    quantile = (np.mean(resampled < estimate - 1e-10) + np.mean(resampled < estimate + 1e-10)) / 2
    z0 = special.ndtri(np.clip(quantile, 1 / RESAMPLE_COUNT, 1 - 1 / RESAMPLE_COUNT))
    influence = jackknife.mean() - jackknife if jackknife.size else jackknife
    sum_of_squares = np.sum(influence**2)
    acceleration = 0.0
    if sum_of_squares > 1e-20:
        acceleration = np.sum(influence**2 * influence) / (6 * sum_of_squares**1.5)
    # Beyond the formula's pole, the limit is the most extreme resample.
    return z0 + (z0 + z) / np.maximum(1 - acceleration * (z0 + z), 1e-6)
