"""The solvation free energy densities (SFEDs) that Conn et al. published with their labels."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from solvdata.datasets.loader import fetch_source_files
from solvdata.datasets.store import source_rows
from solvdata.errors import build_unknown_name_error
from solvdata.identity.lookup import build_feature_keys
from solvdata.identity.molecule_table import molecules

_FUNCTIONALS = ("hnc", "kh", "gf")
_POINT_NUMBERS = range(1, 161)


@cache
def _read_curves(path: Path, functional: str) -> pd.DataFrame:
    """Read a (1634, 160) table, indexed by the feature SMILES of the solute and the solvent."""
    # The file numbers its columns by the authors' grid, of which it has every 40th point.
    new_names = {f"{functional}_w_{40 * j}": f"sfed_{j}" for j in _POINT_NUMBERS}
    curves = pd.read_csv(path, usecols=list(new_names)).rename(columns=new_names)
    rows = source_rows("conn2024")
    smiles_by_id = molecules().set_index("molecule_id")["feature_smiles"]
    keys = [rows[column].map(smiles_by_id) for column in ("solute_id", "solvent_id")]
    return curves.set_axis(pd.MultiIndex.from_arrays(keys))


def load_published_sfeds(data: pd.DataFrame, functional: str = "gf") -> pd.DataFrame:
    """Look up Conn et al.'s SFEDs in the source file of ``conn2024``, downloading it if needed.

    Parameters
    ----------
    data : DataFrame
        ``solute`` and ``solvent`` as SMILES. A row with a ``cosolvent`` is refused.
    functional : {"hnc", "kh", "gf"}
        The free energy functional.

    Returns
    -------
    DataFrame of shape (row_count, 161)
        ``sfed_1`` to ``sfed_160`` in kcal/mol/Å, at r = (40j − ½) · 20.48/16384 Å, and ``status``:
        ``ok``, or ``not-published`` with NaN. It has the index of `data`.
    """
    if functional not in _FUNCTIONALS:
        raise build_unknown_name_error("functional", functional, _FUNCTIONALS)
    keys = build_feature_keys(data)
    (path,) = fetch_source_files("conn2024")
    curves = _read_curves(path, functional).reindex(keys).set_axis(data.index)
    status = pd.Series(np.where(curves["sfed_1"].isna(), "not-published", "ok"), data.index)
    return pd.concat([curves, status.rename("status")], axis="columns")
