"""Ablation studies of rism-net's inputs. They use the development rows only."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import HuberRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import solvbench
import solvdata
from solvref import rism
from solvref.featurisers import RismAtoms
from solvref.models import RismNet
from solvref.regenerate import tuning
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.rism.molecular.liquids import stabilise_liquid

from .scores import TableRow, compute_rmse

_LINEAR_TERMS = tuple(RismNet().linear_terms)
VARIANTS: dict[str, dict[str, Any]] = {
    "rism-net": {},
    "without the components": {"inputs": ("integrals", "molecule", "solvent")},
    "without the molecule's means": {"inputs": ("integrals", "components", "solvent")},
    "without the solvent's numbers": {"inputs": ("integrals", "components", "molecule")},
    "without energies in the linear path": {"linear_terms": ("heavy_atoms",)},
    "with the volume in the linear path": {"linear_terms": (*_LINEAR_TERMS, "volume")},
    "the solute's RISM results in the linear path only": {"inputs": ("molecule", "solvent")},
    "without the solute's RISM results": {
        "inputs": ("molecule", "solvent"),
        "linear_terms": ("heavy_atoms",),
    },
}
_MAX_TRAINING_HEAVY_ATOMS = 11  # in the split that holds out the larger solutes
_MAX_SOLVENT_ATOMS = 12  # of the solvents that are solved a second time
_SAMPLE_SIZE = 600
_MIN_TEMPERATURE_RANGE = 20.0  # K, that a pair's labels must span to define a slope


def _load_development_rows() -> pd.DataFrame:
    return solvbench.get_task("combisolv/unseen-solute").folds[0].train.reset_index(drop=True)


def _build_small_model(**parameters: Any) -> RismNet:
    return RismNet(members=4, epochs=20, random_state=0, **parameters)


def _compute_out_of_fold_errors(model: RismNet, rows: pd.DataFrame) -> pd.Series:
    return pd.concat(
        fitted_model.predict(test_rows) - test_rows["dg"]
        for fitted_model, test_rows in tuning.fit_inner_folds(model, rows)
    )


def _compute_element_sums(rows: pd.DataFrame) -> pd.DataFrame:
    featuriser = RismAtoms(by_element=True).set_output(transform="pandas")
    return featuriser.transform(rows[["solute", "solvent"]])


def _count_heavy_atoms(element_sums: pd.DataFrame) -> pd.Series:
    return element_sums.filter(like="_count").sum(axis=1) - element_sums["H_count"]


def run_ablation() -> Iterator[TableRow]:
    """Score a small ensemble for each of `VARIANTS`.

    Yields
    ------
    dict
        The variant's name as ``model``, and its RMSE in kcal/mol on unseen ``solutes``, in unseen
        ``water`` and on ``larger`` solutes.
    """
    rows = _load_development_rows()
    test_masks = {
        "water": rows["solvent"].isin(["O", "[2H]O[2H]"]),
        "larger": _count_heavy_atoms(_compute_element_sums(rows)) > _MAX_TRAINING_HEAVY_ATOMS,
    }
    for name, parameters in VARIANTS.items():
        errors = _compute_out_of_fold_errors(_build_small_model(**parameters), rows)
        table_row = {"model": name, "solutes": compute_rmse(errors)}
        for split, is_test in test_masks.items():
            model = _build_small_model(**parameters).fit(rows[~is_test], rows["dg"][~is_test])
            table_row[split] = compute_rmse(model.predict(rows[is_test]) - rows["dg"][is_test])
        yield table_row


def _solve_rows(
    rows: pd.DataFrame,
    get_value: Callable[[rism.Solution], float],
    closure: rism.Closure = "kh",
    theory: str = "xrism",
) -> pd.Series:
    """Apply `get_value` to the RISM solution of each row. A failed solve gives NaN."""

    @cache
    def solve_solvent(smiles: str) -> rism.SolvedSolvent | None:
        try:
            return stabilise_liquid(build_liquid(smiles, theory=theory), closure)
        except rism.RismError:
            return None

    def solve_row(row: pd.Series) -> float:
        if (solvent := solve_solvent(row["solvent"])) is None:
            return np.nan
        try:
            return get_value(rism.solve(build_molecule_sites(row["solute"]), solvent))
        except rism.RismError:
            return np.nan

    return rows.apply(solve_row, axis=1)


def _score_extra_feature(
    name: str, rows: pd.DataFrame, y: pd.Series, features: pd.DataFrame, extra_feature: pd.Series
) -> TableRow:
    """Cross-validate a linear fit of `y` to `features`, without and with `extra_feature`."""
    solved_index = extra_feature.dropna().index
    regressor = make_pipeline(StandardScaler(), HuberRegressor())
    folds, targets = tuning.split_inner_folds(rows.loc[solved_index]), y[solved_index]
    rmse_without, rmse_with = (
        compute_rmse(cross_val_predict(regressor, X.loc[solved_index], targets, cv=folds) - targets)
        for X in (features, features.assign(extra=extra_feature))
    )
    return {
        "input": name,
        "tried": len(extra_feature),
        "solved": len(solved_index),
        "without": rmse_without,
        "with": rmse_with,
    }


def _sample_small_solvent_rows(rows: pd.DataFrame) -> pd.DataFrame:
    candidates = rows[_compute_element_sums(rows)["solvent_atoms"] <= _MAX_SOLVENT_ATOMS]
    return candidates.sample(min(_SAMPLE_SIZE, len(candidates)), random_state=0)


def _fit_temperature_slopes() -> pd.DataFrame:
    """Fit a ``slope``, in kcal/mol per 100 K, to each of Brouwer's training pairs of fold 0."""
    rows = solvbench.get_task("brouwer/unseen-solute").folds[0].train
    rows = rows[rows["pair_id"].isin(solvdata.pairs("brouwer")["pair_id"])]
    slopes = [
        (*pair, 100 * np.polyfit(pair_rows["temperature"], pair_rows["dg"], 1)[0])
        for pair, pair_rows in rows.groupby(["solute", "solvent"])
        if np.ptp(pair_rows["temperature"]) >= _MIN_TEMPERATURE_RANGE
    ]
    return pd.DataFrame(slopes, columns=["solute", "solvent", "slope"])


