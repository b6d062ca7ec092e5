"""The writers and the readers of the stored 1D-RISM results."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solvdata.errors import build_unknown_name_error
from solvdata.identity.lookup import build_feature_keys
from solvdata.io import parquet
from solvdata.stored_tables import TABLES_DIRECTORY

RISM_DECIMALS = 4  # of a stored free energy (kcal/mol) or SFED (kcal/mol/Å)
_RISM_DIRECTORY = TABLES_DIRECTORY / "rism"
_FUNCTIONALS = ("hnc", "kh", "gf", "hncb")
_SFED_COLUMNS = ["sfed_hnc", "sfed_kh", "sfed_gf"]
# The quantisation steps of the atoms' columns.
_STEPS_BY_COLUMN = {"sigma": 1e-4, "epsilon": 1e-4, "charge": 1e-4, "gf": 1e-4, "volume": 0.1}
_INTEGRAL_STEP = 1e-3
_PRINCIPAL_COMPONENT_STEP = 0.01


def _encode_curve(curve: np.ndarray) -> np.ndarray:
    """Quantise a curve and take second differences, which are small and compress well."""
    return np.diff(np.rint(curve * 10**RISM_DECIMALS), 2, prepend=[0, 0]).astype(np.int32)


def write_rism(results: pd.DataFrame, path: Path, provenance: Mapping[str, Any]) -> None:
    """Write the table of pairs that `rism` reads.

    Parameters
    ----------
    results : DataFrame
        ``solute``, ``solvent``, ``status``, ``residual``, each functional's free energy in
        kcal/mol, and ``sfed_<functional>`` with an array of shape (160,) in kcal/mol/Å per cell.
    path : Path
        The Parquet file.
    provenance : mapping
        JSON-serialisable metadata.
    """
    columns = ["solute", "solvent", "status", "residual", *_FUNCTIONALS, *_SFED_COLUMNS]
    table = results.reindex(columns=columns)
    table[_SFED_COLUMNS] = table[_SFED_COLUMNS].map(_encode_curve, na_action="ignore")
    parquet.write_parquet(table, path, {**provenance, "sfed_step": 10.0**-RISM_DECIMALS})


@cache
def _load_pair_table(functional: str) -> pd.DataFrame:
    """Load the columns of `rism`, indexed by the feature SMILES of the solute and the solvent."""
    sfed_columns = [] if functional == "hncb" else [f"sfed_{functional}"]
    columns = ["solute", "solvent", "status", "residual", functional, *sfed_columns]
    table = parquet.read_parquet(_RISM_DIRECTORY / "pairs.parquet", columns)
    table = table.rename(columns={functional: "free_energy"})
    if sfed_columns:
        encoded_curves = table.pop(sfed_columns[0]).dropna()
        curves = np.stack(encoded_curves).cumsum(axis=1).cumsum(axis=1) * table.attrs["sfed_step"]
        column_names = [f"sfed_{index + 1}" for index in range(curves.shape[1])]
        table = table.join(pd.DataFrame(curves, encoded_curves.index, column_names))
    table.attrs = {}
    return table.set_index(["solute", "solvent"])


def rism(data: pd.DataFrame, functional: str = "gf") -> pd.DataFrame:
    """Look up the stored 1D-RISM results of pairs.

    Parameters
    ----------
    data : DataFrame
        ``solute`` and ``solvent`` as SMILES. A row with a ``cosolvent`` is refused.
    functional : {"hnc", "kh", "gf", "hncb"}
        The free energy functional.

    Returns
    -------
    DataFrame
        ``status``, ``residual``, ``free_energy`` (kcal/mol) and, except for ``hncb``, the SFED
        (kcal/mol/Å) as ``sfed_1`` to ``sfed_160``, at r = (40j − ½) · 20.48/16384 Å. It has the
        index of `data`. The numbers are NaN unless the status is ``ok``; the status of a pair that
        is not stored is ``not-cached``.
    """
    if functional not in _FUNCTIONALS:
        raise build_unknown_name_error("functional", functional, _FUNCTIONALS)
    rows = _load_pair_table(functional).reindex(build_feature_keys(data)).set_axis(data.index)
    return rows.fillna({"status": "not-cached"})


def _get_quantisation_step(column_name: str) -> float:
    if column_name.startswith("pc_"):
        return _PRINCIPAL_COMPONENT_STEP
    return _STEPS_BY_COLUMN.get(column_name, _INTEGRAL_STEP)


def write_rism_atoms(atoms: pd.DataFrame, path: Path, provenance: Mapping[str, Any]) -> None:
    """Write the table of atoms that `rism_atoms` reads, with floats quantised to integers.

    Parameters
    ----------
    atoms : DataFrame
        ``solute``, ``solvent``, ``atom``, and the atoms' columns that docs/rism.md describes.
    path : Path
        The Parquet file.
    provenance : mapping
        JSON-serialisable metadata.
    """
    steps = {name: _get_quantisation_step(name) for name in atoms.select_dtypes("floating")}
    table = atoms.assign(
        **{name: np.rint(atoms[name] / step).astype(np.int32) for name, step in steps.items()}
    )
    table = table.sort_values(["solute", "solvent", "atom"])
    parquet.write_parquet(table, path, {**provenance, "steps": steps})


@cache
def _load_atom_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Load the atoms, and each pair's ``start`` and ``size`` in them with its solvent's columns."""
    atoms = parquet.read_parquet(_RISM_DIRECTORY / "atoms.parquet")
    steps, atoms.attrs = atoms.attrs["steps"], {}
    atoms = atoms.assign(**{name: atoms[name] * step for name, step in steps.items()})
    pairs = atoms.groupby(["solute", "solvent"], sort=False).size().to_frame("size")
    pairs["start"] = pairs["size"].cumsum() - pairs["size"]
    solvents = parquet.read_parquet(_RISM_DIRECTORY / "solvents.parquet").set_index("solvent")
    solvents.attrs = {}
    properties = solvents.filter(regex="^(number_density|attraction|compressibility|atoms|own_)")
    pairs = pairs.join(properties.add_prefix("solvent_"), on="solvent")
    return atoms.drop(columns=["solute", "solvent"]), pairs


