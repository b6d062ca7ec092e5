"""Principal components of each atom's sampled curves. The basis is fitted without labels."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY

from .curves import CURVES, SAMPLE_DISTANCES

TABLE_PATH = TABLES_DIRECTORY / "rism" / "basis.parquet"
COMPONENT_COUNT = 32
_MIN_RELATIVE_SCALE = 0.1  # of a curve's largest scale; samples inside the cores hardly vary


def _append_coulomb_curve(samples: np.ndarray, charges: np.ndarray) -> np.ndarray:
    """Add charge times potential as a curve; the shape is (atoms, curves, distances)."""
    curves = samples.reshape(-1, len(CURVES), len(SAMPLE_DISTANCES))
    coulomb = curves[:, [CURVES.index("potential")]] * charges[:, None, None]
    return np.concatenate([curves, coulomb], axis=1, dtype=np.float32)


def _standardise_curves(curves: np.ndarray, basis: pd.DataFrame) -> np.ndarray:
    """Standardise each sample, and apply asinh to compress the tails from hydrogen bonds."""
    centre, scale = basis[["centre", "scale"]].to_numpy(np.float32).T
    return np.arcsinh((curves.reshape(len(curves), len(basis)) - centre) / scale)


def fit_basis(samples: np.ndarray, charges: np.ndarray) -> pd.DataFrame:
    """Fit the standardisation and the principal axes.

    Parameters
    ----------
    samples : ndarray of shape (atom_count, len(CURVES) * len(SAMPLE_DISTANCES))
        The atoms' sampled curves.
    charges : ndarray of shape (atom_count,)
        In e.

    Returns
    -------
    DataFrame
        One row per ``curve`` and distance ``r``, with ``centre``, ``scale``, ``mean`` and the axes
        ``pc_1`` and following. ``attrs["variance_kept"]`` is the explained variance ratio.
    """
    curves = _append_coulomb_curve(samples, charges)
    scale = curves.std(axis=0, dtype=float)
    index = pd.MultiIndex.from_product(
        [[*CURVES, "coulomb"], SAMPLE_DISTANCES], names=["curve", "r"]
    )
    basis = index.to_frame(index=False).assign(
        centre=curves.mean(axis=0, dtype=float).ravel(),
        scale=np.maximum(scale, _MIN_RELATIVE_SCALE * scale.max(axis=1, keepdims=True)).ravel(),
    )
    component_count = min(COMPONENT_COUNT, len(curves))
    pca = PCA(component_count, svd_solver="covariance_eigh")
    pca.fit(_standardise_curves(curves, basis))
    axis_names = [f"pc_{number}" for number in range(1, component_count + 1)]
    basis = basis.assign(mean=pca.mean_).join(pd.DataFrame(pca.components_.T, columns=axis_names))
    basis.attrs = {"variance_kept": round(float(pca.explained_variance_ratio_.sum()), 4)}
    return basis


@cache
def read_basis() -> pd.DataFrame:
    """Read the stored result of `fit_basis`."""
    return parquet.read_parquet(TABLE_PATH)


def project_samples(samples: np.ndarray, charges: np.ndarray, basis: pd.DataFrame) -> pd.DataFrame:
    """Project sampled curves onto the principal axes.

    Parameters
    ----------
    samples, charges
        As for `fit_basis`.
    basis : DataFrame
        From `fit_basis` or `read_basis`.

    Returns
    -------
    DataFrame
        One row per atom, with the columns ``pc_1`` and following.
    """
    axes = basis.filter(like="pc_")
    standardised = _standardise_curves(_append_coulomb_curve(samples, charges), basis)
    centred = standardised - basis["mean"].to_numpy()
    return pd.DataFrame(centred @ axes.to_numpy(), columns=axes.columns)
