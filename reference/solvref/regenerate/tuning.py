"""The fit of `hybrid`'s hyperparameters, on the development rows only."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GroupKFold

import solvbench
import solvdata
from solvdata.constants import ROOM_TEMPERATURE, WATER
from solvdata.datasets import catalog
from solvdata.schema import DG, INPUT_COLUMNS
from solvref.models.hybrid import calibration, doubt, kernels, process
from solvref.models.hybrid.covariance import covariance, loads
from solvref.models.hybrid.rows import Rows, spelt
from solvref.models.hybrid.settings import Settings
from solvref.surrogate import compute_median_distance, load_pretrained_surrogate

INNER_FOLD_COUNT = 4
# Each kernel's length, in units of the median distance between the development molecules.
RELATIVE_KERNEL_LENGTHS = {
    "solute, similar vector": 1.0,
    "solute, similar atoms": 0.25,
    "liquid, similar vector": 2.0,
    "liquid, similar atoms": 1.0,
}
# The liquid kernels of each temperature basis function: ΔG (None for all), entropy, heat capacity.
_LIQUID_KERNELS_BY_BASIS = [
    None,
    ("any", "water", "vector", "similar vector", "similar atoms"),
    ("any", "water"),
]
_ITERATION_COUNT = 12
_OVERRELAXATION = 1.3  # The fixed-point iteration converges slowly, and is stable with this.


def load_development_rows() -> pd.DataFrame:
    """Load the training rows of Brouwer's fold 0, and PHYSPROP's rows, which no task tests.

    Excluded are the rows of the external tasks, and the solutes that are tested in fold 0 of
    ``brouwer/unseen-solute``, ``combisolv/unseen-solute`` or ``partition/external``.

    Returns
    -------
    DataFrame
        A task's training columns, and ``source``: ``combisolv``, ``brouwer`` or ``physprop``.
    """
    brouwer, combisolv, partition = (
        solvbench.get_task(name).folds[0]
        for name in ("brouwer/unseen-solute", "combisolv/unseen-solute", "partition/external")
    )
    rows = pd.concat([brouwer.train, partition.train.dropna(subset="solvent2")])
    tested_solutes = pd.concat(fold.test["solute"] for fold in (brouwer, combisolv, partition))
    rows = rows[~_get_groups(rows["solute"]).isin(_get_groups(tested_solutes))]
    external_folds = pd.concat(
        solvdata.load_folds(name)
        for name, task in catalog.TASKS.items()
        if name.endswith("/external") and task.quantity == DG
    )
    rows = rows[~rows["pair_id"].isin(external_folds["pair_id"][external_folds["test"]])]
    in_combisolv = rows["pair_id"].isin(solvdata.pairs("combisolv")["pair_id"])
    source = np.select(
        [rows["solvent2"].notna(), in_combisolv], ["physprop", "combisolv"], "brouwer"
    )
    rows = rows.assign(source=source, temperature=rows["temperature"].fillna(ROOM_TEMPERATURE))
    return rows.reset_index(drop=True)


def split_inner_folds(rows: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split rows into `INNER_FOLD_COUNT` folds by the solute's group.

    Parameters
    ----------
    rows : DataFrame
        Rows of the data sets.

    Returns
    -------
    list of tuple of ndarray
        The training and the validation indices of each fold.
    """
    splitter = GroupKFold(INNER_FOLD_COUNT, shuffle=True, random_state=0)
    return list(splitter.split(rows, groups=_get_groups(rows["solute"])))


def fit_inner_folds(
    model: BaseEstimator, rows: pd.DataFrame
) -> Iterator[tuple[BaseEstimator, pd.DataFrame]]:
    """Fit a clone of a model to each of `split_inner_folds`.

    Parameters
    ----------
    model : estimator
    rows : DataFrame
        Rows of the data sets, with ``dg`` in kcal/mol.

    Yields
    ------
    fitted_model : estimator
    validation_rows : DataFrame
    """
    for train_indices, validation_indices in split_inner_folds(rows):
        train_rows = rows.iloc[train_indices]
        fitted_model = clone(model).fit(train_rows.filter(INPUT_COLUMNS), train_rows["dg"])
        yield fitted_model, rows.iloc[validation_indices]


