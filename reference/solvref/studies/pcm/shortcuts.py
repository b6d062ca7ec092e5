"""The error of each approximation ("shortcut") in C-PCM's free energy in water."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

import solvdata
from solvdata.cache import hash_source_files
from solvref.chem import geometry
from solvref.chem.conformers import molecule
from solvref.pcm.calculation import Calculation, compute_code_version
from solvref.pcm.engine.levels import LEVELS, Level
from solvref.pcm.engine.solute import Solute
from solvref.shards import ShardCache, Workers

from . import direct

_MAX_ATOM_COUNT = 8
_WATER_PERMITTIVITY = 78.355
# The number of molecules, by shortcut and level.
_SAMPLE_SIZES = {
    ("geometry", "b3lyp"): 30,
    ("fitting", "b3lyp"): 10,
    ("fitting and grid", "b3lyp"): 10,
    ("fitting", "dsd"): 5,
    ("fitting and grid", "dsd"): 5,
}
CALCULATION_COUNT = sum(_SAMPLE_SIZES.values())


def _select_molecules(count: int) -> list[str]:
    """Return the small solutes that have the most pairs in MNSol."""
    pair_counts = solvdata.pairs("mnsol")["solute"].map(solvdata.feature_smiles).value_counts()
    ranked = sorted(pair_counts.index, key=lambda smiles: (-pair_counts[smiles], smiles))
    return [s for s in ranked if molecule(s).GetNumAtoms() <= _MAX_ATOM_COUNT][:count]


def _compute_free_energy(solute: Solute, level: Level) -> float:
    components = Calculation(solute, level).compute_components("cpcm", _WATER_PERMITTIVITY)
    return float(components["free_energy"])


def _compute_row(case: tuple[str, str, str]) -> pd.DataFrame:
    shortcut, level_name, smiles = case
    solute, level = Solute.from_smiles(smiles, geometry.get_geometry(smiles)), LEVELS[level_name]
    if shortcut == "geometry":
        reference = _compute_free_energy(direct.optimise_geometry(smiles, solute, level), level)
    else:
        fine_grid = shortcut == "fitting and grid"
        reference = direct.compute_cpcm_energy(solute, level, _WATER_PERMITTIVITY, fine_grid)
    row = {"shortcut": shortcut, "level": level_name, "solute": smiles}
    return pd.DataFrame([row | {"ours": _compute_free_energy(solute, level), "without": reference}])


def measure_shortcuts(workers: Workers, advance: Callable[[], None]) -> pd.DataFrame:
    """Compute small molecules' free energies with and without each shortcut.

    Parameters
    ----------
    workers : Workers
        The processes to compute in.
    advance : callable
        Called after each of the `CALCULATION_COUNT` rows.

    Returns
    -------
    DataFrame
        ``shortcut``, ``level``, ``solute``, and the free energy in kcal/mol by the protocol
        (``ours``) and ``without`` the shortcut.
    """
    cases = {
        f"{shortcut} {level} {smiles}": (shortcut, level, smiles)
        for (shortcut, level), count in _SAMPLE_SIZES.items()
        for smiles in _select_molecules(count)
    }
    study_hash = hash_source_files(Path(__file__), Path(direct.__file__))
    cache = ShardCache("pcm-shortcuts", compute_code_version() | {"study": study_hash})
    return pd.concat(cache.compute_tables(_compute_row, cases, workers, advance), ignore_index=True)


def summarise_shortcuts(measurements: pd.DataFrame) -> pd.DataFrame:
    """Aggregate the error of each shortcut.

    Parameters
    ----------
    measurements : DataFrame
        From `measure_shortcuts`.

    Returns
    -------
    DataFrame
        For each ``shortcut`` and ``level``: the number of ``molecules``, the mean ``free_energy``,
        and the ``mean``, mean ``unsigned`` and ``largest`` absolute error, in kcal/mol.
    """
    errors = measurements["ours"] - measurements["without"]
    table = measurements.assign(error=errors, absolute_error=errors.abs())
    summary = table.groupby(["shortcut", "level"], sort=False).agg(
        molecules=("solute", "size"),
        free_energy=("ours", "mean"),
        mean=("error", "mean"),
        unsigned=("absolute_error", "mean"),
        largest=("absolute_error", "max"),
    )
    return summary.reset_index()
