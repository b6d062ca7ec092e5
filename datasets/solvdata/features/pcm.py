"""Lookup of the stored continuum calculations."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import numpy.typing as npt
import pandas as pd

from solvdata.errors import InvalidInputError
from solvdata.identity.lookup import canonicalise_pairs, feature_smiles
from solvdata.io.columns import check_pure_solvents
from solvdata.solvents.table import solvent_properties

from . import continuum


@cache
def _load_table(level: str) -> pd.DataFrame:
    return continuum.read_rows(level).set_index(continuum.KEY_COLUMNS)


def _select_rows(
    level: str, field: str, solutes: pd.Series, smd_names: Iterable[str]
) -> pd.DataFrame:
    """Return the stored row of each solute, indexed from 0; a missing one is ``not-cached``."""
    solute_keys = solutes.map({smiles: feature_smiles(smiles) for smiles in solutes.unique()})
    keys = pd.MultiIndex.from_arrays([solute_keys, [field] * len(solutes), smd_names])
    rows = _load_table(level).reindex(keys).reset_index(drop=True)
    return rows.assign(status=rows["status"].fillna("not-cached"))


def pcm(
    data: pd.DataFrame,
    model: str = "cpcm-0.5",
    level: str = "b3lyp",
    epsilon: npt.ArrayLike | None = None,
) -> pd.DataFrame:
    """Look up the energy components of a continuum model for pairs.

    Parameters
    ----------
    data : DataFrame
        ``solute`` and ``solvent`` as SMILES. A row with a ``cosolvent`` is refused.
    model : {"cpcm", "cpcm-0.5", "iefpcm", "smd"}
        The continuum model.
    level : {"b3lyp", "dsd"}
        The level of theory.
    epsilon : float or array-like of shape (row_count,), optional
        The relative permittivity. The default is each solvent's.

    Returns
    -------
    DataFrame
        The 15 columns of `continuum.COMPONENTS` in their units, ``epsilon`` and ``status``, with
        the index of `data`. The components are NaN unless the status is ``ok``.
    """
    continuum.check_model_and_level(model, level)
    check_pure_solvents(data)
    pairs = canonicalise_pairs(data)
    if epsilon is not None and np.size(epsilon) not in (1, len(pairs)):
        raise InvalidInputError(
            f"epsilon must have one value, or one for each of {len(pairs)} rows; "
            f"got {np.size(epsilon)}."
        )
    solvents = solvent_properties(pairs["solvent"])
    permittivity = np.full(
        len(pairs), solvents["permittivity"] if epsilon is None else epsilon, float
    )
    smd_names = solvents["smd_name"].fillna("") if model == "smd" else [""] * len(pairs)

    rows = _select_rows(level, continuum.MODELS[model], pairs["solute"], smd_names)
    if model == "smd":
        rows.loc[solvents["smd_name"].isna().to_numpy(), "status"] = "no-descriptors"
    rows.loc[np.isnan(permittivity), "status"] = "unknown-solvent"

    valid_rows = rows[rows["status"] == "ok"]
    strengths = continuum.compute_field_strength(model, permittivity)[valid_rows.index]
    components = continuum.interpolate_components(valid_rows, strengths).reindex(rows.index)
    return components.assign(epsilon=permittivity, status=rows["status"]).set_axis(data.index)


def load_sigma_profiles(molecules: Iterable[str]) -> pd.DataFrame:
    """Look up σ-profiles: the cavity area by a conductor's screening charge density, at B3LYP.

    Parameters
    ----------
    molecules : iterable of str
        SMILES.

    Returns
    -------
    DataFrame
        A row for each molecule, indexed from 0: the areas ``donor-0.025`` to ``other+0.025`` in Å²
        (`continuum.SIGMA_PARTS` by `continuum.SIGMA`), and ``status``.
    """
    all_smiles = pd.Series(molecules if isinstance(molecules, pd.Series) else list(molecules))
    molecule_indices, distinct_smiles = pd.factorize(all_smiles, use_na_sentinel=False)
    rows = _select_rows("b3lyp", "cpcm", pd.Series(distinct_smiles), [""] * len(distinct_smiles))
    valid_rows = rows[rows["status"] == "ok"]
    names = [f"{part}{sigma:+.3f}" for part in continuum.SIGMA_PARTS for sigma in continuum.SIGMA]
    areas = np.reshape(valid_rows["sigma"].tolist(), (-1, len(names)))
    profiles = pd.DataFrame(areas, index=valid_rows.index, columns=names)
    profiles = profiles.reindex(rows.index).assign(status=rows["status"])
    return profiles.take(molecule_indices).reset_index(drop=True)