def encode_rows(table: pd.DataFrame) -> tuple[Rows, np.ndarray]:
    """Encode a table for the Gaussian process.

    Parameters
    ----------
    table : DataFrame
        Canonical rows, with ``dg`` in kcal/mol.

    Returns
    -------
    rows : Rows
    residuals : ndarray of shape (row_count,)
        The label minus the surrogate's prediction, in kcal/mol.
    """
    rows = Rows.of(spelt(table), load_pretrained_surrogate())
    return rows, table["dg"].to_numpy() - rows.imitated().mean(axis=1)


def build_initial_settings(rows: Rows) -> Settings:
    """Scale the kernels to the molecules of `rows`, and give all an equal share of the variance.

    Parameters
    ----------
    rows : Rows
        The encoded development rows.

    Returns
    -------
    Settings
    """
    encoding = rows.solutes.encoding
    organic_solvent_indices = rows.into[rows.liquids.names[rows.into] != WATER]
    squares_per_atom = encoding.features**2 / encoding.atom_counts[:, None]
    feature_spread = np.sqrt(np.mean(squares_per_atom, axis=0, dtype=float))
    settings = Settings(
        vector_spread=encoding.solute_vectors.std(axis=0).tolist(),
        feature_spread=(feature_spread * feature_spread.sum()).tolist(),
        centre=rows.liquids.vectors[organic_solvent_indices].mean(axis=0).tolist(),
        lengths={},
        weights={},
        noise=dict.fromkeys(process.KINDS, 0.005),
        doubt=[0.0] * len(doubt.DIRECTIONS),
    )
    coordinates = {
        "solute": kernels.solute_places(rows.solutes, settings),
        "liquid": kernels.liquid_places(rows.liquids, settings),
    }
    for key, relative_length in RELATIVE_KERNEL_LENGTHS.items():
        role, name = key.split(", ")
        settings.lengths[key] = relative_length * compute_median_distance(coordinates[role][name])
    variances = kernels.Solutes.of(rows.solutes, settings).variances().mean(axis=1)
    liquid_kernels = kernels.liquid_kernels(rows.liquids, rows.liquids, settings)
    for solute_name, variance in zip(kernels.SOLUTE_KERNELS, variances, strict=True):
        settings.weights[solute_name] = {
            liquid_name: [
                0.02 / 4**basis_index / (variance * max(kernel.diagonal().mean(), 0.3))
                if allowed_names is None or liquid_name in allowed_names
                else 0.0
                for basis_index, allowed_names in enumerate(_LIQUID_KERNELS_BY_BASIS)
            ]
            for liquid_name, kernel in liquid_kernels.items()
        }
    return settings


