"""The continuum models' energy components, their stored tables, and their interpolation in ε."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from solvdata.constants import HARTREE
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY

LEVELS = ("b3lyp", "dsd")
# Each model's reaction field. The two C-PCM models differ only in how ε scales the field.
MODELS = {"cpcm": "cpcm", "cpcm-0.5": "cpcm", "iefpcm": "iefpcm", "smd": "smd"}

# Ψ₀ and Ψ₁ are the wave functions in the gas and in solution, V₀ and V₁ their reaction fields.
COMPONENTS = {
    "free_energy": "kcal/mol",  # electrostatic, plus SMD's CDS term
    "e_gas": "hartree",  # ⟨Ψ₀|H|Ψ₀⟩
    "e_gas_field0": "hartree",  # ⟨Ψ₀|H + V₀/2|Ψ₀⟩
    "e_gas_field1": "hartree",  # ⟨Ψ₀|H + V₁/2|Ψ₀⟩
    "e_distorted": "hartree",  # ⟨Ψ₁|H|Ψ₁⟩
    "e_solution": "hartree",  # ⟨Ψ₁|H + V₁/2|Ψ₁⟩
    "unpolarised": "kcal/mol",
    "polarised": "kcal/mol",
    "polarisation": "kcal/mol",
    "electrostatic": "kcal/mol",
    "area": "Å²",
    "volume": "Å³",
    "kinetic": "hartree",
    "potential": "hartree",
    "total": "hartree",
}
# The stored terms: values that are independent of ε, and changes from the gas in kcal/mol.
CONSTANTS = ("e_gas", "kinetic_gas", "area", "volume", "cds")
CHANGES = ("unpolarised", "cross", "polarised", "polarisation", "kinetic_change")

NODES = (1.0, 0.7, 0.35)  # the field strengths at which the changes are stored
_FEEDBACK = 0.25  # the typical value of a in `interpolate_changes`

# A stored row is one solute in one reaction field, and for SMD in one solvent too.
KEY_COLUMNS = ["solute", "field", "smd_name"]
COLUMNS = [*KEY_COLUMNS, "status", *CONSTANTS, *CHANGES, "sigma", "seconds"]

SIGMA = np.linspace(-0.025, 0.025, 51)  # e/Å²
SIGMA_PARTS = ("donor", "acceptor", "other")  # H on N or O; N and O; the rest


def check_model_and_level(model: str, level: str) -> None:
    """Raise InvalidInputError unless `model` is in `MODELS` and `level` is in `LEVELS`."""
    if model not in MODELS:
        raise build_unknown_name_error("continuum model", model, MODELS)
    if level not in LEVELS:
        raise build_unknown_name_error("level", level, LEVELS)


def get_table_path(level: str) -> Path:
    """Return the path of the stored table for `level`, one of `LEVELS`."""
    return TABLES_DIRECTORY / "pcm" / f"{level}.parquet"


def read_rows(level: str) -> pd.DataFrame:
    """Read the table for `level`, with ``protocol`` and software ``versions`` in ``attrs``."""
    return parquet.read_parquet(get_table_path(level))


def write_rows(level: str, rows: pd.DataFrame, provenance: Mapping[str, Any]) -> None:
    """Replace the stored table of a level of theory.

    Parameters
    ----------
    level : str
        One of `LEVELS`.
    rows : DataFrame
        A table with `COLUMNS`.
    provenance : mapping
        JSON-serialisable metadata, which `read_rows` returns in ``attrs``.
    """
    rows = rows.sort_values(KEY_COLUMNS)[COLUMNS].astype(
        dict.fromkeys([*CONSTANTS, "seconds"], float)
    )
    parquet.write_parquet(rows, get_table_path(level), provenance)


def compute_field_strength(model: str, epsilon: npt.ArrayLike) -> np.ndarray:
    """Compute the reaction field's strength, from 0 in the gas to 1 in a conductor.

    For C-PCM it is the factor f on the conductor's charges. For IEF-PCM it is (ε − 1)/(ε + ½),
    in which the field of a dipole in a sphere is linear.

    Parameters
    ----------
    model : str
        A key of `MODELS`.
    epsilon : array-like
        Relative permittivities, each at least 1.

    Returns
    -------
    ndarray of the shape of `epsilon`
    """
    epsilon = np.asarray(epsilon, dtype=float)
    if np.any(epsilon < 1):
        raise InvalidInputError(f"A permittivity must be at least 1, got {np.nanmin(epsilon):g}.")
    offset = 0.0 if model == "cpcm" else 0.5
    return 1 - (1 + offset) / (epsilon + offset)


def interpolate_changes(node_values: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Interpolate one of `CHANGES` in the field strength x.

    A polarisable dipole's changes scale as x, x/(1 − ax) and x/(1 − ax)² (Onsager). The form
    x P(x)/(1 − ax)², with P quadratic, includes all three for a typical feedback a.

    Parameters
    ----------
    node_values : ndarray of shape (row_count, node_count)
        The changes at `NODES`, in kcal/mol.
    strengths : ndarray of shape (row_count,)
        The field strength of each row.

    Returns
    -------
    ndarray of shape (row_count,)
        In kcal/mol.
    """

    def compute_basis(x: np.ndarray) -> np.ndarray:
        return np.vander(x, len(NODES)) * (x / (1 - _FEEDBACK * x) ** 2)[:, None]

    weights = compute_basis(strengths) @ np.linalg.inv(compute_basis(np.array(NODES)))
    return np.sum(weights * node_values, axis=1)


def compute_components(terms: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Compute the 15 components from the terms that determine them.

    Parameters
    ----------
    terms : mapping of str to ndarray of shape (row_count,)
        Each of `CONSTANTS` and `CHANGES`.

    Returns
    -------
    DataFrame of shape (row_count, 15)
        The columns and units of `COMPONENTS`.
    """
    gas = terms["e_gas"]
    electrostatic = terms["polarised"] + terms["polarisation"]
    solution = gas + electrostatic / HARTREE
    kinetic = terms["kinetic_gas"] + terms["kinetic_change"] / HARTREE
    derived = {
        "free_energy": electrostatic + terms["cds"],
        "e_gas_field0": gas + terms["unpolarised"] / HARTREE,
        "e_gas_field1": gas + terms["cross"] / HARTREE,
        "e_distorted": gas + terms["polarisation"] / HARTREE,
        "e_solution": solution,
        "electrostatic": electrostatic,
        "kinetic": kinetic,
        "potential": solution - kinetic,
        "total": solution,
    }
    return pd.DataFrame({**terms, **derived})[list(COMPONENTS)]


def interpolate_components(rows: pd.DataFrame, strengths: np.ndarray) -> pd.DataFrame:
    """Compute the 15 components of stored rows at given field strengths.

    Parameters
    ----------
    rows : DataFrame
        Rows of a stored table whose status is ``ok``.
    strengths : ndarray of shape (row_count,)
        The field strength of each row.

    Returns
    -------
    DataFrame of shape (row_count, 15)
        The columns and units of `COMPONENTS`, with the index of `rows`.
    """
    terms = {name: rows[name].to_numpy(dtype=float) for name in CONSTANTS}
    for name in CHANGES:
        node_values = np.reshape(rows[name].tolist(), (-1, len(NODES)))
        terms[name] = interpolate_changes(node_values, strengths)
    return compute_components(terms).set_axis(rows.index)
