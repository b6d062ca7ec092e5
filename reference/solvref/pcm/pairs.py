"""The components of one solute in one solvent."""

import math
import os
from dataclasses import dataclass

import pandas as pd

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.features import continuum
from solvref.chem import geometry
from solvref.chem.conformers import get_atomic_numbers, molecule
from solvref.chem.xyz import read_xyz
from solvref.extras import require_packages
from solvref.pcm.engine.solute import Solute

from .memory import get_memory_limit


@dataclass(frozen=True, slots=True)
class PcmResult:
    """The result of `components`.

    Attributes
    ----------
    solute, solvent : str
        Canonical SMILES.
    model, level : str
        The reaction field and the level of theory.
    epsilon : float
        The relative permittivity.
    epsilon_source : str
        ``given``, or the source in `solvdata.solvents`, which may be an estimate.
    components : dict
        In the order and the units of `solvdata.features.continuum.COMPONENTS`.
    stored : bool
        Whether the values are interpolated from the stored table.
    """

    solute: str
    solvent: str
    model: str
    level: str
    epsilon: float
    epsilon_source: str
    components: dict[str, float]
    stored: bool


def components(
    solute: str,
    solvent: str,
    model: str = "cpcm-0.5",
    level: str = "b3lyp",
    *,
    epsilon: float | None = None,
    xyz: str | os.PathLike[str] | None = None,
    recompute: bool = False,
) -> PcmResult:
    """Get the 15 components of a pair from the stored table, or else calculate them.

    Parameters
    ----------
    solute : str
        A SMILES.
    solvent : str
        A SMILES or a name.
    model : {"cpcm", "cpcm-0.5", "iefpcm", "smd"}
        The reaction field.
    level : {"b3lyp", "dsd"}
        The level of theory.
    epsilon : float, optional
        A relative permittivity that replaces the solvent's.
    xyz : path-like, optional
        An XYZ file that replaces the solute's GFN2-xTB geometry.
    recompute : bool
        Ignore the stored table.

    Returns
    -------
    PcmResult

    Raises
    ------
    InvalidInputError
        If the solvent's parameters are unknown, or the solute needs more memory than is available.
    ConvergenceError
        If the self-consistent field does not converge.
    MissingDependencyError
        If a calculation needs PySCF, tblite or dftd3, and it is not installed.
    """
    continuum.check_model_and_level(model, level)
    solute, solvent = solvdata.canonical(solute), solvdata.find_solvent(solvent)
    if epsilon is not None and not 1 <= epsilon < math.inf:
        raise InvalidInputError(f"epsilon must be a finite number of at least 1, got {epsilon}.")
    pair = pd.DataFrame({"solute": [solute], "solvent": [solvent]})
    row = solvdata.pcm(pair, model, level, epsilon).iloc[0]
    solvent_row = solvdata.solvent_properties([solvent]).iloc[0]
    smd_name = solvent_row["smd_name"] if model == "smd" else ""
    if pd.isna(smd_name):
        raise InvalidInputError(
            f"The table of solvents has no SMD descriptors for {solvent}. "
            "The other models need only ε."
        )
    if row["status"] == "unknown-solvent":
        raise InvalidInputError(
            f"The permittivity of {solvent} is not known. Give it with --epsilon."
        )
    epsilon_source = solvent_row["permittivity_source"] if epsilon is None else "given"
    epsilon = float(row["epsilon"])
    is_stored = row["status"] == "ok" and xyz is None and not recompute
    if not is_stored:
        row = _calculate_components(solute, xyz, model, level, epsilon, smd_name)
    values = {name: float(row[name]) for name in continuum.COMPONENTS}
    return PcmResult(solute, solvent, model, level, epsilon, epsilon_source, values, is_stored)


def _calculate_components(
    smiles: str,
    xyz_path: str | os.PathLike[str] | None,
    model: str,
    level_name: str,
    epsilon: float,
    smd_name: str,
) -> pd.Series:
    require_packages("qm", "pyscf")
    from solvref.pcm.engine.levels import LEVELS, estimate_memory, estimate_solute_memory

    from . import smd
    from .calculation import Calculation

    def check_memory(required_bytes: float) -> None:
        if required_bytes > (limit := get_memory_limit()):
            raise InvalidInputError(
                f"{smiles} needs at least {required_bytes / 1e9:.0f} GB at the level {level_name}, "
                f"and the limit on this machine is {limit / 1e9:.0f} GB."
            )

    level = LEVELS[level_name]
    if model == "smd":
        smd.require_library()
    # This lower bound needs no geometry, so an oversized molecule is rejected at once.
    check_memory(estimate_memory(get_atomic_numbers(molecule(smiles)), level, overlap_fraction=0))
    xyz = geometry.get_geometry(smiles) if xyz_path is None else read_xyz(xyz_path, smiles)
    solute = Solute.from_smiles(smiles, xyz)
    check_memory(estimate_solute_memory(solute, level))
    return Calculation(solute, level).compute_components(model, epsilon, smd_name)