def evaluate_extra_features() -> Iterator[TableRow]:
    """Measure what a second RISM solve would add, on a sample of pairs in small solvents.

    The changes of the free energy under DRISM and PSE-2 are fitted to the model's errors, and the
    entropy to the slope of ΔG against temperature.

    Yields
    ------
    dict
        The ``input``, the numbers of pairs ``tried`` and ``solved``, and the cross-validated RMSE
        ``without`` and ``with`` the input.
    """
    rows = _load_development_rows()
    errors = _compute_out_of_fold_errors(_build_small_model(), rows)
    sample = _sample_small_solvent_rows(rows)
    stored = solvdata.rism(sample)[["free_energy"]]
    methods: dict[str, dict[str, Any]] = {
        "DRISM": {"theory": "drism"},
        "PSE-2": {"closure": "pse2"},
    }
    for name, options in methods.items():
        free_energy = _solve_rows(sample, lambda solution: solution.free_energy.gf, **options)
        change = free_energy - stored["free_energy"]
        yield _score_extra_feature(name, sample, errors, stored, change)

    sample = _sample_small_solvent_rows(_fit_temperature_slopes())
    element_sums = _compute_element_sums(sample)
    energy_terms = {
        name: element_sums.filter(regex=f"^(?!solvent).*_{name}").sum(axis=1)
        for name in _LINEAR_TERMS
        if name != "heavy_atoms"
    }
    features = pd.DataFrame(energy_terms).assign(heavy_atoms=_count_heavy_atoms(element_sums))
    entropy = _solve_rows(sample, lambda solution: solution.entropy.gf)
    yield _score_extra_feature("entropy", sample, sample["slope"], features, entropy)