def rism_atoms(data: pd.DataFrame) -> pd.DataFrame:
    """Look up the stored 1D-RISM results for the atoms of each solute in its solvent.

    Parameters
    ----------
    data : DataFrame
        ``solute`` and ``solvent`` as SMILES. A row with a ``cosolvent`` is refused.

    Returns
    -------
    DataFrame
        A row for each set of ``count`` equivalent atoms, with the index of its pair in `data`. A
        pair whose status in `rism` is not ``ok`` has no rows. docs/rism.md describes the columns.

    Examples
    --------
    >>> atoms = rism_atoms(pd.DataFrame({"solute": ["CO"], "solvent": ["O"]}))
    >>> atoms["element"].tolist(), atoms["count"].tolist()
    (['C', 'O', 'H', 'H'], [1, 1, 3, 1])
    """
    atoms, stored_pairs = _load_atom_tables()
    pairs = stored_pairs.reindex(build_feature_keys(data)).set_axis(data.index).dropna()
    sizes, starts = (pairs.pop(name).to_numpy(int) for name in ("size", "start"))
    pair_indices = np.repeat(np.arange(len(pairs)), sizes)
    output_starts = sizes.cumsum() - sizes
    atom_indices = np.arange(len(pair_indices)) + (starts - output_starts)[pair_indices]
    tables = [atoms.iloc[atom_indices], pairs.iloc[pair_indices]]
    rows = pd.concat([table.reset_index(drop=True) for table in tables], axis=1)
    return rows.set_axis(pairs.index[pair_indices])