def maximise_likelihood(
    rows: Rows, residuals: np.ndarray, settings: Settings, iteration_count: int = _ITERATION_COUNT
) -> Settings:
    """Fit the kernels' weights and the noise by MacKay's fixed-point iteration.

    With K = Σ wₖKₖ and α = K⁻¹y, each iteration multiplies wₖ by αᵀKₖα / tr(K⁻¹Kₖ), so the weights
    stay positive.

    Parameters
    ----------
    rows, residuals
        The results of `encode_rows`.
    settings : Settings
        The initial values.
    iteration_count : int

    Returns
    -------
    Settings
        The values after the last iteration.
    """
    solutes = kernels.Solutes.of(rows.solutes, settings)
    solute_kernels = dict(zip(kernels.SOLUTE_KERNELS, solutes.kernels(solutes), strict=True))
    liquid_kernels = kernels.liquid_kernels(rows.liquids, rows.liquids, settings)
    loadings, noise_kinds = loads(rows), process.kinds(rows)
    relative_noise = np.ones(len(rows))
    for _ in range(iteration_count):
        noise = process.noise_scales(rows, settings) * relative_noise
        precision = process.invert(process.factorise(covariance(rows, rows, settings), noise))
        alpha = precision @ residuals
        alpha_by_solute = csr_array((alpha, (rows.solute, np.arange(len(rows)))))
        alpha_tables = [alpha_by_solute @ loading for loading in loadings]
        weights: dict[str, dict[str, list[float]]] = {}
        for solute_name, solute_kernel in solute_kernels.items():
            product = precision * solute_kernel[rows.solute].take(rows.solute, axis=1)
            # For each basis function, αᵀKₖα and tr(K⁻¹Kₖ) are linear in the liquid kernel.
            quadratic_terms = [table.T @ (table.T @ solute_kernel).T for table in alpha_tables]
            trace_terms = [loading.T @ (loading.T @ product).T for loading in loadings]
            weights[solute_name] = {
                name: [
                    weight * _compute_update(np.vdot(quadratic, kernel), np.vdot(trace, kernel))
                    for weight, quadratic, trace in zip(
                        settings.weights[solute_name][name],
                        quadratic_terms,
                        trace_terms,
                        strict=True,
                    )
                ]
                for name, kernel in liquid_kernels.items()
            }
        quadratics, traces = (
            np.bincount(noise_kinds, terms * relative_noise, len(process.KINDS))
            for terms in (alpha**2, precision.diagonal())
        )
        noise_by_kind = {
            kind: settings.noise[kind] * _compute_update(quadratic, trace)
            for kind, quadratic, trace in zip(process.KINDS, quadratics, traces, strict=True)
        }
        settings = replace(settings, weights=weights, noise=noise_by_kind)
        squared_errors = (noise * alpha) ** 2 + noise - noise**2 * precision.diagonal()
        noise_scales = process.noise_scales(rows, settings)
        relative_noise = process.noise_given(squared_errors, noise_scales) / noise_scales
    return settings


def tune_settings() -> Settings:
    """Fit all hyperparameters, and the initial calibration of sigma, to the development rows."""
    table = load_development_rows()
    subsample = _subsample_rows(table)
    rows, residuals = encode_rows(subsample)
    settings = maximise_likelihood(rows, residuals, build_initial_settings(rows))
    held_out_sets = _cross_validate(subsample, settings)
    held_out_sets += _cross_validate(table[table["source"] == "combisolv"], settings)
    coefficients = calibration.coefficients(held_out_sets, np.array(settings.doubt), trust=1)
    return replace(settings, doubt=coefficients.tolist())


def _get_groups(smiles: pd.Series) -> pd.Series:
    return smiles.map(solvdata.molecules().set_index("smiles")["group"])


def _subsample_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Select few enough rows for an inverse per iteration, with repeated solutes and pairs."""
    shuffled = rows.sample(frac=1, random_state=0)
    combisolv, brouwer, physprop = (
        shuffled[shuffled["source"] == name] for name in ("combisolv", "brouwer", "physprop")
    )
    water_first = np.argsort(combisolv["solvent"] != WATER, kind="stable")
    combisolv = combisolv.iloc[water_first].groupby("solute").head(6)
    pairs = brouwer.drop_duplicates(["solute", "solvent"]).groupby("solute").head(3)
    brouwer = brouwer.merge(pairs[["solute", "solvent"]]).groupby(["solute", "solvent"]).head(3)
    is_shared = physprop["solute"].isin(combisolv["solute"])
    tables = [combisolv, brouwer, physprop[is_shared].head(300), physprop[~is_shared].head(1000)]
    return pd.concat(tables).sort_values("solute", kind="stable")


def _compute_update(quadratic: float, trace: float) -> float:
    """Return the factor for one weight, which is 1 for a kernel that is zero on all rows."""
    return float(np.clip(quadratic / trace, 0.1, 10) ** _OVERRELAXATION) if trace > 1e-12 else 1.0


def _cross_validate(table: pd.DataFrame, settings: Settings) -> list[calibration.HeldOut]:
    rows, residuals = encode_rows(table.sort_values("solute", kind="stable"))
    noise_scales, sources = process.noise_scales(rows, settings), np.zeros(len(rows), int)
    exact_process = process.Exact(rows, residuals, noise_scales, settings, reweightings=2)
    return list(calibration.held_out(rows, residuals, exact_process.inverse(), sources, settings))
