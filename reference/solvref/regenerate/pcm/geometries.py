"""Fills the stored table of GFN2-xTB geometries."""

from collections.abc import Callable, Collection, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from solvdata.cache import hash_source_files
from solvref.chem import geometry
from solvref.chem.conformers import GeometryError
from solvref.extras import require_packages
from solvref.shards import ShardCache, Workers

from .tiers import list_tier_solutes


def list_missing_solutes(tier_number: int, selection: Collection[str] | None = None) -> list[str]:
    """List a tier's solutes that the table of geometries lacks.

    Parameters
    ----------
    tier_number : int
        The tier.
    selection : collection of str, optional
        Consider only these feature SMILES.

    Returns
    -------
    list of str
        Feature SMILES, by increasing number of atoms.
    """
    stored = geometry.read_geometries().index if geometry.TABLE_PATH.exists() else ()
    return [
        smiles
        for smiles in list_tier_solutes(tier_number)
        if smiles not in stored and (selection is None or smiles in selection)
    ]


def _compute_row(smiles: str) -> pd.DataFrame:
    try:
        xyz, problem = geometry.compute_geometry(smiles).ravel(), ""
    except GeometryError as error:
        xyz, problem = np.empty(0), str(error)
    return pd.DataFrame({"solute": [smiles], "xyz": [xyz], "problem": [problem]})


def add_geometries(solutes: Sequence[str], workers: Workers, advance: Callable[[], None]) -> None:
    """Compute geometries, and add them to the stored table.

    Parameters
    ----------
    solutes : sequence of str
        Feature SMILES.
    workers : Workers
        The processes or the cluster to compute on.
    advance : callable
        Called after each solute.
    """
    if not solutes:
        return
    require_packages("qm", "tblite")
    versions = {name: version(name) for name in ("rdkit", "tblite", "scipy")}
    code_hash = hash_source_files(Path(geometry.__file__).parent)
    cache = ShardCache("geometries", {"code": code_hash, **versions})
    rows = cache.compute_tables(
        _compute_row, {smiles: smiles for smiles in solutes}, workers, advance
    )
    geometry.append_geometries(pd.concat(rows), versions)


def summarise_geometries() -> tuple[int, dict[str, str]]:
    """Count the stored geometries, and list the failures.

    Returns
    -------
    geometry_count : int
    problems : dict
        By feature SMILES, the reason that a solute has no geometry.
    """
    problems = geometry.read_geometries()["problem"]
    return int((problems == "").sum()), problems[problems != ""].to_dict()
